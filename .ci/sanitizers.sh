#!/bin/bash
# A stage of .ci/run. The product itself is instrumented here. Clang and the
# newest GoogleTest share this build, to spare CI two more.
set -euo pipefail

googletest=$SCRATCH/googletest
.ci/conda.sh "$googletest" gtest=1.18

export BUILD_DIR=$SCRATCH/build
# That GoogleTest needs the newer libstdc++ which is installed with it.
tools/configure.sh -DCMAKE_CXX_COMPILER=clang++ -DGTEST_PARALLEL_WERROR=ON \
  -DGTest_DIR="$googletest/lib/cmake/GTest" \
  -DCMAKE_EXE_LINKER_FLAGS="-L$googletest/lib -Wl,-rpath,$googletest/lib" \
  -DCMAKE_CXX_FLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all"

cmake --build "$BUILD_DIR" --parallel "$JOBS" --target unit_tests
ctest --test-dir "$BUILD_DIR" --parallel "$JOBS" --output-on-failure --no-tests=error
