#!/bin/bash
# A stage of .ci/run. Zig ships macOS's C and C++ headers. Nothing is linked or run.
set -euo pipefail

.ci/conda.sh "$SCRATCH/zig" zig=0.13
export ZIG_GLOBAL_CACHE_DIR=$SCRATCH/cache ZIG_LOCAL_CACHE_DIR=$SCRATCH/cache

# The dependencies' headers, without Linux's that lie beside them.
mkdir -p "$SCRATCH/include"
ln -sf /usr/include/{absl,gmock,gtest,nlohmann,re2} "$SCRATCH/include"

# As the build does, it compiles several sources as one.
rm -rf "$SCRATCH/units"
mkdir "$SCRATCH/units"
for unit in "$BUILD_DIR"/gtest_parallel/CMakeFiles/*/Unity/*.cxx; do
  cp "$unit" "$SCRATCH/units/$(basename "${unit%/Unity/*}").cc"
done
# The code reader is for Linux alone.
rm "$SCRATCH"/units/*_posix* "$SCRATCH"/units/gtest_parallel_code_*
printf '%s\0' "$SCRATCH"/units/*.cc | xargs -0 -I{} -P "$JOBS" "$SCRATCH/zig/bin/zig" c++ \
  -target aarch64-macos -std=c++17 -O0 -g0 -fno-sanitize=undefined -Wall -Wextra -Werror \
  -I. -I"$BUILD_DIR" -isystem "$SCRATCH/include" -c {} -o {}.o
echo "Compiled the product for macOS"
