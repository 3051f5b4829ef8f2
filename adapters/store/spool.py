"""Snapshots on their way to the database. A large ladder's come to hundreds of megabytes, so the rest wait on disk."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from tempfile import TemporaryFile
from threading import Lock
from typing import IO
from weakref import finalize

from rating_ledger.domain.errors import StoreError


@contextmanager
def in_temporary_folder() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(f"The temporary folder: {error.strerror}. Free some space, or set TMPDIR.") from None


class Spool:
    """By chunk. The threads that replay the kits share one."""

    def __init__(self, bytes_in_memory: int) -> None:
        self._room, self._turn = bytes_in_memory, Lock()
        self._kept: dict[int, bytes | range] = {}  # The snapshot, or where it is in the file.

    @cached_property
    def _file(self) -> IO[bytes]:
        file = TemporaryFile()  # noqa: SIM115
        finalize(self, file.close)
        return file

    def put(self, chunk_id: int, data: bytes) -> None:
        with self._turn, in_temporary_folder():
            self._room -= len(data)
            if self._room >= 0:
                self._kept[chunk_id] = data
            else:
                start = self._file.seek(0, 2)
                self._kept[chunk_id] = range(start, start + self._file.write(data))
                self._file.flush()

    def items(self) -> Iterator[tuple[int, bytes]]:
        for chunk_id, kept in self._kept.items():
            if isinstance(kept, range):
                self._file.seek(kept.start)
                kept = self._file.read(len(kept))
            yield chunk_id, kept
