"""Drives a headless Chromium over its debugging pipe."""

import fcntl
import json
import os
import socket
import subprocess
import time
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
    "--disable-smooth-scrolling",
    "--window-size=1200,900",
    "--remote-debugging-pipe",
]

# The browser's own reaction to a key, such as Tab's, goes by these numbers.
KEY_CODES = {
    "Tab": 9, "Enter": 13, "Escape": 27, " ": 32, "PageUp": 33, "PageDown": 34, "End": 35,
    "Home": 36, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}
SHIFT = 8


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
        self._loads = 0
        self._session: dict[str, str] = {}
        self.problems: list[Any] = []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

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

    def wait_for(self, expression: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self.evaluate(f"Boolean({expression})"):
            assert time.monotonic() < deadline, f"gave up waiting for {expression}"
            time.sleep(0.01)

    def open(self, page: Path, fragment: str = "") -> None:
        """Loads the page anew, even if only the fragment differs from the last one's."""
        self.problems.clear()
        self._loads += 1
        self.call("Page.navigate", url=f"{page.as_uri()}?{self._loads}{fragment}")
        self.evaluate(
            "new Promise(done => document.readyState === 'complete' ? done() :"
            " addEventListener('load', () => done()))"
        )

    def emulate(self, width: int = 1200, height: int = 800, scheme: str = "light") -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])

    def press(self, *keys: str, modifiers: int = 0) -> None:
        """Each key is a name in KEY_CODES, or a character."""
        for key in keys:
            text = "\r" if key == "Enter" else key if len(key) == 1 else ""
            event = {"key": key, "windowsVirtualKeyCode": KEY_CODES.get(key, 0),
                     "modifiers": modifiers}
            self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **event)
            self.call("Input.dispatchKeyEvent", type="keyUp", **event)

    def click_at(self, x: float, y: float, count: int = 1) -> None:
        for kind in "mousePressed", "mouseReleased":
            self.call(
                "Input.dispatchMouseEvent", type=kind, button="left", clickCount=count, x=x, y=y)

    def click(self, selector: str) -> None:
        self.click_at(*self.evaluate(
            """(element => {
              element.scrollIntoView({block: 'nearest'});
              const {x, y, width, height} = element.getBoundingClientRect();
              return [x + width / 2, y + height / 2];
            })""" f"(document.querySelector({json.dumps(selector)}))"))

    def travel(self, steps: int) -> None:
        """Back is -1. Only within one page."""
        self.evaluate("new Promise(done => { addEventListener('popstate', () => done());"
                      f" history.go({steps}); }})")

    def texts(self, selector: str) -> Any:
        elements = f"document.querySelectorAll({json.dumps(selector)})"
        return self.evaluate(f"[...{elements}].map(element => element.textContent)")

    def close(self) -> None:
        """Chromium ends, with its helpers, when its pipe closes."""
        self._socket.close()
        self._process.wait(PATIENCE_SECONDS)
