"""Drives a headless Chromium over its debugging pipe."""

import fcntl
import json
import os
import socket
import subprocess
from pathlib import Path
from typing import Any

from harness import PATIENCE_SECONDS

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1200,900",
    "--remote-debugging-pipe",
]


class Browser:
    """One tab. `problems` gathers its uncaught exceptions and logged errors."""

    def __init__(self, program: str, folder: Path) -> None:
        self._socket, theirs = socket.socketpair()
        self._socket.settimeout(PATIENCE_SECONDS)
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        with theirs:
            # Chromium reads descriptor 3 and writes descriptor 4.
            number = fcntl.fcntl(theirs, fcntl.F_DUPFD, 5)
            self._process = subprocess.Popen(
                ["bash", "-c", f'exec "$@" 3<&{number} 4>&{number}', "bash", program]
                + [*FLAGS, *as_root, f"--user-data-dir={folder}"],
                pass_fds=[number],
                stdout=subprocess.DEVNULL,
            )
            os.close(number)
        self._unread = b""
        self._session: dict[str, str] = {}
        self.problems: list[Any] = []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log"):
            self.call(f"{domain}.enable")

    def _receive(self) -> Any:
        while b"\0" not in self._unread:
            more = self._socket.recv(1 << 20)
            assert more, "the browser has ended"
            self._unread += more
        text, self._unread = self._unread.split(b"\0", 1)
        message = json.loads(text)
        if message.get("method") in ("Runtime.exceptionThrown", "Log.entryAdded"):
            self.problems.append(message["params"])
        return message

    def call(self, method: str, **params: Any) -> Any:
        request = {"id": 1, "method": method, "params": params, **self._session}
        self._socket.sendall(json.dumps(request).encode() + b"\0")
        while "id" not in (message := self._receive()):
            pass
        assert "result" in message, message
        return message["result"]

    def evaluate(self, expression: str) -> Any:
        answer = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def open(self, page: Path) -> None:
        self.problems.clear()
        self.call("Page.navigate", url=page.as_uri())
        self.evaluate(
            "new Promise(done => document.readyState === 'complete' ? done() :"
            " addEventListener('load', () => done()))"
        )

    def texts(self, selector: str) -> Any:
        elements = f"document.querySelectorAll({json.dumps(selector)})"
        return self.evaluate(f"[...{elements}].map(element => element.textContent)")

    def close(self) -> None:
        """Chromium ends, with its helpers, when its pipe closes."""
        self._socket.close()
        self._process.wait(PATIENCE_SECONDS)
