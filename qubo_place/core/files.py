"""Writing a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from qubo_place.core.errors import InputError

PathLike = str | os.PathLike[str]


def check_output(path: PathLike, suffixes: Sequence[str], others: Iterable[Path] = ()) -> None:
    """Refuse, before any work, a path that cannot be written or that one of ``others`` uses."""
    path = Path(path)
    if path.suffix.lower() not in suffixes:
        raise InputError(f"Cannot write {path}: its name must end in {' or '.join(suffixes)}.")
    target = path.resolve()
    if any(
        target == other.resolve() or (target.exists() and other.exists() and target.samefile(other))
        for other in others
    ):
        raise InputError(f"Cannot write {path}: this command also reads or writes it. Choose another name.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if not os.access(target.parent, os.W_OK) or (
        target.exists() and not (target.is_file() and os.access(target, os.W_OK))
    ):
        raise InputError(f"Cannot write {path}: it is not a writable file.")


def write_whole(path: PathLike, content: bytes) -> None:
    """Replace a file in one step, so that a failure leaves what was there."""
    target = Path(path).resolve()
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)
