#!/bin/sh
# A test that is not a GoogleTest binary.
echo "script ran with: $*" | tee -a "$TEST_UNDECLARED_OUTPUTS_DIR/runs"
exit "${SCRIPT_STATUS:-0}"
