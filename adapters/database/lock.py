"""The lock by which the writers of a SQLite file take turns, across processes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from time import monotonic

POLL_SECONDS = 0.002
WRITE_LOCK, JOB_LOCK = ".lock", ".job.lock"  # How their files' names end.


@contextmanager
def file_lock(database: Path, deadline: float, suffix: str = WRITE_LOCK) -> Iterator[None]:
    """SQLite before 3.51.3 can lose a commit that races another connection's checkpoint.

    Checkpoints run inside commits, so a lock held until the commit returns rules that out.
    """
    from filelock import lock_descriptor, unlock_descriptor

    mode = database.stat().st_mode & 0o666 if database.exists() else 0o644
    descriptor, left = os.open(f"{database}{suffix}", os.O_RDONLY | os.O_CREAT, mode), deadline - monotonic()
    try:
        while not lock_descriptor(descriptor, blocking=False):
            # The polls are counted too, since a caller's tests may have frozen the clock.
            if (left := min(left - POLL_SECONDS, deadline - monotonic())) < 0:
                raise TimeoutError
            Event().wait(POLL_SECONDS)
        try:
            yield
        finally:
            unlock_descriptor(descriptor)
    finally:
        os.close(descriptor)


def let_others_in() -> None:
    """Between two turns of a long write, wait long enough for another writer to take the lock."""
    Event().wait(2.5 * POLL_SECONDS)
