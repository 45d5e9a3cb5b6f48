#!/bin/bash
# Usage: tools/test.sh [PYTEST_ARGUMENT...]
#
# Installs what is missing, builds, and runs every test: the unit tests under
# CTest, then the end-to-end tests, of which tests/packaging/test_bazel.py builds and
# tests everything again with Bazel.
set -euo pipefail

cd "$(dirname "$0")/.."
build=${BUILD_DIR:-build}
jobs=${JOBS:-$(getconf _NPROCESSORS_ONLN)}

tools/setup.sh test
tools/configure.sh
cmake --build "$build" --parallel "$jobs"
ctest --test-dir "$build" --parallel "$jobs" --output-on-failure --no-tests=error
# Debian's pytest is installed for Debian's Python, which may not be first on PATH.
"${PYTHON:-/usr/bin/python3}" -m pytest --numprocesses "$jobs" --dist loadgroup "$@"
