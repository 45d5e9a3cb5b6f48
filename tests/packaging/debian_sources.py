"""Upstream sources as any Debian suite has them, from the mirror that apt uses.

The system's own apt settings and package lists stay as they are.
"""

import fcntl
import subprocess
import tempfile
from pathlib import Path

from harness import BUILD


def _apt_get(*arguments: str, cwd: Path) -> str:
    result = subprocess.run(["apt-get", *arguments], cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, f"apt-get {arguments}\n{result.stdout}{result.stderr}"
    return result.stdout


def _mirror(cwd: Path) -> str:
    address = _apt_get("download", "--print-uris", "googletest", cwd=cwd).split("'")[1]
    return address.partition("/pool/")[0]


def _download(suite: str, package: str, state: Path, folder: Path) -> None:
    (state / "partial").mkdir(parents=True, exist_ok=True)
    sources = folder / "sources.list"
    sources.write_text(f"deb-src {_mirror(folder)} {suite} main\n")
    options = [
        f"-oDir::Etc::SourceList={sources}",
        "-oDir::Etc::SourceParts=-",
        f"-oDir::State::Lists={state}",
        f"-oDir::Cache={folder}",
    ]
    _apt_get(*options, "update", "--error-on=any", cwd=folder)
    only = ["--download-only", "--tar-only", "--only-source"]
    _apt_get(*options, "source", *only, package, cwd=folder)


def _tarballs(folder: Path, package: str) -> list[Path]:
    """Leaves out the signature that may lie beside a tarball."""
    return [path for path in folder.glob(f"{package}_*.orig.tar.*") if path.suffix != ".asc"]


def orig_archive(suite: str, package: str) -> Path:
    """The upstream tarball of a source package. Only the first call downloads it."""
    cache = BUILD / "sources" / suite
    cache.mkdir(parents=True, exist_ok=True)
    with open(cache / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not _tarballs(cache, package):
            with tempfile.TemporaryDirectory(dir=cache) as folder:
                _download(suite, package, cache / "lists", Path(folder))
                (tarball,) = _tarballs(Path(folder), package)
                tarball.rename(cache / tarball.name)
        (tarball,) = _tarballs(cache, package)
    return tarball
