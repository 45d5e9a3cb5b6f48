#!/usr/bin/env python3
"""Makes the pictures in docs/images from a real run of the example.

Needs chromium, and the target demo_test built in BUILD_DIR (./build).
"""

import html
import itertools
import math
import os
import pty
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import termios
import zlib
from collections import Counter
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DEMO = Path(os.environ.get("BUILD_DIR", ROOT / "build")).resolve() / "examples" / "demo_test"
IMAGES = ROOT / "docs" / "images"

COLUMNS = 128
LETTER_WIDTH, LINE_HEIGHT, MARGIN = 8, 18, 16
PAGE_SIZE = 1056, 1262
STYLES = {
    "1": "font-weight: bold", "2": "opacity: 0.7", "31": "color: #ff7b72", "32": "color: #4ac26b",
    "33": "color: #e3b341", "34": "color: #6ba1e0", "35": "color: #e08ae0", "36": "color: #3cc4ba"}

Cell = tuple[str, str]  # A letter, and its style.


def without_root(text: str) -> str:
    return text.replace(f"{ROOT}/", "")


def run_on_terminal(page: Path) -> str:
    """What the example writes to a terminal."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (50, COLUMNS))
    variables = {"PATH": os.environ["PATH"], "TERM": "xterm-256color", "HOME": str(page.parent)}
    command = [os.path.relpath(DEMO, ROOT), "--parallel_jobs=2", "--parallel_history=off",
               f"--parallel_html={page}"]
    written = b""
    with subprocess.Popen(
        command, cwd=ROOT, env=variables, stdin=theirs, stdout=theirs, stderr=theirs
    ) as process:
        os.close(theirs)
        try:
            while more := os.read(ours, 1 << 16):
                written += more
        except OSError:  # How Linux says that the other side has closed.
            pass
    os.close(ours)
    if process.returncode != 1:
        sys.exit(f"The example ended with status {process.returncode}, not 1:\n{written!r}")
    return written.decode(errors="replace")


def screen_after(written: str) -> list[list[Cell]]:
    """The lines that a terminal is left with. It knows the controls that our console uses."""
    lines: list[list[Cell]] = [[]]
    row, column, style = 0, 0, ""
    for numbers, control, letter in re.findall(r"\x1b\[([\d;?]*)(\w)|(.)", written, re.DOTALL):
        if control == "m":
            for number in numbers.split(";"):
                style = "" if number in ("", "0") else f"{style}{STYLES[number]};"
        elif control == "A":
            row = max(0, row - int(numbers or 1))
        elif control in ("J", "K"):
            del lines[row][0 if numbers == "2" else column:]
            if control == "J":
                del lines[row + 1:]
        elif control and not numbers.startswith("?"):
            sys.exit(f"Unknown terminal control: {numbers}{control}")
        elif letter == "\r":
            column = 0
        elif letter == "\n":
            row += 1
            lines += [[]] if row == len(lines) else []
        elif letter:
            lines[row][column:column + 1] = [(letter, style)]
            column += 1
    while lines and not lines[-1]:
        lines.pop()
    return [line[at:at + COLUMNS] for line in lines for at in range(0, len(line) or 1, COLUMNS)]


def terminal_markup(lines: list[list[Cell]]) -> str:
    def spans(line: list[Cell]) -> str:
        return "".join(
            f'<span style="{style}">{html.escape("".join(letter for letter, _ in cells))}</span>'
            for style, cells in itertools.groupby(line, lambda cell: cell[1]))

    return (
        '<!DOCTYPE html><meta charset="utf-8"><body style="margin: 0; background: #14181d">'
        f'<pre style="margin: {MARGIN}px; color: #e6eaee;'
        f' font: 13px/{LINE_HEIGHT}px \'DejaVu Sans Mono\', monospace">'
        + "\n".join(map(spans, lines)) + "</pre>")


def pixels_of(png: bytes) -> list[bytes]:
    """Reads what Chromium writes: 8 bits a channel, not interlaced. Drops the alpha."""
    width, height, _, kind = struct.unpack(">IIBB", png[16:26])
    step = {2: 3, 6: 4}[kind]
    packed, at = b"", 8
    while at < len(png):
        size, name = struct.unpack(">I4s", png[at:at + 8])
        packed += png[at + 8:at + 8 + size] if name == b"IDAT" else b""
        at += size + 12
    data, stride = zlib.decompress(packed), width * step + 1
    pixels: list[bytes] = []
    above = bytearray(step + width * step)
    for start in range(0, height * stride, stride):
        method, row = data[start], bytearray(step) + data[start + 1:start + stride]
        for i in range(step, len(row)):
            left, up, corner = row[i - step], above[i], above[i - step]
            if method == 4:
                guess = min(left, up, corner, key=lambda near: abs(left + up - corner - near))
            else:
                guess = (0, left, up, (left + up) // 2)[method]
            row[i] = (row[i] + guess) & 255
        pixels += [bytes(row[i:i + 3]) for i in range(step, len(row), step)]
        above = row
    return pixels


def with_palette(png: bytes) -> bytes:
    """The picture in its 256 commonest colours, which takes less than half the bytes."""
    def chunk(name: bytes, data: bytes) -> bytes:
        checksum = zlib.crc32(name + data)
        return struct.pack(">I", len(data)) + name + data + struct.pack(">I", checksum)

    width, pixels = int.from_bytes(png[16:20], "big"), pixels_of(png)
    counts = Counter(pixels)
    palette = [color for color, _ in counts.most_common(256)]
    nearest = {
        color: palette.index(min(palette, key=partial(math.dist, color))) for color in counts}
    indices = bytes(nearest[pixel] for pixel in pixels)
    rows = b"".join(b"\0" + indices[at:at + width] for at in range(0, len(indices), width))
    return (png[:8] + chunk(b"IHDR", png[16:24] + bytes([8, 3, 0, 0, 0]))
            + chunk(b"PLTE", b"".join(palette)) + chunk(b"IDAT", zlib.compress(rows, 9))
            + chunk(b"IEND", b""))


def photograph(markup: str, size: tuple[int, int], name: str, folder: Path) -> None:
    page, picture = folder / f"{name}.html", IMAGES / f"{name}.png"
    page.write_text(markup, encoding="utf-8")
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    subprocess.run(
        ["chromium", "--headless", "--disable-gpu", "--disable-background-networking",
         "--disable-component-update", "--disable-lcd-text", "--hide-scrollbars", *as_root,
         f"--user-data-dir={folder / 'profile'}", f"--window-size={size[0]},{size[1]}",
         f"--screenshot={picture}", page.as_uri()],
        check=True, capture_output=True)
    picture.write_bytes(with_palette(picture.read_bytes()))
    print(f"{picture.relative_to(ROOT)}: {picture.stat().st_size // 1000} KB")


def main() -> None:
    if not DEMO.exists() or shutil.which("chromium") is None:
        sys.exit(__doc__)
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        page = folder / "run.html"
        written = without_root(run_on_terminal(page)).replace(f"{folder}/", "")
        lines = screen_after(f"$ {os.path.relpath(DEMO, ROOT)}\r\n{written}")
        size = COLUMNS * LETTER_WIDTH + 2 * MARGIN, len(lines) * LINE_HEIGHT + 2 * MARGIN
        photograph(terminal_markup(lines), size, "terminal", folder)
        photograph(without_root(page.read_text(encoding="utf-8")), PAGE_SIZE, "page", folder)


if __name__ == "__main__":
    main()
