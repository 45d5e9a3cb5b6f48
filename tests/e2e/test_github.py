"""What a run shows on GitHub Actions, read as GitHub's runner reads a log."""

import re
import shutil
from html.parser import HTMLParser
from typing import Any
from urllib.parse import unquote

import pytest

from harness import MERGE, ROOT, WRAPPER, Result, Runner, fixture_binary
from script import Script, passing, play

HOSTILE = ["print ::set-output name=a::b", "print \u00a0 ::add-mask::x", "print a\r::error::b",
           "print x ##[error]old form", "fail 100%0A\r::stop-commands::x </pre><img src=x>"]


def on_github(run: Runner, script: Script, *flags: str, **variables: Any) -> Result:
    return play(run, script, *flags, env={
        "GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": ROOT,
        "GITHUB_STEP_SUMMARY": run.folder / "summary.md", **variables})


def commands(result: Result) -> list[dict[str, str]]:
    found = []
    for line in re.split(r"\r\n?|\n", result.stdout + result.stderr):
        if match := re.fullmatch(r"\s*::(\S+?)(?: (.*?))?::(.*)", line):
            pairs = (pair.split("=", 1) for pair in (match[2] or "").split(",") if "=" in pair)
            found.append({"command": match[1], "text": unquote(match[3]),
                          **{key: unquote(value) for key, value in pairs}})
        else:
            assert "##[" not in line
    return found


class JobSummary(HTMLParser):
    def __init__(self, run: Runner) -> None:
        super().__init__()
        self.tags: set[str] = set()
        self.texts: list[str] = []
        self.source = (run.folder / "summary.md").read_text()
        self.feed(self.source)

    def handle_starttag(self, tag: str, attrs: Any) -> None:
        self.tags.add(tag)

    def handle_data(self, data: str) -> None:
        self.texts += [data] if data.strip() else []


def source_line(annotation: dict[str, str]) -> str:
    return (ROOT / annotation["file"]).read_text().splitlines()[int(annotation["line"]) - 1]


def test_a_failure_a_crash_and_a_flake_are_annotated_at_their_lines(run: Runner) -> None:
    result = on_github(run, {"A.Fails": "fail one, two", "A.Crashes": "segfault",
                             "A.Flakes": "attempt 1 fatal", "A.Slow": "sleep 30"},
                       "--parallel_reruns=1")
    failure, crash, flake = commands(result)
    assert [(each["command"], each["title"]) for each in (failure, crash, flake)] == [
        ("error", "A.Fails: failed"), ("error", "A.Crashes: crashed"),
        ("warning", "A.Flakes: flaky")]
    assert failure["file"] == "tests/fixtures/script.h" and "Failed\none, two" in failure["text"]
    assert "ADD_FAILURE()" in source_line(failure) and "FAIL()" in source_line(flake)
    if run.way != "posix":
        assert "*nowhere = 1" in source_line(crash)
    texts = JobSummary(run).texts
    assert texts[0] == result.last_line
    places = [texts.index(text) for text in (
        "Failures", "A.Fails: failed", "Flaky", "A.Flakes: flaky", "Slowest", "A.Slow")]
    assert places == sorted(places)


@pytest.mark.parametrize("flags", [[], ["--parallel_console=live"], ["--parallel_ci=none"]])
def test_names_and_output_issue_no_command_and_stay_text(run: Runner, flags: list[str]) -> None:
    name = "A.x,line=9::##[error]<b>%0A"
    result = on_github(run, {name: HOSTILE}, *flags)
    assert "add-mask" in result.stdout and "old form" in result.stdout
    if "--parallel_ci=none" in flags:
        assert commands(result) == [] and not (run.folder / "summary.md").exists()
        return
    (only,) = commands(result)
    assert (only["command"], only["title"]) == ("error", f"{name}: failed")
    assert "100%0A" in only["text"]
    summary = JobSummary(run)
    assert not {"b", "img"} & summary.tags and f"{name}: failed" in summary.texts
    assert "\n\n" not in summary.source.strip()  # Markdown would begin there.


def test_tests_of_one_name_are_told_apart_by_their_binaries(wrapper: Runner) -> None:
    for name in "db_test", "net_test":
        shutil.copy(fixture_binary("shown", "stock"), wrapper.folder / name)
    wrapper.start_command(
        [WRAPPER, "./db_test", "./net_test", "--gtest_filter=Trouble.Fails",
         "--parallel_ci=github"],
        env={"GITHUB_STEP_SUMMARY": wrapper.folder / "summary.md"}).wait()
    texts = JobSummary(wrapper).texts
    slowest = texts[texts.index("Slowest"):]
    assert {"Trouble.Fails [db_test]", "Trouble.Fails [net_test]"} <= set(slowest)


def test_it_keeps_within_githubs_limits(linked: Runner) -> None:
    (linked.folder / "summary.md").write_text("x" * (2**20 - 20_000))
    script = {f"A.T{n}": f"throw {n} {'long ' * 2000}" for n in range(15)}
    annotations = commands(on_github(linked, {**script, **passing("B", 30, "fail")}))
    assert len(annotations) == 10 and all(len(each["text"]) <= 4096 for each in annotations)
    assert "more, which the log has" in JobSummary(linked).source
    assert (linked.folder / "summary.md").stat().st_size <= 2**20


def test_one_cause_is_one_annotation_and_a_file_outside_the_workspace_is_not_named(
    linked: Runner
) -> None:
    (only,) = commands(on_github(linked, passing("A", 30, "fail"), GITHUB_WORKSPACE=linked.home))
    assert only["title"] == "A.T0 and 29 more: failed" and "file" not in only


def test_elsewhere_it_takes_the_flag(linked: Runner) -> None:
    script = {"A.Fails": ["print ::notice::mine", "fail"]}
    assert [each["command"] for each in commands(play(linked, script))] == ["notice"]
    result = play(linked, script, "--parallel_ci=github")
    merged = linked.start_command([MERGE, "--parallel_ci=github", result.report_path]).wait()
    for each in result, merged:
        assert [command["title"] for command in commands(each)] == ["A.Fails: failed"]
        assert each.last_line.startswith("FAILED")
