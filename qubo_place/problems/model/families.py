"""Which of a listed model's rows belong together, as far as their labels tell."""

import os
import re
from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import Any

# dimod draws a random label for a row that has none; LP files number their rows c1 or R1.
_NO_NAME = re.compile(r"c[0-9a-f]{6,}|[0-9a-f-]{32,36}|[cCrR]?_?\d*")
_INDICES = re.compile(r"(?<=\D)\d.*|[\[({].*")
_PYOMO_PREFIX = re.compile(r"^[cr]_[elu]_")
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
# Two labels with a word in common, such as max_weight and max_volume, are no series.
_LEAST_ALIKE = 3
# So many rows of one shape, each under a name of its own, are named after what they are about.
_LEAST_UNRELATED = 9

#: A stem, and whatever else the rows of one family must share.
Group = tuple[str, Any, Any]


def stem_of(label: Hashable) -> str:
    """Return a label without its indices: ``cover`` for ``cover_3_7``, ``cover[3]`` or ``("cover", 3)``."""
    if isinstance(label, tuple):
        label = next((part for part in label if isinstance(part, str)), "")
    if not isinstance(label, str) or _NO_NAME.fullmatch(label):
        return ""
    return _INDICES.sub("", label).rstrip("_-.,: #")


def merged_stems(sizes: Mapping[Group, int]) -> dict[Group, str]:
    """Return a shared stem for groups whose labels have words for indices, as ``cover_Bern`` has."""
    merged: dict[Group, str] = {}
    for end in (0, -1):
        series = defaultdict(list)
        for group in (group for group in sizes if group[0] and group not in merged):
            series[_words(group[0])[end], *group[1:]].append(group)
        for (word, *_), groups in series.items():
            if len(groups) >= _LEAST_ALIKE:
                shared = os.path.commonprefix([_words(stem) for stem, *_ in groups])  # noqa: RUF071 (of lists)
                merged |= dict.fromkeys(groups, "_".join(shared) if end == 0 else word)
    alone = defaultdict(list)
    for group, size in sizes.items():
        if size == 1 and group[0] and group not in merged:
            alone[group[1:]].append(group)
    for groups in alone.values():
        if len(groups) >= _LEAST_UNRELATED:
            merged |= dict.fromkeys(groups, "")
    return {group: stem for group, stem in merged.items() if stem != group[0]}


def _words(stem: str) -> list[str]:
    return list(filter(None, _WORD_BREAK.split(_PYOMO_PREFIX.sub("", stem)))) or [stem]
