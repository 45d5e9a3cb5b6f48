#!/bin/bash
# Usage: tools/demo.sh [FLAG...]
#
# Installs what is missing, then builds and runs the example. It has a failure
# and a crash on purpose, so the status is 1.
set -euo pipefail

cd "$(dirname "$0")/.."
build=${BUILD_DIR:-build}

tools/setup.sh build
tools/configure.sh
cmake --build "$build" --parallel "$(getconf _NPROCESSORS_ONLN)" --target demo_test
exec "$build/examples/demo_test" "$@"
