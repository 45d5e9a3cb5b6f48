"""CMake projects for tests to run, with CTest and with us."""

import subprocess
import xml.etree.ElementTree as ElementTree
from pathlib import Path
from typing import Any, Sequence

import script
from harness import WRAPPER, Argument, Result, Runner, fixture_binary

SKIP_LINE = r"\[  SKIPPED \]"


def quoted(words: Sequence[Any]) -> str:
    return " ".join(f"[==[{word}]==]" for word in words)


def shell(text: str) -> list[Argument]:
    return ["sh", "-c", text]


class Tree:
    """A project in the runner's folder. Its entries run there, unless they say otherwise."""

    def __init__(self, run: Runner) -> None:
        self.run = run
        self.kept: set[Path] = set()
        self.source = run.folder / "the source"
        self.build = run.folder / "the build"
        self.source.mkdir()
        self.lines = ["enable_testing()"]
        script.write(run, {})

    def add(self, name: str, command: Sequence[Argument], **properties: Any) -> None:
        """Each keyword is a property, in lower case."""
        settings = {"working_directory": self.run.folder, **properties}
        pairs = [word for key, value in settings.items() for word in (key.upper(), value)]
        self.lines.append(f"add_test({quoted(['NAME', name, 'COMMAND', *command])})")
        self.lines.append(f"set_tests_properties({quoted([name, 'PROPERTIES', *pairs])})")

    def discover(
        self, steps: script.Script, main: str = "stock", launcher: Sequence[str] = (),
        **properties: Any
    ) -> None:
        """An entry for each test, as gtest_discover_tests makes them."""
        script.write(self.run, steps)
        for test in (place for place in steps if not place.startswith("@")):
            flags = [f"--gtest_filter={test}", "--gtest_also_run_disabled_tests"]
            disabled = {"disabled": "ON"} if "DISABLED_" in test else {}
            self.add(test.replace("DISABLED_", ""),
                     [*launcher, fixture_binary("composed", main), *flags],
                     skip_regular_expression=SKIP_LINE, **disabled, **properties)

    def add_whole(
        self, steps: script.Script, *arguments: str, main: str = "stock", **properties: Any
    ) -> None:
        script.write(self.run, steps)
        self.add("whole", [fixture_binary("composed", main), *arguments], **properties)

    def configure(self, *options: str, cmake: Argument = "cmake") -> None:
        text = "\n".join(["cmake_minimum_required(VERSION 3.22)", "project(p NONE)", *self.lines])
        lists = self.source / "CMakeLists.txt"
        if not lists.exists() or lists.read_text() != text:
            lists.write_text(text)
            subprocess.run([cmake, "-S", self.source, "-B", self.build, *options],
                           check=True, stdout=subprocess.DEVNULL)

    def command(self, *words: Argument, **options: Any) -> Result:
        (self.run.folder / "journal").write_text("")
        return self.run.start_command([WRAPPER, *words], **options).wait()

    def __call__(self, *flags: Argument, **options: Any) -> Result:
        """Runs it with us, and checks the accounts."""
        self.configure()
        result = self.command(self.build, *flags, **options)
        assert result.report_path.exists(), result
        script.check_accounts(result)
        # An entry that is killed may leave something, and its folder is then kept and named.
        kept = {Path(attempt["temp_folder"]).parent for test in result.report["tests"]
                for attempt in test["attempts"] if "temp_folder" in attempt}
        self.kept |= kept
        assert set(self.run.temp.iterdir()) <= self.kept
        return result

    def with_ctest(self, *flags: str, ctest: Argument = "ctest", **options: Any) -> dict[str, str]:
        """Each entry's result: passed, failed, skipped or disabled."""
        self.configure()
        junit = self.run.folder / "ctest.xml"
        junit.unlink(missing_ok=True)
        command: list[Argument] = [ctest, "--test-dir", self.build, "--output-junit", junit]
        variables = {"GTEST_PARALLEL_REPORT": "", **options.pop("env", {})}
        self.run.start_command([*command, *flags], variables, **options).wait()
        return {case.attrib["name"]: _result_of(case) for case in _cases(junit)}


def _cases(junit: Path) -> list[ElementTree.Element]:
    return list(ElementTree.parse(junit).iter("testcase")) if junit.exists() else []


def _result_of(case: ElementTree.Element) -> str:
    skipped = case.find("skipped")
    if skipped is not None and skipped.attrib["message"].startswith("SKIP_"):
        return "skipped"
    return {"run": "passed", "disabled": "disabled"}.get(case.attrib["status"], "failed")


def entry_results(result: Result) -> dict[str, str]:
    """What our report says of each entry, in CTest's terms."""
    verdicts: dict[str, set[str]] = {test["entry"]: set() for test in result.report["disabled"]}
    for test in result.report["tests"]:
        verdicts.setdefault(test["entry"], set()).add(test["verdict"])
    for error in result.report["errors"]:
        # What goes wrong in a shared process is laid to all the entries that may have shared it.
        sharers = {test["entry"] for test in result.report["tests"]
                   if test["binary"] == error["binary"]}
        for entry in sharers or [error["binary"]]:
            verdicts.setdefault(entry, set()).add("failed")

    def judged(seen: set[str]) -> str:
        if seen - {"passed", "flaky", "xfailed", "skipped"}:
            return "failed"
        return "disabled" if not seen else "skipped" if seen == {"skipped"} else "passed"

    return {entry: judged(seen) for entry, seen in verdicts.items()}
