"""What a listed model's labels call its rows."""

import os
import re
from collections.abc import Collection, Hashable

# dimod draws a random label for a row that has none; LP files number their rows c1 or R1.
_NO_NAME = re.compile(r"c[0-9a-f]{6,}|[0-9a-f-]{32,36}|[cCrR]?_?\d*")
_INDICES = re.compile(r"(?<=\D)\d.*|[\[({].*")
_PYOMO_PREFIX = re.compile(r"^[cr]_[elu]_")
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
# Two labels with a word in common, such as max_weight and max_volume, are no series.
_LEAST_ALIKE = 3
_MOST_LISTED = 4


def stem_of(label: Hashable) -> str:
    """Return a label without its indices: ``cover`` for ``cover_3_7``, ``cover[3]`` or ``("cover", 3)``."""
    if isinstance(label, tuple):
        label = next((part for part in label if isinstance(part, str)), "")
    if not isinstance(label, str) or _NO_NAME.fullmatch(label):
        return ""
    return _INDICES.sub("", label).rstrip("_-.,: #")


def shared_stem(stems: Collection[str]) -> str:
    """Name rows by their distinct stems: what those begin or end with, or all of a few, or else nothing."""
    if len(stems) == 1:
        return next(iter(stems))
    words = [_words(stem) for stem in stems if stem]
    if len(words) >= _LEAST_ALIKE:
        beginning = os.path.commonprefix(words)  # noqa: RUF071 (of lists)
        ending = os.path.commonprefix([own[::-1] for own in words])[::-1]  # noqa: RUF071
        if beginning or ending:
            return "_".join(beginning or ending)
    return "_and_".join(sorted(filter(None, stems))) if len(words) <= _MOST_LISTED else ""


def _words(stem: str) -> list[str]:
    return list(filter(None, _WORD_BREAK.split(_PYOMO_PREFIX.sub("", stem)))) or [stem]
