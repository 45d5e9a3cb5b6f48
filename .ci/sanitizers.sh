#!/bin/bash
# A stage of .ci/run. The product itself is instrumented here. Clang and the
# newest GoogleTest share this build, to spare CI two more.
set -euo pipefail

fixtures=(fixture_scripted fixture_scripted_hooks fixture_features fixture_macros)
tests=(tests/test_{crashes,death_and_mocks,hooks,output_capture,reruns,subtests,timeouts}.py)

googletest=$SCRATCH/googletest
.ci/conda.sh "$googletest" gtest=1.18

reports=$SCRATCH/reports
rm -rf "$reports"
mkdir "$reports"
clang++ -c .ci/sanitizer_options.cc -DREPORTS="\"$reports/pid\"" -o "$SCRATCH/options.o"

export BUILD_DIR=$SCRATCH/build
# That GoogleTest needs the newer libstdc++ which is installed with it.
tools/configure.sh -DCMAKE_CXX_COMPILER=clang++ -DGTEST_PARALLEL_WERROR=ON \
  -DGTest_DIR="$googletest/lib/cmake/GTest" \
  -DCMAKE_EXE_LINKER_FLAGS="$SCRATCH/options.o -L$googletest/lib -Wl,-rpath,$googletest/lib" \
  -DCMAKE_CXX_FLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all"
cmake --build "$BUILD_DIR" --parallel "$JOBS" \
  --target unit_tests gtest_parallel_run "${fixtures[@]}"

status=0
ctest --test-dir "$BUILD_DIR" --parallel "$JOBS" --output-on-failure --no-tests=error || status=1
/usr/bin/python3 -m pytest --quiet --numprocesses "$JOBS" -k 'not posix' "${tests[@]}" || status=1
for report in "$reports"/*; do
  [[ -e $report ]] || continue
  cat "$report"
  status=1
done
exit $status
