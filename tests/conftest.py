"""The ways to run a fixture. A test that asks for `run` holds for all of them."""

import resource
import signal
from pathlib import Path
from typing import Iterator

import pytest

from harness import Runner

pytest.register_assert_rewrite("script")

OUR_MAINS = ["linked", "public_api", "posix"]


def pytest_configure() -> None:
    # Fixtures crash by the hundred.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # A background job or nohup ignores these, and so would every run that we
    # start. Unlike SIG_IGN, a handler is not inherited.
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTSTP:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def _runner(way: str, folder: Path) -> Iterator[Runner]:
    runner = Runner(way, folder)
    yield runner
    runner.close()


@pytest.fixture(params=[*OUR_MAINS, "wrapper"])
def run(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Runner]:
    """Each build of our main, and the wrapper around the stock main."""
    yield from _runner(request.param, tmp_path)


@pytest.fixture(params=OUR_MAINS)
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
