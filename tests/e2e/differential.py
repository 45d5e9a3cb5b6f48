"""Observes a run in ways that hold for the stock main too, so that two runs can be compared."""

import difflib
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Optional
from xml.etree import ElementTree

import journal
from harness import Argument, Result, Runner, Variables


def runs_batches(runner: Runner) -> bool:
    """Whether a process is given all its tests as it starts, by a filter."""
    return runner.way in ("wrapper", "public_api")


def without_times(text: str) -> str:
    """For a console, an XML or JSON report, or a result stream."""
    text = re.sub(r'\b(time|timestamp)(="|": ")[^"]*"', r'\1\2T"', text)
    return re.sub(r"(\(|elapsed_time=)\d+( ?ms)", r"\1T\2", text)


def without_greeting(stdout: str) -> str:
    """The stock main says which file it is from."""
    return re.sub(r"(?m)^Running main\(\) from .*\n", "", stdout)


def with_real_utf8(text: str) -> str:
    """Stock's JSON escapes each byte of a character as if it were a character."""
    return re.sub(
        r"(\\u00[89A-F][0-9A-F])+",
        lambda escapes: bytes.fromhex(escapes[0].replace("\\u00", "")).decode(),
        text,
    )


def xml_verdicts(path: Path) -> dict[str, str]:
    """What a reader of the XML alone makes of each test that was to run."""
    verdicts = {}
    for case in ElementTree.parse(path).iter("testcase"):
        if case.get("status") == "notrun":
            continue
        name = f"{case.get('classname')}.{case.get('name')}"
        if case.find("error") is not None:
            verdicts[name] = "error"
        elif case.find("failure") is not None:
            verdicts[name] = "failed"
        else:
            verdicts[name] = "skipped" if case.get("result") == "skipped" else "passed"
    return verdicts


@dataclass
class Observed:
    result: Result
    notes: list[journal.Entry]
    output: Path  # The file of --gtest_output.

    @property
    def status(self) -> int:
        return self.result.status

    @property
    def output_text(self) -> str:
        return without_times(self.output.read_text(errors="backslashreplace"))

    def noted(self, event: str) -> list[str]:
        return [note.detail for note in self.notes if note.event == event]

    def __repr__(self) -> str:
        return repr(self.result)


def observe(
    runner: Runner,
    fixture: str,
    *flags: Argument,
    env: Optional[Variables] = None,
    jobs: int = 1,
    output: Optional[str] = "xml",
) -> Observed:
    """Runs a fixture with a fresh journal, and with a report in the format `output`."""
    folder = Path(tempfile.mkdtemp(prefix=runner.way, dir=runner.folder))
    report = folder / f"output.{output}"
    if output:
        flags = (f"--gtest_output={output}:{report}", *flags)
    variables: Variables = {"JOURNAL": folder / "journal", "GTEST_PARALLEL_JOBS": str(jobs)}
    result = runner(fixture, *flags, env={**variables, **(env or {})})
    return Observed(result, journal.entries(folder), report)


def assert_same_lines(ours: list[str], theirs: list[str]) -> None:
    assert ours == theirs, "\n".join(difflib.unified_diff(theirs, ours, "stock", "ours", n=1))


def assert_alike(ours: Observed, theirs: Observed, in_order: bool) -> None:
    """The same status, the same bodies run, and the same report apart from its times."""
    assert ours.status == theirs.status, ours
    started = [each.noted("start") for each in (ours, theirs)]
    assert_same_lines(*(names if in_order else sorted(names) for names in started))
    assert_same_lines(ours.output_text.split("\n"), with_real_utf8(theirs.output_text).split("\n"))
