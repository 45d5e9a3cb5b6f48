#!/bin/bash
# Usage: .ci/conda.sh PREFIX PACKAGE...
#
# Installs packages from conda-forge in PREFIX, unless that has been done.
set -euo pipefail

prefix=$1
shift
[[ ! -f $prefix/installed || $(<"$prefix/installed") != "$*" ]] || exit 0
if ! command -v micromamba >/dev/null; then
  echo "This stage takes $* from conda-forge. Install micromamba." >&2
  exit 1
fi
micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$@"
echo "$*" >"$prefix/installed"
