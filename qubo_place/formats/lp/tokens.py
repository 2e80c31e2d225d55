"""An LP file's sections, each as a list of tokens with their lines."""

import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from qubo_place.core.errors import InputError

_SECTIONS = {
    "minimize": "min(?:imi[sz]e|imum)?",
    "maximize": "max(?:imi[sz]e|imum)?",
    "rows": r"subject\s+to|such\s+that|st\.?|s\.t\.?|lazy\s+constraints|user\s+cuts",
    "bounds": "bounds?",
    "binary": "bin(?:ary|aries)?",
    "unsupported": r"gen(?:eral)?\s*con(?:straint)?s?|g\.c\.|pwl(?:obj)?|scenario",
    "integer": "gen(?:erals?)?|integers?",
    "semi": r"semi-?continuous|semis?",
    "sos": "sos",
    "end": "end",
}
_HEADING = re.compile(
    r"\s*(?:" + "|".join(f"(?P<{name}>{words})" for name, words in _SECTIONS.items()) + r")(?=\s|$)(?!\s*:)",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?", re.ASCII)
# Between brackets, where writers put indices, a name may hold any sign.
_TOKEN = re.compile(
    rf"({_NUMBER.pattern})|(<->|->|<=|=<|>=|=>|==|::|[-+*^/<>=:\[\]])"
    r"|((?:\([^\s():]*\)|[^\s\-+*^<>=:\[\]])(?:\[[^\s\[\]]*\]|\([^\s():]*\)|[^\s\-+*^<>=:\[\]])*)",
    re.ASCII,
)
_SPELLINGS = {"<": "<=", "=<": "<=", ">": ">=", "=>": ">=", "==": "="}
NUMBER, NAME, END = "number", "name", "end"

#: A kind, which for a sign is the sign itself, and a value.
Token = tuple[str, float | str]


@dataclass
class Section:
    kind: str
    line: int
    words: list[tuple[int, list[str]]] = field(default_factory=list)  # by line


def sections(path: Path, text: str) -> Iterator[Section]:
    """Split a file at its headings. A variable may be named like one, unless it starts a line."""
    # A backslash comments out the rest of its line, or with stars a whole block.
    text = re.sub(r"\\\*(?:(?!\\\*).)*?\*\\|\\[^\r\n]*", _line_breaks, text, flags=re.DOTALL)
    lines = [(number, line) for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1) if line.strip()]
    section, used = None, set[str]()
    for number, line in lines:
        heading = _HEADING.match(line)
        kind, rest = (heading.lastgroup, line[heading.end() :]) if heading else (None, line)
        if section is None and kind not in ("minimize", "maximize"):
            raise InputError(f"{path}, line {number}: an LP file must begin with Minimize or Maximize.")
        if section is not None and heading:
            is_term = re.match(r"\s*[-+*^<>=]", rest) and (kind != "rows" or heading[0].strip() in used)
            is_variable = heading[0].strip() in used and (line[0].isspace() or rest.strip())
            if is_term or is_variable or (kind == "end" and number != lines[-1][0] and line.strip() in used):
                kind, rest = None, line
        if section is not None and section.kind == "end":
            raise InputError(f"{path}, line {number}: there is more after End.")
        if kind == "unsupported" or (section is not None and kind in ("minimize", "maximize")):
            raise InputError(f"{path}, line {number}: the section {line.strip()[:40]!r} cannot be honoured.")
        if kind is not None:
            if section is not None:
                yield section
            section = Section(kind, number)
        assert section is not None
        if words := rest.split():
            section.words.append((number, words))
            used.update(words)
    if section is None or section.kind != "end" or section.words:
        last = lines[-1][0] if lines else 1
        raise InputError(f"{path}, line {last}: this is not a whole LP file, which must finish with End.")


def _line_breaks(comment: re.Match[str]) -> str:
    return " " + re.sub(r"[^\r\n]", "", comment[0])


class Tokens:
    """A section's tokens, read from the left. ``declared`` names stay whole, whatever signs they hold."""

    def __init__(self, path: Path, section: Section, declared: Collection[str]) -> None:
        self.path, self.at = path, 0
        self.items: list[Token] = []
        self.lines: list[int] = []
        known: dict[str, list[Token]] = {}
        for line, words in section.words:
            for word in words:
                if word not in known:
                    known[word] = _split(word, declared, section.kind != "sos")
                self.items += known[word]
            self.lines += [line] * (len(self.items) - len(self.lines))
        self.items += [(END, "the end of the section")] * 4
        self.lines += [self.lines[-1] if self.lines else section.line] * 4

    def kind(self, ahead: int = 0) -> str:
        return self.items[self.at + ahead][0]

    @property
    def line(self) -> int:
        return self.lines[self.at]

    def skip(self, kind: str) -> bool:
        found = self.items[self.at][0] == kind
        self.at += found
        return found

    def take(self, kind: str, expected: str) -> str:
        if not self.skip(kind):
            raise self.error(expected)
        return str(self.items[self.at - 1][1])

    def sign(self) -> int:
        """Read any plus and minus signs."""
        sign = 1
        while self.kind() in ("+", "-"):
            sign, self.at = -sign if self.kind() == "-" else sign, self.at + 1
        return sign

    def number(self, expected: str) -> float:
        return self.sign() * float(self.take(NUMBER, expected))

    def label(self) -> str | None:
        if self.kind() != NAME or self.kind(1) != ":":
            return None
        self.at += 2
        return str(self.items[self.at - 2][1])

    def error(self, expected: str) -> InputError:
        kind, value = self.items[self.at]
        got = value if kind == END else repr(f"{value:g}" if kind == NUMBER else str(value)[:40])
        return InputError(f"{self.path}, line {self.line}: expected {expected}, got {got}.")


def _split(word: str, declared: Collection[str], labels_stay_whole: bool) -> list[Token]:
    if word in declared and not _NUMBER.fullmatch(word):
        return [(NAME, word)]
    if labels_stay_whole and re.fullmatch(r"[^:]+:", word):
        return [(NAME, word[:-1]), (":", ":")]
    tokens: list[Token] = []
    for number, sign, name in _TOKEN.findall(word):
        if number or (name.lower() in ("inf", "infinity") and name not in declared):
            tokens.append((NUMBER, float(number) if number else math.inf))
        else:
            tokens.append((NAME, name) if name else (_SPELLINGS.get(sign, sign), sign))
    return tokens
