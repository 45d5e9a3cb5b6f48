#!/bin/bash
# Usage: tools/setup.sh build|test|ci
#
# Installs the missing Debian or Ubuntu packages for a purpose. Each purpose
# includes the one before. On other systems it only says what is needed.
set -euo pipefail

# PACKAGE:COMMAND is not installed if the command is there by other means.
# llvm-N-tools, whose N is the system's own, has lit: a peer in the benchmark.
build=(g++ cmake:cmake ninja-build:ninja pkg-config:pkg-config
  libgtest-dev libgmock-dev googletest libabsl-dev libre2-dev nlohmann-json3-dev libsqlite3-dev
  libcapstone-dev libxxhash-dev)
test=(bazel-bootstrap:bazel ccache:ccache chromium:chromium davix-tests dpkg-dev file:file gdb:gdb git:git
  iproute2 libfaketime libxml2-utils:xmllint llvm:llvm-symbolizer llvm-N-tools:lit mpich:mpirun procps
  make:make colcon:colcon python3-colcon-cmake python3-colcon-test-result catch2 doctest-dev
  python3-pytest python3-pytest-xdist qemu-user tmux:tmux unzip:unzip util-linux valgrind:valgrind zip:zip)
ci=(clang clang-format clang-tidy libclang-rt-dev lld flake8 mypy shellcheck tidy)

case ${1:-} in
  build) wanted=("${build[@]}") ;;
  test) wanted=("${build[@]}" "${test[@]}") ;;
  ci) wanted=("${build[@]}" "${test[@]}" "${ci[@]}") ;;
  *)
    echo "Usage: $0 build|test|ci" >&2
    exit 2
    ;;
esac

if ! command -v apt-get >/dev/null; then
  echo "This is not Debian or Ubuntu. If a step fails, install your system's equivalents of:"
  echo "  ${wanted[*]%%:*}"
  exit 0
fi

missing=()
for entry in "${wanted[@]}"; do
  package=${entry%%:*}
  if [[ $entry == *:* ]] && command -v "${entry#*:}" >/dev/null; then continue; fi
  status=$(dpkg-query -W -f '${db:Status-Status} ' "${package/-N-/-[0-9]*-}" 2>/dev/null || true)
  [[ " $status" == *" installed "* ]] || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

echo "Installing ${missing[*]}"
apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q)
if ((EUID != 0)); then
  if ! command -v sudo >/dev/null; then
    echo "There is no sudo. As root, run: apt-get install ${missing[*]}" >&2
    exit 1
  fi
  apt=(sudo "${apt[@]}")
fi
# A source that is out of reach matters only if the next step needs it.
"${apt[@]}" update || true
llvm=$(apt-cache depends llvm | sed -nE 's/.*Depends: llvm-([0-9]+)$/\1/p')
"${apt[@]}" install -y --no-install-recommends "${missing[@]/-N-/-$llvm-}"
