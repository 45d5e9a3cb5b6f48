#!/bin/sh
# In place of Bazel's merger, which it would download: keeps gcov's own JSON.
# Bazel 4 leaves that at the top of the folder, and Bazel 7 further down.
find "$COVERAGE_DIR" -name '*.gcov.json.gz' -exec gzip -dc {} + >"$COVERAGE_OUTPUT_FILE"
