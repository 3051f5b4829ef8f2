"""Writing a file that holds a ledger's data."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex

from rating_ledger.domain.errors import BadInput

_OWNER, _GROUP, _OTHERS = 0o600, 0o060, 0o006


@contextmanager
def new_file(path: Path, as_private_as: Path | None) -> Iterator[Path]:
    """An empty file to fill. It takes the place of `path` once it is whole and flushed, but never of a database.

    It is no more readable than the file `as_private_as`, nor than what it replaces; with None, it is its owner's alone.
    """
    try:
        if path.exists() and not path.is_file():  # Such as a pipe, or /dev/null.
            yield path
            return
        if is_database(path):
            raise BadInput(f"{path} is a database, and writing there would destroy it. Choose another name.")
        partial = path.with_name(f"{path.name}.{token_hex(4)}.partial")
        try:
            create_private(partial, as_private_as)
            if path.exists():
                partial.chmod(partial.stat().st_mode & (path.stat().st_mode | _OWNER))
            yield partial
            _flush(partial)
            partial.replace(path)
            with suppress(OSError):  # Not every system can flush a folder.
                _flush(path.parent)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror}.") from None


def is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(15) == b"SQLite format 3"


def create_private(path: Path, as_private_as: Path | None) -> None:
    mode = _OWNER
    if as_private_as:
        model = as_private_as.stat()
        mode |= model.st_mode & (_GROUP | _OTHERS)
        for folder in as_private_as.resolve().parents:
            closed = ~folder.stat().st_mode
            mode &= ~(_GROUP if closed & 0o010 else 0) & ~(_OTHERS if closed & 0o001 else 0)
        # The new file may belong to another group, whose members then count as others.
        folder_status = path.parent.stat()
        group = folder_status.st_gid if folder_status.st_mode & 0o2000 or os.name != "posix" else os.getegid()
        if group != model.st_gid:
            mode &= ~_GROUP | (mode & _OTHERS) << 3
    path.touch(mode, exist_ok=False)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_WRONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
