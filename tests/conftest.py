"""The ways to run a fixture. A test that asks for `run` holds for all of them."""

from pathlib import Path
from typing import Iterator

import pytest

from harness import Runner

OUR_MAINS = ["linked", "public_api", "posix"]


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
