"""Build trees that a seed makes up, whose entries misbehave as real ones do.

Every entry runs fixtures/own_main/witness.cc, by the script in its folder. What a
project does under CTest depends neither on the machine's load nor on the schedule.
"""

import os
import random
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Optional

from harness import PATIENCE_SECONDS, Argument, Runner, fixture_binary
from trees import SKIP_LINE, Tree, quoted

# Only what hangs has this limit, so it may as well expire before the program has started.
SHORT_LIMIT = "0.1"

ARGUMENTS = ["last", "two words", "", "caf\udce9", "--own=1"]
GOOGLETEST_ARGUMENTS = ["--gtest_brief=1", "--gtest_color=yes", "--gtest_print_time=0"]
OUTPUTS = [[], ["write ok"], ["print ok\r", "write bad 12"], ["warn a{2} (x)"], ["print skip"],
           ["print ok", "shell echo x >/dev/stderr"], ["write_late ok"], ["write_late bad 3"]]
PATTERNS = ["ok", "ok", "^ok.bad", "bad [0-9]+.$", r"a{2} \(", r"\d", "skip|nothing", "^$",
            "x;ok", "[]a]"]
ENDINGS = ["exit 1", "_exit 7", "segfault", 'shell test "$V" = a:b', "first 1 exit 1",
           "first 1 abort"]
# These lists leave out the three cases in which we are stricter than CTest.
STEPS = ["fail no", "skip no", "abort", "exit 3", "exit_badly", "write_late bad 3"]
STEPS_ONCE = ["first 1 fail no", "first 1 fail no", "first 1 abort", "first 1 exit_badly"]
STORED = ["nothing", "nothing", "pid", "seed", "time", "file", "thread"]
# Each keeps T0, where the steps are that others count on.
FILTERS = ["*.T0:*.T2", "-*.T1"]


@dataclass
class Program:
    """A folder with a script, and the entries that run there."""

    name: str
    kind: str  # "command", "whole" or "discovered".
    main: str = "stock"
    steps: dict[str, list[str]] = field(default_factory=dict)  # By place.
    arguments: list[str] = field(default_factory=list)
    entries: dict[str, dict[str, Any]] = field(default_factory=dict)  # Their properties.
    only_in_debug: bool = False
    hangs: bool = False
    needs_state: bool = False  # Its results depend on what ran before.
    is_built: bool = True  # Otherwise an entry is to make it.
    made_test: Optional[str] = None  # An entry is to add it to the script, and it fails.

    @property
    def tests(self) -> list[str]:
        return [place for place in self.steps if not place.startswith("@")]

    @property
    def is_spread(self) -> bool:
        return self.kind == "whole" and self.main == "linked"

    @property
    def fails_in_forks(self) -> bool:
        return self.steps.get("@stores", [""])[0] in ("pid", "seed", "time")

    def script(self, *failing: str) -> str:
        steps = {"@start": [], **self.steps, **{test: ["fail new"] for test in failing}}
        # What our main gives its own workers is not the tree's business.
        looks = ["@start", *(self.tests if self.main == "stock" else [])]
        return "".join("\t".join([place, *["look"] * (place in looks), *each]) + "\n"
                       for place, each in steps.items())


