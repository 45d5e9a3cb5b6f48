#!/bin/bash
# A stage of .ci/run.
set -euo pipefail

BUILD_DIR=$SCRATCH tools/configure.sh -DCMAKE_CXX_COMPILER=clang++ \
  -DGTEST_PARALLEL_FUZZ=ON -DGTEST_PARALLEL_WERROR=ON -DBUILD_TESTING=OFF
cmake --build "$SCRATCH" --parallel "$JOBS" --target fuzz
