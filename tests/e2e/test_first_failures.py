"""What the summary and GitHub are told of programs that are not GoogleTest's."""

import subprocess
import sys
from pathlib import Path

import pytest

from harness import WRAPPER, Result, Runner, fixture_binary
from script import passing, play, summary, write
from test_github import commands
from trees import Tree, shell

CASE = '''TEST_CASE("sums") {
  CHECK(1 + 1 == 2);
  CHECK(2 + 2 == 5);
  CHECK(3 + 3 == 7);
}
'''
# Each fails first in its line 5.
PROGRAMS = {
    "catch2": ("#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n" + CASE, "4 == 5"),
    "doctest": ("#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN\n#include <doctest/doctest.h>\n" + CASE,
                "4 == 5"),
    "assert": ("#include <cassert>\n\nint main() {\n\n  assert(2 + 2 == 5);\n}\n", "2 + 2 == 5")}


def on_github(tree: Tree) -> Result:
    return tree("--output-junit", "ours.xml",
                env={"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": tree.source})


@pytest.mark.parametrize("kind", PROGRAMS)
def test_the_first_failure_has_its_file_line_and_text(tree: Tree, kind: str) -> None:
    text, words = PROGRAMS[kind]
    source, program = tree.source / "t.cc", tree.run.folder / "t"
    source.write_text(text)
    subprocess.run(["c++", "-std=c++17", source, "-o", program], check=True)
    tree.add("t", [program])
    result = on_github(tree)
    (annotation,) = commands(result)
    assert (annotation["file"], annotation["line"]) == ("t.cc", "5")
    assert f"\n    failure at {source}:5\n" in summary(result)
    assert f"{source}:5&#x0A;" in (tree.build / "ours.xml").read_text()
    for shown in summary(result), annotation["text"]:
        assert words in shown and "6 == 7" not in shown


@pytest.mark.parametrize("name, text, command", [
    ("t.py", "def f():\n    raise ValueError('no sum')\nf()\n", [sys.executable]),
    ("t.cmake", "\nmessage(FATAL_ERROR [[no sum]])\n", ["cmake", "-P"])], ids=["python", "cmake"])
def test_a_script_is_found_from_where_it_ran(
    tree: Tree, name: str, text: str, command: list[str]
) -> None:
    folder = tree.source / "scripts"
    folder.mkdir()
    (folder / name).write_text(text)
    tree.add("t", [*command, name], working_directory=folder)
    (annotation,) = commands(on_github(tree))
    assert (annotation["file"], annotation["line"]) == (f"scripts/{name}", "2")
    assert "no sum" in annotation["text"]


def test_without_a_place_there_are_the_last_lines(tree: Tree) -> None:
    tree.add("t", shell("seq 100; echo; false"))
    result = on_github(tree)
    (annotation,) = commands(result)
    assert annotation["text"].splitlines()[:6] == [
        "the program exited with status 1", "96", "97", "98", "99", "100"]
    assert "its output ends with:\n      96\n" in summary(result)


def test_a_named_program_has_them_too(wrapper: Runner, tmp_path: Path) -> None:
    write(wrapper, {"S.A": ()})
    program = tmp_path / "plain"
    program.write_text("#!/bin/sh\necho 't.c:7: error: no sum'; exit 1\n")
    program.chmod(0o755)
    result = wrapper.start_command([WRAPPER, program, fixture_binary("scripted", "stock")]).wait()
    assert "    failure at t.c:7\n      no sum\n" in summary(result)


def test_the_summary_has_a_tests_first_message(run: Runner) -> None:
    text = summary(play(run, {"S.A": ["fail the first", "fail the second"]}))
    assert "\n      the first\n" in text and "the second" not in text


def test_brief_counts_skips_and_keeps_what_tests_print(run: Runner) -> None:
    steps = {**passing("S", 30, "skip no GPU"), "T.A": "print for CTest to judge"}
    lines = play(run, steps, "--gtest_brief", "--parallel_jobs=1").stdout.splitlines()
    assert [line for line in lines if not line.startswith("[==========]")] == [
        "for CTest to judge", "[  PASSED  ] 1 test.", "[  SKIPPED ] 30 tests.",
        "    30 tests: no GPU (S.T0, ...)", "PASSED: 31 selected = 1 passed + 30 skipped"]
