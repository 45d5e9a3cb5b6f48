#!/bin/bash
# A stage of .ci/run that runs only when it is named.
set -euo pipefail

cmake --build "$BUILD_DIR" --parallel "$JOBS" --target all fixture_gmock_all_test
pytest=(/usr/bin/python3 -m pytest --numprocesses "$JOBS" --dist loadgroup --durations=10)
status=0
SIMULATION_SEEDS=30000 "$BUILD_DIR/simulation_test" --gtest_brief=1 || status=1
ORACLE_SEEDS=500 CHAOS_RUNS=60 TREE_SEEDS=300 "${pytest[@]}" \
  tests/e2e/test_{oracle,chaos,tree_oracle}.py || status=1
"${pytest[@]}" -m long || status=1
exit $status
