"""Another solver's samples, as bits or spins."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import dimod
import numpy as np

from qubo_place.core.errors import InputError
from qubo_place.formats.text import Lines, read_json

_MOST_CELLS = 2 * 10**9
_SEPARATORS = str.maketrans(dict.fromkeys(',;[]()"', " "))


def as_rows(samples: Any, size: int) -> np.ndarray:
    """Return bits as ``[sample, variable]``, for the variables from 0 to ``size - 1``."""
    source, counts = "The samples", None
    if isinstance(samples, str | os.PathLike):
        source, samples = f"The samples in {samples}", _read(Path(samples), size)
    try:
        if isinstance(samples, Mapping) and samples.get("type") == "SampleSet":
            samples = dimod.SampleSet.from_serializable(samples)
        if isinstance(samples, dimod.SampleSet):
            counts = samples.record.num_occurrences
        rows, labels = dimod.as_samples(samples, dtype=np.float64)
    except Exception as error:  # dimod lets through whatever NumPy raises on damaged data
        raise InputError(f"{source} are not rows of numbers of one length: {error}.") from None
    column = {str(label): at for at, label in enumerate(labels)}
    if not len(rows) or len(labels) != size or any(str(variable) not in column for variable in range(size)):
        raise InputError(
            f"{source} must have the exported variables 0 to {size - 1}, got {len(rows)} rows of "
            f"{len(labels)} others."
        )
    if not any(((rows == 1) | (rows == clear)).all() for clear in (0, -1)):
        raise InputError(f"{source} must hold only 0 and 1, or only -1 and 1.")
    bits = (rows[:, [column[str(variable)] for variable in range(size)]] == 1).astype(np.int8)
    if counts is not None and not ((counts >= 1).all() and counts.sum(dtype=float) * size <= _MOST_CELLS):
        raise InputError(f"{source} have numbers of occurrences below 1, or too many to list.")
    return bits if counts is None else np.repeat(bits, counts.astype(int), axis=0)


def _read(path: Path, size: int) -> Any:
    if path.suffix.lower() == ".json":
        return read_json(path)
    if path.suffix.lower() == ".npy":
        try:  # mapping it checks the header against the file's length, before any memory is taken
            return np.array(np.load(path, mmap_mode="r", allow_pickle=False))
        except (ValueError, EOFError, OverflowError) as error:
            raise InputError(f"{path} is not a whole NumPy array of numbers: {error}") from None
    lines = Lines(path, skip=("#",))
    header = re.split(r"\s*[,;\t]\s*|\s+", lines.texts[0].replace('"', "")) if lines.texts else []
    names = list(map(str, range(size)))
    # pandas writes a sample set with the variables as headings, beside energy and num_occurrences.
    headed = set(names) <= set(header) and (size > 2 or len(header) > size)
    place = {name: at for at, name in enumerate(header)}
    rows = []
    for at in range(headed, len(lines.texts)):
        words = lines.texts[at].translate(_SEPARATORS).split()
        words = list(words[0]) if len(words) == 1 and size > 1 else words
        try:
            if len(words) != (len(header) if headed else size):
                raise ValueError
            rows.append(np.array([words[place[name]] for name in names] if headed else words, np.float64))
        except ValueError:
            raise lines.error(at, f"{size} bits or spins") from None
    return np.array(rows).reshape(-1, size)
