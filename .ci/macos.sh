#!/bin/bash
# A stage of .ci/run. Zig ships macOS's C and C++ headers. Nothing is linked or run.
set -euo pipefail

.ci/conda.sh "$SCRATCH/zig" zig=0.13
export ZIG_GLOBAL_CACHE_DIR=$SCRATCH/cache ZIG_LOCAL_CACHE_DIR=$SCRATCH/cache

# The dependencies' headers, without Linux's that lie beside them.
mkdir -p "$SCRATCH/include"
ln -sf /usr/include/{absl,gmock,gtest,nlohmann,re2} "$SCRATCH/include"

mapfile -t sources < <(git ls-files 'gtest_parallel/*.cc' 'tools/wrapper/*.cc' tools/merge_main.cc |
  grep -vE '_test(ing)?\.cc$')
mkdir -p "$SCRATCH"/objects
for source in "${sources[@]}"; do
  echo "$source" -o "$SCRATCH/objects/${source//\//_}.o"
done | xargs -L 1 -P "$JOBS" "$SCRATCH/zig/bin/zig" c++ -target aarch64-macos -std=c++17 \
  -O0 -g0 -fno-sanitize=undefined -Wall -Wextra -Werror -I. -isystem "$SCRATCH/include" -c
echo "Compiled ${#sources[@]} files for macOS"
