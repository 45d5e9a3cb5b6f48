"""The newest Bazel of conda-forge, on a user's module that gets ours from Git or an archive.

Every other module comes from the registry of registry.py, and no host is asked for anything.
"""

import base64
import hashlib
import re
import shlex
import shutil
from pathlib import Path
from typing import Iterator

import pytest

from consumer import blamed, call, publish, seen, xml_cases
from harness import BUILD, ROOT
from registry import DATA, create_registry, our_dependencies

pytestmark = [pytest.mark.long, pytest.mark.xdist_group("bzlmod")]

VERSION = "9.0.0"
PREFIX = BUILD / f"bazel_{VERSION}"
# The `bazel` beside it starts a new server for each command.
PROGRAM = PREFIX / "bin" / "bazel-real"

TESTS_FAILED = 3
RUN_UNDER = "--run_under=@gtest_parallel//tools:gtest_parallel_run"
CRASHING = "Middle.MayCrash"
ALL_TESTS = ["First.RecordsWhatItSees", CRASHING, "Last.Passes"]


def from_git(folder: Path) -> str:
    remote = publish(folder)
    commit = call("git", "ls-remote", remote, "main").split()[0]
    return f'git_override(module_name="gtest_parallel", {remote=}, {commit=})'


def from_archive(folder: Path) -> str:
    archive = folder / "gtest_parallel.tar.gz"
    options = [f"--remote={publish(folder)}", "--prefix=release/", f"--output={archive}"]
    call("git", "archive", *options, "main", cwd=folder)
    urls = [archive.as_uri()]
    integrity = "sha256-" + base64.b64encode(hashlib.sha256(archive.read_bytes()).digest()).decode()
    return (
        "archive_override("
        f'module_name="gtest_parallel", {urls=}, {integrity=}, strip_prefix="release")'
    )


def write_consumer(workspace: Path, override: str) -> None:
    """The user knows GoogleTest by another name than we do, and our other libraries by none."""
    versions = {each["name"]: each["version"] for each in our_dependencies()}
    lines = [
        'module(name="consumer")',
        f'bazel_dep(name="googletest", version="{versions["googletest"]}")',
        f'bazel_dep(name="rules_cc", version="{versions["rules_cc"]}")',
        'bazel_dep(name="gtest_parallel")',
        override,
    ]
    workspace.mkdir()
    (workspace / "MODULE.bazel").write_text("\n".join(lines))
    shutil.copy(DATA / "consumer.BUILD", workspace / "BUILD.bazel")
    shutil.copy(DATA / "suite_test.cc", workspace)
    shutil.copy(DATA.parent / "consumers" / "own_main_test.cc", workspace)


class Bazel:
    """A workspace in `folder`, with a server of its own."""

    def __init__(self, folder: Path, registry: str) -> None:
        self.workspace = folder / "consumer"
        no_hosts = folder / "downloader.cfg"
        no_hosts.write_text("block *\n")
        settings = [
            ["startup", f"--output_user_root={PREFIX / 'share' / 'bazel'}"],
            ["startup", f"--output_base={folder / 'output'}"],
            # A short-lived server gains nothing from the optimising compiler.
            ["startup", "--host_jvm_args=-XX:TieredStopAtLevel=1"],
            ["common", f"--registry={registry}", f"--downloader_config={no_hosts}"],
            # The second origin finds here what the first compiled.
            ["build", f"--disk_cache={BUILD / 'bazel_cache'}"],
            # Likewise the program of --run_under, which Bazel builds in another configuration.
            ["build", "--experimental_output_paths=strip"],
            ["build", "--spawn_strategy=sandboxed", "--noshow_progress"],
            # The sandbox has a /tmp of its own, which would hide a Bazel that is installed there.
            ["build", f"--sandbox_add_mount_pair={PREFIX}"],
            ["test", "--nocache_test_results", "--test_output=errors", "--test_timeout=1800"],
        ]
        rc_file = folder / "bazelrc"
        rc_file.write_text("\n".join(map(shlex.join, settings)))
        self._command = [str(PROGRAM), "--nosystem_rc", "--nohome_rc", f"--bazelrc={rc_file}"]

    def __call__(self, *arguments: str, status: int = 0) -> str:
        java = {"JAVA_HOME": PREFIX / "lib" / "jvm"}
        return call(*self._command, *arguments, cwd=self.workspace, env=java, status=status)

    def test(self, target: str, *flags: str, status: int = 0) -> Path:
        """Runs a test, and returns its XML file."""
        self("test", f"//:{target}", *flags, status=status)
        return self.workspace / "bazel-testlogs" / target / "test.xml"


@pytest.fixture(scope="module")
def registry(tmp_path_factory: pytest.TempPathFactory) -> str:
    call(ROOT / ".ci" / "conda.sh", PREFIX, f"bazel={VERSION}")
    return create_registry(tmp_path_factory.mktemp("registry"), PROGRAM)


@pytest.fixture(scope="module", params=[from_git, from_archive])
def bazel(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory, registry: str
) -> Iterator[Bazel]:
    folder = tmp_path_factory.mktemp("bzlmod")
    server = Bazel(folder, registry)
    write_consumer(server.workspace, request.param(folder))
    yield server
    server("clean", "--expunge")


def test_every_target_of_the_module_is_analysed(bazel: Bazel) -> None:
    output = bazel("build", "--nobuild", "@gtest_parallel//...")
    assert re.search(r"Analyzed [1-9]\d+ targets", output)


def test_the_macro_runs_the_tests_in_workers(bazel: Bazel) -> None:
    xml = bazel.test("macro_test")
    assert list(xml_cases(xml)) == ALL_TESTS
    assert seen(xml, "workers") == "3"


def test_the_macro_takes_an_own_main(bazel: Bazel) -> None:
    assert list(xml_cases(bazel.test("own_main_test"))) == ["OwnMain.RunsInAWorker"]


def test_run_under_runs_a_stock_test_in_workers(bazel: Bazel) -> None:
    xml = bazel.test("stock_test", RUN_UNDER, "--test_env=GTEST_PARALLEL_JOBS=2")
    assert list(xml_cases(xml)) == ALL_TESTS
    assert seen(xml, "workers") == "2"


@pytest.mark.parametrize(
    "target, flags", [("macro_test", []), ("stock_test", [RUN_UNDER])], ids=["macro", "run_under"]
)
def test_a_crash_is_one_failure(bazel: Bazel, target: str, flags: list[str]) -> None:
    xml = bazel.test(target, *flags, "--test_env=CRASH=1", status=TESTS_FAILED)
    assert list(xml_cases(xml)) == ALL_TESTS
    assert blamed(xml) == [CRASHING]
    assert "SIGSEGV" in xml.read_text()
