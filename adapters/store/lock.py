"""The lock by which the writers of a SQLite file take turns, across processes."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event

POLL_SECONDS = 0.002


@contextmanager
def file_lock(path: str, seconds: float) -> Iterator[None]:
    """SQLite before 3.51.3 can lose a commit that races another connection's checkpoint.

    Checkpoints run inside commits, so a lock held until the commit returns rules that out.
    """
    from filelock import lock_descriptor, unlock_descriptor

    with open(path, "ab", buffering=0) as file:  # noqa: PTH123
        while not lock_descriptor(file.fileno(), blocking=False):
            if (seconds := seconds - POLL_SECONDS) < 0:
                raise TimeoutError
            Event().wait(POLL_SECONDS)
        try:
            yield
        finally:
            unlock_descriptor(file.fileno())
