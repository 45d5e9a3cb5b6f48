#!/bin/bash
# A stage of .ci/run. The product itself is instrumented here. Clang, the
# newest GoogleTest, the fuzzers and a library that is not sealed share this
# build, to spare CI more.
set -euo pipefail

left_out=(
  # These need builds of their own.
  --ignore=tests/packaging --ignore=tests/e2e/test_{benchmark,examples,real_suites,sanitizers}.py
  --deselect=tests/e2e/test_page.py::test_sanitizer_reports_are_problems
  --deselect=tests/e2e/test_tree_diagnosis.py::test_a_leak_at_an_entrys_exit_is_traced_to_its_test
  # The sanitizers do not work under a debugger, Valgrind, an emulator or libfaketime,
  # or when short of memory, descriptors or processes.
  --ignore=tests/e2e/test_{debug_flag,debugger,hostile_machine,limits,started_under}.py
  # One of the audit's builds is enough to put the code reader under the sanitizers.
  --deselect='tests/e2e/test_audit.py::test_each_edit_in_two_of_four_builds['{0,5,6}']'
  # A sanitized binary does not stand by, and is not forked.
  --ignore=tests/e2e/test_{entry_forks,standby}.py
)

googletest=$SCRATCH/googletest
.ci/conda.sh "$googletest" gtest=1.18

reports=$SCRATCH/reports
rm -rf "$reports"
mkdir "$reports"
clang++ -c .ci/sanitizer_options.cc -DREPORTS="\"$reports/pid\"" -o "$SCRATCH/options.o"

export BUILD_DIR=$SCRATCH/build
# That GoogleTest needs the newer libstdc++ which is installed with it. GNU ld
# would take a third of this build's time.
linking=("$SCRATCH/options.o" "-L$googletest/lib" "-Wl,-rpath,$googletest/lib" -fuse-ld=lld)
tools/configure.sh -DCMAKE_CXX_COMPILER=clang++ -DGTEST_PARALLEL_WERROR=ON \
  -DGTest_DIR="$googletest/lib/cmake/GTest" \
  -DCMAKE_EXE_LINKER_FLAGS="${linking[*]}" \
  -DGTEST_PARALLEL_FUZZ=ON -DGTEST_PARALLEL_SEAL=OFF
cmake --build "$BUILD_DIR" --parallel "$JOBS" \
  --target unit_tests gtest_parallel_run gtest_parallel_merge plain_fixtures fuzzers

status=0
cmake --build "$BUILD_DIR" --parallel "$JOBS" --target fuzz || status=1
ctest --test-dir "$BUILD_DIR" --parallel "$JOBS" --output-on-failure --no-tests=error || status=1
# The other builds of our main have the same engine. These reach what one of them adds.
chosen='not posix and (not public_api or test_crashes.py or test_customised_main.py'
chosen+=' or test_death_and_mocks.py or test_reruns.py or test_workers.py)'
# Nothing is preloaded into a sanitized stock binary, so it writes no stack, and its stream
# stays at a low descriptor.
chosen+=' and not (wrapper and (test_stacks.py or annotated_at_their_lines or close_up_to and 1023))'
chosen+=' and not puts_a_handler_back'
# The sanitizers have signal handlers of their own.
chosen+=' and not do_not_find_the_handlers'
# Nor is a sanitized process traced, which is what keeps its sleep whole.
chosen+=' and not disturbs_no_test'
# The first stage has compared us with the newest CTest.
chosen+=' and not newest'
# addr2line does not find the inlined frames in Clang's DWARF 5.
chosen+=' and not addr2line'
/usr/bin/python3 -m pytest --quiet --numprocesses "$JOBS" -k "$chosen" "${left_out[@]}" ||
  status=1
for report in "$reports"/*; do
  [[ -e $report ]] || continue
  cat "$report"
  status=1
done
exit $status
