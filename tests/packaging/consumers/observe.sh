#!/bin/sh
# Runs a test, and says what became of the files that newer Bazels judge it by.
WATCHED_FILE=$TEST_PREMATURE_EXIT_FILE "$@"
status=$?
[ -e "$TEST_SHARD_STATUS_FILE" ] && echo "observed: sharding is acknowledged"
[ -e "$TEST_PREMATURE_EXIT_FILE" ] || echo "observed: the exit is not premature"
exit $status
