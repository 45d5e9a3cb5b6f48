"""What the tests of the build systems share. Their user's project is in consumers/."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Optional
from xml.etree import ElementTree

from harness import BUILD, ROOT, Argument, Variables

# Some commands compile the whole library.
PATIENCE_SECONDS = 5400

TROUBLE = "Middle.MakesTrouble"
BEFORE_TROUBLE = ["First.Mocks", "First.RecordsWhatItSees"]
AFTER_TROUBLE = [f"From/Last.ReachesOne/{index}" for index in range(8)]
ALL_TESTS = [*BEFORE_TROUBLE, TROUBLE, *AFTER_TROUBLE]


def call(
    *command: Argument, cwd: Optional[Path] = None, env: Optional[Variables] = None, status: int = 0
) -> str:
    """Runs a command that must end with `status`, and returns both its streams."""
    variables = {**os.environ, "GTEST_PARALLEL_HISTORY": "off", **(env or {})}
    result = subprocess.run(
        command,
        cwd=cwd,
        env={name: str(value) for name, value in variables.items()},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=PATIENCE_SECONDS,
        errors="backslashreplace",
    )
    assert result.returncode == status, f"{command}\n{result.stdout[-6000:]}"
    return result.stdout


def copy_project(folder: Path) -> Path:
    return Path(shutil.copytree(ROOT / "tests" / "packaging" / "consumers", folder / "consumer"))


def publish(folder: Path) -> str:
    """Commits the working tree as it is now to a new repository, and returns its URL."""
    repository = folder / "gtest_parallel.git"
    own_settings = {"GIT_CONFIG_GLOBAL": os.devnull}
    call("git", "init", "--bare", "--initial-branch=main", repository, env=own_settings)
    git = ["git", f"--git-dir={repository}", f"--work-tree={ROOT}"]
    call(*git, "add", "--all", cwd=ROOT, env=own_settings)
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    call(*git, *author, "commit", "--message=Snapshot", cwd=ROOT, env=own_settings)
    return repository.as_uri()


def xml_cases(path: Path) -> dict[str, ElementTree.Element]:
    cases = ElementTree.parse(path).iter("testcase")
    return {f"{case.get('classname')}.{case.get('name')}": case for case in cases}


def blamed(path: Path) -> list[str]:
    """The tests that an XML file shows as failures or errors."""
    return [
        name
        for name, case in xml_cases(path).items()
        if any(child.tag in ("failure", "error") for child in case)
    ]


def seen(path: Path, name: str) -> str:
    """What First.RecordsWhatItSees recorded in an XML file."""
    case = xml_cases(path)["First.RecordsWhatItSees"]
    (recorded,) = case.findall(f"properties/property[@name='{name}']")
    return recorded.attrib["value"]


def cache(build: Path) -> dict[str, str]:
    """The settings that a user can see."""
    text = (build / "CMakeCache.txt").read_text()
    return dict(re.findall(r"^(\w+):(?!INTERNAL|STATIC)\w+=(.*)$", text, re.MULTILINE))


def configure(source: Path, build: Path, *options: str, status: int = 0) -> str:
    common = ["-GNinja", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    return call("cmake", "-S", source, "-B", build, *common, *options, status=status)


def configure_consumer(folder: Path, way: str, origin: Argument, *options: str) -> Path:
    build = folder / "build"
    configure(copy_project(folder), build, f"-DWAY={way}", f"-DFROM={origin}", *options)
    return build


def own_googletest() -> str:
    return "-DOWN_GOOGLETEST=" + cache(BUILD)["GTEST_PARALLEL_GOOGLETEST_SOURCES"]


def assert_contains_a_crash(binary: Path) -> None:
    xml = binary.with_suffix(".xml")
    call(binary, f"--gtest_output=xml:{xml}", env={"TROUBLE": "exit"}, status=1)
    assert sorted(xml_cases(xml)) == sorted(ALL_TESTS)
    assert blamed(xml) == [TROUBLE]


def install(build: Path, folder: Path) -> Path:
    """Returns an installation that has been moved since."""
    call("cmake", "--install", build, "--prefix", folder / "original")
    return (folder / "original").rename(folder / "moved here")


def build_consumer(folder: Path, way: str, origin: Argument, *options: str) -> Path:
    build = configure_consumer(folder, way, origin, *options)
    call("cmake", "--build", build, "--parallel", str(os.cpu_count()))
    return build


def find(
    prefix: Path, folder: Path, how: str, before: str = "", after: str = "", status: int = 0
) -> str:
    """What a project that looks for the package prints, on one line."""
    (folder / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.21)\nproject(user CXX)\n{before}\n"
        f'find_package(gtest_parallel {how} PATHS "{prefix}")\n'
        f'message(STATUS "found: ${{gtest_parallel_FOUND}}")\n{after}\n')
    return " ".join(configure(folder, folder / "build", status=status).split())


def needed(binary: Path) -> set[str]:
    """The shared libraries that it names."""
    return set(re.findall(r"NEEDED +(\S+)", call("objdump", "--private-headers", binary)))
