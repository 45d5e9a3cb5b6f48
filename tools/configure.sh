#!/bin/bash
# Usage: tools/configure.sh [CMAKE_OPTION...]
#
# Configures BUILD_DIR (./build) for development: unoptimised, which compiles
# fastest, and with line numbers. A folder that is configured keeps its settings.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
build=${BUILD_DIR:-$root/build}
[[ $build == /* ]] || build=$PWD/$build

defaults=()
if [[ ! -f $build/CMakeCache.txt ]]; then
  defaults=(-G Ninja -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-g1)
  # Some tests link the library in other ways, in folders of their own.
  if command -v ccache >/dev/null; then
    launcher="env;CCACHE_BASEDIR=$build;CCACHE_NOHASHDIR=1;ccache"
    defaults+=("-DCMAKE_CXX_COMPILER_LAUNCHER=$launcher")
  fi
fi
cmake -S "$root" -B "$build" --log-level=WARNING ${defaults[@]+"${defaults[@]}"} "$@"
