"""Small edits of a project's files, each of which may break a test."""

import random
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator


@dataclass(frozen=True)
class Mutation:
    kind: str
    file: Path
    start: int
    end: int
    new: str

    def applied_to(self, text: str) -> str:
        return text[:self.start] + self.new + text[self.end:]

    def line_in(self, text: str) -> int:
        return text.count("\n", 0, self.start) + 1


def read(file: Path) -> str:
    return file.read_bytes().decode("latin-1")


def write(file: Path, text: str) -> None:
    file.write_bytes(text.encode("latin-1"))


NOTE = re.compile(r"(?://|#) ([a-z]+): (.+) => (.+)\n")


def named_in(file: Path) -> list[Mutation]:
    """Those that its comments name, as `KIND: OLD => NEW`."""
    text = read(file)
    bare = NOTE.sub(lambda note: " " * len(note[0]), text)
    found = []
    for note in NOTE.finditer(text):
        start = bare.index(note[2], note.end())
        found.append(Mutation(note[1], file, start, start + len(note[2]), note[3]))
    return found


OPERATORS = {"==": "!=", "!=": "==", "<": ">=", ">": "<=", "<=": "<", ">=": ">", "&&": "||",
             "||": "&&", "+": "-", "-": "+", "+=": "-=", "true": "false", "false": "true"}

# What to look for, and what becomes of its first group.
EDITS: list[tuple[str, str, Callable[[str], str]]] = [
    ("code", r" (==|!=|<=?|>=?|&&|\|\||\+=?|-) ", OPERATORS.__getitem__),
    ("code", r"\b(true|false)\b", OPERATORS.__getitem__),
    ("constant", r"(?<![\w.\\])(0x[0-9a-fA-F]+|[1-9]\d*|0)(?![\w.])",
     lambda old: str(int(old, 0) + 1)),
    ("constant", r'(?<=[(, {])"[^"\\%\n]*([a-zA-Z])[^"\\%\n]*"', str.swapcase),
    ("constant", r"'([^'\\])'", lambda old: "~" if old != "~" else "!"),
    ("override", r"\b(\w+\([^()]*\)(?: const)? override) \{",
     lambda old: "Not" + old.removesuffix(" override")),
    ("catch", r"catch \(((?:const )?[\w:]+ ?&|\.\.\.)", lambda _: "long"),
]

# Where an edit lies decides its kind.
PLACES = [
    ("macro", r"^# *define(?:.*\\\n)*.*"),
    ("table", r"\[\w*\] *= *\{[^;]*\};"),
    ("initialiser", r"^ *static [^;(){}=]*=[^;]*;|^(?:const )?\w[^;(){}=\n]*=[^;]*;"),
    ("template", r"^( *)template *<[^;{]*\{(?:.*\}$|(?:.*\n)*?\1\})"),
]
IGNORED = r"/\*(?s:.*?)\*/|//.*|^# *(?:include|if|elif|pragma).*"


def _in_source(file: Path) -> Iterator[Mutation]:
    text = re.sub(IGNORED, lambda each: re.sub(".", " ", each[0]), read(file), flags=re.M)
    places = [(kind, each.span()) for kind, pattern in PLACES
              for each in re.finditer(pattern, text, re.M)]
    for kind, pattern, change in EDITS:
        for each in re.finditer(pattern, text):
            start, end = each.span(1)
            place = next((name for name, (low, high) in places if low <= start < high), kind)
            yield Mutation(kind if kind in ("override", "catch") else place, file, start, end,
                           change(each[1]))


def _in_data(file: Path) -> Iterator[Mutation]:
    for each in list(re.finditer("[a-zA-Z0-9]", read(file)))[:200]:
        yield Mutation("data", file, *each.span(), "8" if each[0] == "7" else "7")


def random_in(files: list[Path], seed: int, kinds: list[str]) -> Iterator[Mutation]:
    """Takes the kinds in turn, so that the rare ones come up. No `kinds` means all."""
    chance = random.Random(seed)
    by_kind: dict[str, list[Mutation]] = {}
    for file in sorted(files):
        is_source = file.suffix in (".c", ".cc", ".cpp", ".h", ".hpp", ".inl")
        for mutation in _in_source(file) if is_source else _in_data(file):
            if mutation.kind in kinds or not kinds:
                by_kind.setdefault(mutation.kind, []).append(mutation)
    piles = list(by_kind.values())
    for pile in piles:
        chance.shuffle(pile)
    chance.shuffle(piles)
    while any(piles):
        yield from (pile.pop() for pile in piles if pile)
