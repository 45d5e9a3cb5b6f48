"""tools/audit/audit.py on our own project: no test that an edit breaks is left out."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness import ROOT, WRAPPER
from projects import needs

BUILDS = [(compiler, level, shared) for compiler in ("g++", "clang++") for level in ("-O0", "-O2")
          for shared in ("OFF", "ON")]


def audit(folder: Path, compiler: str, level: str, shared: str, *flags: str) -> None:
    needs(compiler)
    source = Path(shutil.copytree(ROOT / "tests/fixtures/audit", folder / "source"))
    subprocess.run(["cmake", "-S", source, "-B", folder / "build", "-GNinja",
                    f"-DCMAKE_CXX_COMPILER={compiler}", f"-DCMAKE_CXX_FLAGS={level}",
                    f"-DBUILD_SHARED_LIBS={shared}"], check=True, capture_output=True)
    done = subprocess.run(
        [sys.executable, ROOT / "tools/audit/audit.py", "--runner", WRAPPER, *flags,
         folder / "build", *sorted(source.glob("*.cc")), source / "input.txt"],
        cwd=source, capture_output=True, text=True)
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert not [row for row in rows if row["missed"] or row["other_verdict"]]
    assert done.returncode == 0, done.stderr
    # The script is no test of the binary.
    assert all(row["failed"] > 0 or row["edit"] == "42 => 43" for row in rows)
    if "--carry" not in flags:
        counts = sorted(len(row["selected"]) for row in rows)
        assert counts[len(counts) // 2] <= 2


@pytest.mark.parametrize("number", [0, 3, 5, 6])
def test_each_edit_in_two_of_four_builds(tmp_path: Path, number: int) -> None:
    audit(tmp_path, *BUILDS[number], "--every=2", f"--seed={number}")


@pytest.mark.long
@pytest.mark.parametrize("number", range(len(BUILDS)))
def test_each_edit_in_each_build_with_one_record(tmp_path: Path, number: int) -> None:
    spread = [f"--binary={tmp_path}/build/audited_test"] if number in (0, 3, 5, 6) else []
    audit(tmp_path, *BUILDS[number], "--carry", *spread)