class Project(Tree):
    """It writes CTest's files itself, as CMake would take longer than all the runs."""

    def __init__(self, run: Runner, seed: int) -> None:
        super().__init__(run)
        self.chance = random.Random(seed)
        self.programs: list[Program] = []
        self.added: list[Program] = []  # Since the first run.
        self.annex = self.pick(self.build / "Testing", self.build / "more", self.source / "out")
        self.is_parallel = self.maybe(0.5)
        self.is_repeated = self.maybe(0.2)
        self.has_short_default = False
        self._generate()

    def maybe(self, odds: float) -> bool:
        return self.chance.random() < odds

    def pick(self, *choices: Any) -> Any:
        return self.chance.choice(choices)

    def _some(self, odds: float, **choices: list[Any]) -> dict[str, Any]:
        return {key: self.pick(*values) for key, values in choices.items() if self.maybe(odds)}

    @property
    def entries(self) -> dict[str, Program]:
        return {name: each for each in self.programs + self.added for name in each.entries}

    def folder_of(self, program: Program) -> Path:
        return self.build / "programs" / program.name

    def _order(self) -> dict[str, Any]:
        # To wait for a clean-up could make a circle.
        earlier = [name for name in self.entries if not name.startswith("down_")]
        return self._some(
            0.2, depends=[*earlier, "nobody"], fixtures_required=["f", "g", "f;g"],
            resource_lock=["a", "b,c", "a;b,c"],
        ) | self._some(0.4, labels=["x", "y", "x;y"]) | self._some(
            0.08, run_serial=["ON"], processors=[2, 9], cost=[5, -1], disabled=["ON"],
            timeout=[PATIENCE_SECONDS])

    def _surroundings(self, name: str) -> dict[str, Any]:
        """Without a WORKING_DIRECTORY, an entry is declared in its folder."""
        folders = [self.build / "programs" / name, f"programs/{name}"]
        return self._some(0.7, working_directory=folders) | self._some(
            0.12, environment=["V=a", "V=a:b", "V"],
            environment_modification=["V=path_list_append:b", "V=set:c;V=reset:", "HOME=unset:"])

    def _command(self, name: str, **properties: Any) -> Program:
        steps = ["sleep 3", *self.pick(*OUTPUTS), *[self.pick(*ENDINGS)] * self.maybe(0.3)]
        properties |= self._surroundings(name) | self._some(
            0.12, will_fail=["ON"], skip_return_code=[0, 7], pass_regular_expression=PATTERNS,
            fail_regular_expression=PATTERNS, skip_regular_expression=PATTERNS,
            required_files=["script", "absent", self.source])
        # Under --repeat, CTest leaves such an entry out of its report.
        if not self.is_repeated:
            properties |= self._some(0.02, environment_modification=["V=no:"])
        return Program(name, "command", steps={"@main": steps}, entries={name: properties},
                       arguments=self.chance.sample(ARGUMENTS, self.pick(0, 1, 2)),
                       is_built=self.maybe(0.97))

    def _binary(self, name: str, count: int) -> Program:
        """Its tests pass."""
        program = Program(name, self.pick("whole", "discovered"),
                          "linked" if self.maybe(0.15) else "stock")
        program.steps = {f"{name}{index // 2}.T{index}": [] for index in range(count)}
        shared = self._order() | self._surroundings(name)
        if program.kind == "whole":
            program.entries[name] = shared
        else:
            program.entries = {test: shared | {"skip_regular_expression": SKIP_LINE}
                               for test in program.tests}
        return program

    def _unruly_binary(self, name: str) -> Program:
        program = self._binary(name, self.pick(2, 3, 4))
        tests = program.tests
        for test in tests:
            program.steps[test] += ["sleep 2", *[self.pick(*STEPS)] * self.maybe(0.15)]
        if program.kind == "discovered" and program.main == "stock" and self.maybe(0.8):
            program.steps["@stores"] = [self.pick(*STORED)]
            for test in tests:
                program.steps[test].insert(0, "use_stored")
        # At most one, or the tests that we run after a crash would use up another's turn. A fork
        # that fails anyway would hide it.
        if self.maybe(0.35) and not program.fails_in_forks:
            program.steps[self.pick(*tests)].append(self.pick(*STEPS_ONCE))
        if not program.is_spread and self.maybe(0.3):
            program.needs_state = True
            first, second = self.chance.sample(tests, 2)
            program.steps[first].append("set_state")
            program.steps[second].append(self.pick("need_state", "need_no_state"))
        if program.kind == "whole" and self.maybe(0.15):
            place = self.pick("@environment", f"@set_up {name}0", f"@tear_down {name}0")
            program.steps[place] = [self.pick("fail no", "abort")]
        for properties in program.entries.values():
            properties |= self._some(0.08, will_fail=["ON"])
        if program.main == "stock":
            program.arguments += [self.pick(*GOOGLETEST_ARGUMENTS)] * self.maybe(0.15)
            program.arguments += [f"--gtest_filter={name}*"] * (
                program.kind == "whole" and self.maybe(0.2))
        program.arguments += [self.pick(*ARGUMENTS)] * self.maybe(0.3)
        return program

    def _hanging(self, name: str) -> Program:
        if self.maybe(0.2):
            program = Program(name, "command", entries={name: self._order()})
            program.steps["@main"] = ["hang"]
        else:
            program = self._binary(name, 1)
            place = self.pick("@start", "@environment", f"@set_up {name}0", *program.tests,
                              f"@tear_down {name}0", "@environment_down", "@exit")
            program.steps[place] = ["hang"]
        program.hangs = True
        self.has_short_default = self.maybe(0.5)
        for properties in program.entries.values():
            # Our main's temporary folder outlasts a kill, under CTest too.
            properties["environment"] = f"TMPDIR={self.folder_of(program)}"
            properties.pop("timeout", None)
            properties |= {} if self.has_short_default else {"timeout": SHORT_LIMIT}
        return program

    def _tie(self, maker: Program, user: Program) -> None:
        """Has one need what the other leaves. Only a parallel run is told of that."""
        folder = self.folder_of(user)
        way = self.pick("file", "temp", "daemon", "program", "test")
        need = None
        if way == "program" or (way == "test" and user.kind != "whole"):
            user.is_built = False
            make = f"shell ln -sf '{self._built(user)}' '{folder}/program'"
        elif way == "test":
            user.made_test = f"{user.name}9.Made"
            make = f"shell cp '{folder}/longer' '{folder}/script'"
        elif way == "daemon":
            make, need = (f"{verb}_daemon {folder}/daemon" for verb in ("leave", "need"))
        else:
            place = folder if way == "file" else "${TEST_TMPDIR:-$TMPDIR}"
            make, need = (f'shell {verb} "{place}/{user.name}"' for verb in (": >", "test -f"))
            self.kept.add(self.run.temp / user.name)
        next(iter(maker.steps.values())).insert(0, make)
        if need:
            next(iter(user.steps.values())).insert(0, need)
        user.needs_state = True
        for properties in user.entries.values() if self.is_parallel else []:
            properties["depends"] = ";".join(
                [next(iter(maker.entries)), *self.listed(properties, "depends")])

    def _generate(self) -> None:
        add = self.programs.append
        add(self._command("up_f", fixtures_setup="f", **self._some(0.1, disabled=["ON"])))
        add(self._command("up_g", fixtures_setup="g", **self._some(0.3, fixtures_required=["f"])))
        for index in range(self.chance.randint(3, 6)):
            add(self._unruly_binary(f"B{index}x") if self.maybe(0.5)
                else self._command(f"c{index}", **self._order()))
            self.programs[-1].only_in_debug = self.maybe(0.08)
        # Our main has a temporary folder of its own, and ends what its tests leave running.
        stock = [program for program in self.programs if program.main == "stock"]
        for place in range(2, len(stock)):
            if self.maybe(0.3):
                self._tie(self.pick(*stock[:place]), stock[place])
        if self.maybe(0.12):
            add(self._hanging("Hx"))
        add(self._command("down_f", fixtures_cleanup="f"))
        add(self._command("down_g", fixtures_cleanup="g"))
        if self.maybe(0.3):
            self.chance.shuffle(self.programs)

    def change(self) -> None:
        """As a day's work would. Entries keep their numbers, by which CTest reruns them."""
        if self.maybe(0.6):
            self.added.append(self._unruly_binary("Nx") if self.maybe(0.5)
                              else self._command("new"))
        for program in (each for each in self.programs if not each.hangs):
            if program.kind == "whole" and self.maybe(0.4):
                program.steps[f"{program.name}8.New"] = self.pick([], ["fail new"])
            if self.maybe(0.15):
                for properties in program.entries.values():
                    properties["timeout"] = PATIENCE_SECONDS + 1

    @staticmethod
    def listed(properties: dict[str, Any], key: str) -> list[str]:
        return [word for word in str(properties.get(key, "")).split(";") if word]

    def _has(self, entry: str, key: str) -> set[str]:
        return set(self.listed(self.entries[entry].entries[entry], key))

    def must_precede(self, first: str, second: str) -> bool:
        used = self._has(first, "fixtures_required") | self._has(first, "fixtures_setup")
        return bool(
            first in self._has(second, "depends")
            or self._has(first, "fixtures_setup") & self._has(second, "fixtures_required")
            or used & self._has(second, "fixtures_cleanup"))

    def must_not_meet(self, one: str, other: str) -> bool:
        shares = self._has(one, "resource_lock") & self._has(other, "resource_lock")
        return not self.is_parallel or bool(shares) or any(
            self._has(name, "run_serial") or self._has(name, "processors") == {"9"}
            for name in (one, other))

    def _built(self, program: Program) -> Argument:
        # Behind `env`, the witness is a command like any other.
        return "/usr/bin/env" if program.kind == "command" else fixture_binary(
            "witness", program.main)

    def _declare(self, program: Program, files: dict[Path, str]) -> str:
        folder = self.folder_of(program)
        command = [self._built(program) if program.is_built else folder / "program"]
        command += [fixture_binary("witness", "stock")] * (program.kind == "command")
        text = ""
        for name, own in program.entries.items():
            flags = [f"--gtest_filter={name}", "--gtest_also_run_disabled_tests"]
            words = [name, *command, *flags * (program.kind == "discovered"), *program.arguments]
            limit = {"timeout": PATIENCE_SECONDS} if self.has_short_default else {}
            properties = own if program.hangs else limit | own
            pairs = [word for key, value in properties.items() for word in (key.upper(), value)]
            text += f"add_test({quoted(words)})\n"
            text += f"set_tests_properties({quoted([name, 'PROPERTIES', *pairs])})\n"
        files[folder / "script"] = program.script()
        if program.made_test:
            files[folder / "longer"] = program.script(program.made_test)
        if "working_directory" not in own:
            files[folder / "CTestTestfile.cmake"] = text
            text = f"subdirs({quoted([folder])})\n"
        if program.only_in_debug:
            text = f'if(CTEST_CONFIGURATION_TYPE STREQUAL "Debug")\n{text}endif()\n'
        return text

    def configure(self, *options: str, cmake: Argument = "cmake") -> None:
        """Undoes the last run, but for the record of failures. Unchanged files keep their times."""
        self.clear()
        # With this file, CTest 3.25 puts earlier failures first, and then may drop entries.
        (self.build / "Testing/Temporary/CTestCostData.txt").unlink(missing_ok=True)
        files: dict[Path, str] = {}
        files[self.annex / "CTestTestfile.cmake"] = "".join(
            self._declare(program, files) for program in self.added)
        files[self.build / "CTestTestfile.cmake"] = "".join(
            self._declare(program, files) for program in self.programs
        ) + f"subdirs({quoted([self.annex])})\n"
        for path, text in files.items():
            content = os.fsencode(text)
            if not path.exists() or path.read_bytes() != content:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
            if path.name == "script" and not path.with_name("journal").is_symlink():
                path.with_name("journal").symlink_to(self.run.folder / "journal")
        (self.run.folder / "journal").write_text("")

    def clear(self) -> None:
        """Removes what entries have left, which also ends their daemons."""
        own = {"CTestTestfile.cmake", "journal", "longer", "script"}
        for path in [*self.build.glob("programs/*/*"), *self.run.temp.iterdir()]:
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            elif path.name not in own:
                path.unlink()
