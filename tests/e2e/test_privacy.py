"""What a run makes is its user's alone, and its clean-up stays in its own folder."""

import stat
from pathlib import Path

import pytest

import journal
import processes
from harness import Runner
from unprivileged import IS_ROOT
from unprivileged import UnprivilegedRunner, user_fixture  # noqa: F401


def mode(path: Path) -> int:
    return stat.S_IMODE(path.stat().st_mode)


def sockets(pids: list[int]) -> set[str]:
    """The inodes of the sockets that these processes hold."""
    targets = (str(link.readlink()) for pid in pids for link in Path(f"/proc/{pid}/fd").iterdir())
    return {target[8:-1] for target in targets if target.startswith("socket:[")}


def rows(table: str) -> list[list[str]]:
    path = Path("/proc/net", table)
    return [line.split() for line in path.read_text().splitlines()[1:]] if path.exists() else []


def test_folders_output_and_history_are_private_under_any_umask(run: Runner) -> None:
    running = run.start("machine", "--gtest_filter=Steps.Waits", umask=0)
    journal.await_entries(running, run.folder, "start")
    (worker,) = journal.entries(run.folder, "start")
    (folder,) = run.temp.iterdir()
    inner_folders = [path for path in folder.rglob("*") if path.is_dir()]
    # A test that root runs may become another user, and must still reach its folder.
    outer, inner = (0o711, 0o733) if IS_ROOT else (0o700, 0o700)
    assert (mode(folder), {mode(path) for path in inner_folders}) == (outer, {inner})
    assert mode(Path(f"/proc/{worker.pid}/fd/1")) == 0o600
    (run.folder / "go").touch()
    assert running.wait().status == 0
    cache = run.home / ".cache"
    (history,) = (cache / "gtest_parallel").iterdir()
    assert [mode(path) for path in (cache, history.parent, history)] == [0o700, 0o700, 0o600]


def test_no_socket_can_be_reached_from_outside(run: Runner) -> None:
    running = run.start("machine", "--gtest_filter=Steps.Waits")
    journal.await_entries(running, run.folder, "start")
    ours = sockets([running.process.pid])
    local = [row for row in rows("unix") if row[6] in ours]
    network = [row for row in rows("tcp") + rows("tcp6") if row[9] in ours]
    (run.folder / "go").touch()
    assert running.wait().status == 0
    assert local
    assert [row[7:] for row in local] == [[]] * len(local), "a socket has an address"
    # GoogleTest's stream, which the wrapper follows, is TCP alone.
    loopback = {"0100007F"} if run.way == "wrapper" else set()
    assert {row[1].partition(":")[0] for row in network} == loopback


@pytest.mark.parametrize("ending", ["orderly", "killed"])
@pytest.mark.parametrize("litter", ["Links", "ReplacesItsFolderByALink"])
def test_clean_up_follows_no_link_out_of_its_folder(
    user: UnprivilegedRunner, litter: str, ending: str
) -> None:
    precious = user.folder / "precious"
    file = precious / "file"
    precious.mkdir()
    file.write_text("kept")
    user.give(precious, file)
    precious.chmod(0o750)
    file.chmod(0o440)
    running = user.start(
        "machine", f"--gtest_filter=Litter.{litter}:Litter.ThenWaits", "--parallel_jobs=1",
        env={"PRECIOUS": precious}, start_new_session=True)
    journal.await_entries(running, user.folder, "littered")
    if ending == "killed":
        running.process.kill()
    else:
        (user.folder / "go").touch()
    assert running.wait().status == (-9 if ending == "killed" else 0)
    processes.await_none_left(running)
    assert (file.read_text(), mode(file), mode(precious)) == ("kept", 0o440, 0o750)
    assert list(user.temp.iterdir()) == []
