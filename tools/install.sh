#!/bin/bash
# Usage: tools/install.sh [PREFIX]
#
# Gets what is missing, builds gtest_parallel, and installs it in PREFIX, by
# default ~/.local. It works in BUILD_DIR (./build-release), JOBS at a time.
set -euo pipefail

prefix=${1:-$HOME/.local}
if (($# > 1)) || [[ $prefix == -* ]]; then
  echo "Usage: $0 [PREFIX]" >&2
  exit 2
fi
root=$(cd "$(dirname "$0")/.." && pwd)
build=${BUILD_DIR:-$root/build-release}
[[ $build == /* ]] || build=$PWD/$build
[[ $prefix == /* ]] || prefix=$PWD/$prefix
if ! mkdir -p "$prefix" || [[ ! -w $prefix ]]; then
  echo "You cannot write to $prefix. Name another folder, or use sudo." >&2
  exit 2
fi

unpacked=$build/packages
"$root/tools/setup.sh" install "$unpacked"
if [[ -d $unpacked/usr ]]; then
  libraries=$unpacked/usr/lib/$(c++ -print-multiarch)
  export PATH=$PATH:$unpacked/usr/bin CMAKE_PREFIX_PATH=$unpacked/usr
  export LD_LIBRARY_PATH=$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  export LIBRARY_PATH=$libraries CPLUS_INCLUDE_PATH=$unpacked/usr/include
  export PKG_CONFIG_PATH=$libraries/pkgconfig
  find "$libraries" -name '*.pc' -exec sed -i "s|=/usr|=$unpacked/usr|" {} +
fi

generator=()
[[ -f $build/CMakeCache.txt ]] || ! command -v ninja >/dev/null || generator=(-G Ninja)
cmake -S "$root" -B "$build" --log-level=WARNING -DBUILD_TESTING=OFF \
  ${generator[@]+"${generator[@]}"}
cmake --build "$build" --parallel "${JOBS:-$(getconf _NPROCESSORS_ONLN)}"
cmake --install "$build" --prefix "$prefix" >/dev/null

echo "Installed $("$prefix/bin/gtest_parallel_run" --version) in $prefix/bin."
[[ :$PATH: == *":$prefix/bin:"* ]] || printf 'To use it: export PATH=%q:%s\n' "$prefix/bin" "\$PATH"
echo "Then, in place of ctest: gtest_parallel_run BUILD_DIR -j"
