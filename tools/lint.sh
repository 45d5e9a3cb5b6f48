#!/bin/bash
# Usage: tools/lint.sh [FILE...]
#
# Checks the given files, or all tracked ones, each with its language's linters.
# clang-tidy reads the compile commands of a configured BUILD_DIR (./build), and
# runs JOBS at a time.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
build=${BUILD_DIR:-$root/build}
python=${PYTHON:-/usr/bin/python3}

files=()
if (($# > 0)); then
  mapfile -t files < <(realpath -e --relative-to="$root" -- "$@")
  ((${#files[@]} == $#)) || exit 2
else
  mapfile -t files < <(git -C "$root" ls-files)
  ((${#files[@]} > 0)) || exit 2
fi
cd "$root"

failed=()

# Usage: check NAME REGEX COMMAND...
# Runs the command on the files that match, if there are any.
check() {
  local name=$1 matching
  mapfile -t matching < <(printf '%s\n' "${files[@]}" | grep -E "$2")
  shift 2
  ((${#matching[@]} > 0)) || return 0
  echo "$name: ${#matching[@]} files"
  "$@" "${matching[@]}" || failed+=("$name")
}

# Sources that the build compiles as one are checked as one.
# shellcheck disable=SC2317  # Called through check.
tidy_cxx() {
  local file units=()
  mapfile -t units < <(find "$build" -path "$build/ci" -prune -o -path '*/Unity/*.cxx' -print)
  for file; do
    grep -lF "\"$root/$file\"" /dev/null "${units[@]}" | grep -v _posix | sort | head -1 | grep . ||
      echo "$file"
  done | sort -u | xargs -d '\n' -n 1 -P "${JOBS:-$(getconf _NPROCESSORS_ONLN)}" \
    clang-tidy -p "$build" --config-file=.clang-tidy --quiet 2>&1 |
    sed -E '/^[0-9]+ warnings? generated\.$/d'
}

# shellcheck disable=SC2317
biome() {
  .ci/conda.sh "$build/ci/biome" biome=2.4
  "$build/ci/biome/bin/biome" lint --error-on-warnings "$@"
}

# Checks the GitHub workflow, which is the page's first YAML block.
# shellcheck disable=SC2317
actionlint() {
  .ci/conda.sh "$build/ci/actionlint" actionlint=1.7
  # shellcheck disable=SC2016  # The backticks are Markdown's.
  sed -n '/^```yaml$/,/^```$/{/^```$/q;/^```/!p}' "$@" | "$build/ci/actionlint/bin/actionlint" -
}

check actionlint '^docs/ci\.md$' actionlint
check clang-format '\.(cc|h)$' clang-format --dry-run --Werror
check shellcheck '\.sh$|^\.ci/run$' shellcheck --external-sources
check flake8 '\.py$' "$python" -m flake8
check mypy '^tools/.*\.py$' "$python" -m mypy --strict
check biome '\.(css|js)$' biome
check tidy '\.html$' tidy -quiet -errors --drop-empty-elements no
check clang-tidy '\.cc$' tidy_cxx

if ((${#failed[@]} > 0)); then
  echo "Lint failed: ${failed[*]}" >&2
  exit 1
fi
