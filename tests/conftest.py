"""The ways to run a fixture. A test that asks for `run` holds for all that can differ."""

import re
import resource
import signal
from pathlib import Path
from typing import Iterator

import pytest

from harness import Runner

pytest.register_assert_rewrite("script", "trees")

from trees import Tree  # noqa: E402

# The POSIX build differs in how processes are started, followed, stopped and cleaned up after.
POSIX_MATTERS = {
    "crashes", "death_and_mocks", "fork_launch", "hangs", "hooks", "hostile_machine",
    "like_a_stock_process", "locks_between_runs", "output_capture", "privacy", "signals",
    "started_under", "terminal", "timeouts", "unruly_tests", "watch", "workers"}
# The public-API build differs in how a worker runs its tests, which these never come to.
PUBLIC_API_IS_ALIKE = {
    "bad_input", "balance", "history", "merge", "pictures", "privacy", "stacks", "terminal",
    "watch"}


def pytest_configure() -> None:
    # Fixtures crash by the hundred.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # A background job or nohup ignores these, and so would every run that we
    # start. Unlike SIG_IGN, a handler is not inherited.
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTSTP:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    subject = metafunc.module.__name__.removeprefix("test_")
    mains = ["linked"]
    mains += [] if subject in PUBLIC_API_IS_ALIKE else ["public_api"]
    mains += ["posix"] if subject in POSIX_MATTERS else []
    chosen = {name for mark in metafunc.definition.iter_markers("parametrize")
              for name in re.split(r", *", mark.args[0])}
    for fixture, ways in ("run", [*mains, "wrapper"]), ("run_main", mains):
        is_ours = fixture not in chosen and not hasattr(metafunc.module, fixture)
        if fixture in metafunc.fixturenames and is_ours:
            metafunc.parametrize(fixture, ways, indirect=True)


def _runner(way: str, folder: Path) -> Iterator[Runner]:
    runner = Runner(way, folder)
    yield runner
    runner.close()


@pytest.fixture
def run(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Runner]:
    """Each build of our main, and the wrapper around the stock main."""
    yield from _runner(request.param, tmp_path)


@pytest.fixture
def run_main(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Runner]:
    """Each build of our main."""
    yield from _runner(request.param, tmp_path)


@pytest.fixture
def linked(tmp_path: Path) -> Iterator[Runner]:
    yield from _runner("linked", tmp_path)


@pytest.fixture
def wrapper(tmp_path: Path) -> Iterator[Runner]:
    yield from _runner("wrapper", tmp_path)


@pytest.fixture
def stock(tmp_path: Path) -> Iterator[Runner]:
    yield from _runner("stock", tmp_path)


@pytest.fixture
def tree(wrapper: Runner) -> Tree:
    return Tree(wrapper)
