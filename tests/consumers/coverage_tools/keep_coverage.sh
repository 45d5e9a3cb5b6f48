#!/bin/sh
# In place of Bazel's merger, which it would download: keeps gcov's own JSON.
gzip -dc "$COVERAGE_DIR"/*.gcov.json.gz >"$COVERAGE_OUTPUT_FILE"
