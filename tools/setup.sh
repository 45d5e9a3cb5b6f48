#!/bin/bash
# Usage: tools/setup.sh install|build|test|ci [FOLDER]
#
# Installs the missing Debian or Ubuntu packages for a purpose. Each purpose
# includes the one before. On other systems it only says what is needed.
#
# Given a FOLDER, a user who is not root gets the packages unpacked there, and
# needs no sudo unless the compiler is missing.
set -euo pipefail

# PACKAGE:COMMAND is not installed if the command is there by other means.
# llvm-N-tools, whose N is the system's own, has lit: a peer in the benchmark.
install=(g++ cmake:cmake ninja-build:ninja pkg-config:pkg-config libgtest-dev libgmock-dev
  libabsl-dev libre2-dev nlohmann-json3-dev libcapstone-dev libxxhash-dev)
build=("${install[@]}" googletest libsqlite3-dev)
test=(bazel-bootstrap:bazel ccache:ccache chromium:chromium davix-tests dpkg-dev file:file gdb:gdb git:git
  iproute2 libfaketime libxml2-utils:xmllint llvm:llvm-symbolizer llvm-N-tools:lit mpich:mpirun procps
  make:make colcon:colcon python3-colcon-cmake python3-colcon-test-result catch2 doctest-dev
  python3-pytest python3-pytest-xdist qemu-user tmux:tmux unzip:unzip util-linux valgrind:valgrind zip:zip)
ci=(clang clang-format clang-tidy libclang-rt-dev lld flake8 mypy shellcheck tidy)

case ${1:-} in
  install) wanted=("${install[@]}") ;;
  build) wanted=("${build[@]}") ;;
  test) wanted=("${build[@]}" "${test[@]}") ;;
  ci) wanted=("${build[@]}" "${test[@]}" "${ci[@]}") ;;
  *)
    echo "Usage: $0 install|build|test|ci [FOLDER]" >&2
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

if ((EUID != 0 && $# > 1)) && command -v c++ >/dev/null; then
  echo "Unpacking ${missing[*]} in $2"
  mkdir -p "$2"/{lists/partial,packages}
  cd "$2/packages"
  # The system's lists of packages may be old or absent, and only root can renew them.
  apt=(apt-get -qq -o "Dir::State::Lists=$2/lists" -o "Dir::Cache=$2/lists")
  "${apt[@]}" update || true
  plan=$("${apt[@]}" --simulate --no-install-recommends install "${missing[@]}")
  mapfile -t packages < <(awk '$1 == "Inst" { print $2 }' <<<"$plan")
  "${apt[@]}" download "${packages[@]}"
  for file in ./*.deb; do dpkg-deb --extract "$file" "$2"; done
  # A link to a library that is installed must lead there.
  find "$2/usr/lib" -xtype l | while read -r link; do
    ln -sfn "$(cd / && realpath -m "$(dirname "${link#"$2"}")/$(readlink "$link")")" "$link"
  done
  exit 0
fi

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
