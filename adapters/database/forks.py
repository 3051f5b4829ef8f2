"""No connection may cross `fork`, so a fork waits for running transactions and then closes every connection.

A child would share a PostgreSQL socket with its parent, and would believe that it held its parent's SQLite locks.
Both processes connect again when they next need to.
"""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition, get_ident
from typing import Protocol
from weakref import WeakSet

_MOST_SECONDS_TO_WAIT = 60


class Connected(Protocol):
    def close(self) -> None: ...


class _Gate:
    def __init__(self) -> None:
        self._databases: WeakSet[Connected] = WeakSet()
        self._reset()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(before=self._shut, after_in_parent=self._open, after_in_child=self._reset)

    @contextmanager
    def using(self, database: Connected) -> Iterator[None]:
        """Hold forks off. A thread that is already inside may come in again, or it could never leave."""
        use = get_ident(), database
        with self._changed:
            while self._forks and all(thread != use[0] for thread, _ in self._uses):
                self._changed.wait()
            self._databases.add(database)
            self._uses[use] += 1
        try:
            yield
        finally:
            with self._changed:
                self._uses -= Counter([use])
                self._changed.notify_all()

    def _shut(self) -> None:
        self._changed.acquire()
        self._forks += 1
        self._changed.wait_for(lambda: all(thread == get_ident() for thread, _ in self._uses), _MOST_SECONDS_TO_WAIT)
        for database in set(self._databases) - {database for _, database in self._uses}:
            database.close()

    def _open(self) -> None:
        self._forks -= 1
        self._changed.notify_all()
        self._changed.release()

    def _reset(self) -> None:
        self._changed, self._forks = Condition(), 0
        self._uses: Counter[tuple[int, Connected]] = Counter()


using = _Gate().using
