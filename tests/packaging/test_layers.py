"""Each folder includes only what tools/bazel/layers.bzl allows it."""

import re
import runpy
from pathlib import Path

from harness import ROOT

PRODUCT = ROOT / "gtest_parallel"
LAYERS = runpy.run_path(str(ROOT / "tools/bazel/layers.bzl"))["LAYERS"]
SOURCES = [
    file for file in PRODUCT.glob("*/**/*")
    if file.suffix in (".cc", ".h") and not file.stem.endswith(("_test", "_testing"))]


def folder_of(file: Path) -> str:
    return str(file.parent.relative_to(PRODUCT))


def includes(file: Path) -> list[str]:
    return re.findall(r'^#include "(.*)"', file.read_text(), re.MULTILINE)


def reach(folder: str) -> set[str]:
    return {folder}.union(*(reach(used) for used in LAYERS[folder] if used in LAYERS))


def test_a_folder_includes_only_those_below_it() -> None:
    assert {folder_of(file) for file in SOURCES} == set(LAYERS)
    for file in SOURCES:
        used = {folder_of(ROOT / name) for name in includes(file) if "gtest_parallel/" in name}
        assert used - {"."} <= reach(folder_of(file)), file


def test_the_model_and_the_state_machine_cannot_reach_the_system() -> None:
    assert "os" not in reach("model") | reach("schedule") | reach("supervise")


def test_only_the_bridge_knows_googletest_and_it_knows_nothing_else() -> None:
    of_googletest = ("gtest/", "gmock/", "gtest_parallel/gtest_parallel.h",
                     "gtest_parallel/bridge/shared.h")
    for file in SOURCES:
        for name in includes(file):
            if folder_of(file) == "bridge":
                assert name.startswith((*of_googletest, "gtest_parallel/bridge/")), file
            else:
                assert not name.startswith(of_googletest), file
