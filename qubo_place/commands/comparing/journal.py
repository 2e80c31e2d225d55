"""Finished runs on disk: a line of settings, then a line of JSON for each run."""

import json
import os
from pathlib import Path
from typing import Any

from qubo_place.commands.comparing.figures import Record
from qubo_place.core.errors import InputError
from qubo_place.formats.output import write_json
from qubo_place.formats.stored import RUNS

_KIND = "qubo-place runs"


class Journal:
    """Opens a file of runs, or starts one. Runs are only ever appended."""

    def __init__(self, path: Path, settings: dict[str, Any], fields: set[str]) -> None:
        self.path, self.records = path, list[Record]()
        header = json.loads(json.dumps({"kind": _KIND, "format_version": RUNS.version, "settings": settings}))
        if not path.exists() or not path.stat().st_size:
            write_json(path, header)
        first, *lines = path.read_bytes().split(b"\n")
        self._check(_parsed(first), header["settings"])
        # A line that a crash cut short is passed over, and its run is made again.
        self.records = [record for record in map(_parsed, lines) if fields <= record.keys()]

    def _check(self, found: dict[str, Any], settings: dict[str, Any]) -> None:
        if found.get("kind") != _KIND or not isinstance(found.get("settings"), dict):
            raise InputError(f"{self.path} exists, and is not a file of runs. Choose another name.")
        RUNS.check(found, self.path)
        if changed := [
            name for name in settings | found["settings"] if settings.get(name) != found["settings"].get(name)
        ]:
            raise InputError(
                f"The runs in {self.path} were made with other {' and '.join(changed)}, and cannot be mixed "
                "with these. Name another file of runs."
            )

    def add(self, record: Record) -> None:
        try:
            with self.path.open("a+b") as file:
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b"\n":  # a crash tore the last line
                    file.write(b"\n")
                file.write(json.dumps(record, allow_nan=False).encode() + b"\n")
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise OSError(error.errno, error.strerror, os.fspath(self.path)) from None


def _parsed(line: bytes) -> dict[str, Any]:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
