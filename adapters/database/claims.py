"""Making sure that the files which this process has open are the ones at the ledger's path.

SQLite marks a database as in use with POSIX locks, and a process loses those when it closes any descriptor of the
file, as `shutil.copy` does. The next program to finish then deletes the -wal file from under it. So on Linux the same
bytes are also held with open file description locks, which are not lost that way. If the files are deleted or replaced
all the same, every transaction is refused.
"""

import os
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from threading import RLock
from time import monotonic
from typing import Any

from sqlalchemy import Engine, event

from rating_ledger.adapters.database.lock import JOB_LOCK, WRITE_LOCK, file_lock
from rating_ledger.domain.errors import StoreError

Identity = tuple[int, int]
# By suffix, the start and length of the bytes that SQLite locks for as long as a connection is open.
_BYTES_IN_USE = {"": (0x40000002, 510), "-shm": (128, 1)}
_RESCUE_SECONDS = 1


class _Hold:
    """This process's hold on one database. SQLite shares locks and memory between connections, so handles share it."""

    def __init__(self, path: Path) -> None:
        self.path, self.process = str(path), os.getpid()
        self.claims: set[Claim] = set()
        self.files: dict[str, Identity | None] = {}  # By suffix, while they are held.
        self._descriptors: dict[Identity | None, int] = {}

    def take(self) -> None:
        found = {suffix: _identity(self.path + suffix) for suffix in ("", "-wal", "-shm")}
        # Without side files it is not in WAL mode yet, and changing to that needs the file to itself.
        if not self.files and None not in found.values():
            self.files = found
            self._lock(is_wanted=True)
            _keep_side_files_private(self.path)

    def let_go(self) -> None:
        self._lock(is_wanted=False)
        self.files = {}

    def lost(self) -> list[str]:
        return [suffix for suffix, identity in self.files.items() if _identity(self.path + suffix) != identity]

    def tidy(self) -> bool:
        """Close the descriptors that can be, and say whether that is all of them.

        While the -shm file lasts, the program may have a connection of its own, whose locks would go with them.
        """
        is_ours = self.process == os.getpid()
        in_use = {_identity(self.path), shared} if is_ours and (shared := _identity(f"{self.path}-shm")) else set()
        for identity in self._descriptors.keys() - in_use:
            os.close(self._descriptors.pop(identity))
        return not self._descriptors

    def _lock(self, is_wanted: bool) -> None:
        if sys.platform == "linux" and self.files:
            import fcntl

            kind = fcntl.F_RDLCK if is_wanted else fcntl.F_UNLCK
            for suffix, (start, length) in _BYTES_IN_USE.items():
                if (identity := self.files[suffix]) not in self._descriptors:
                    self._descriptors[identity] = os.open(self.path + suffix, os.O_RDONLY)
                request = struct.pack("hhqqi4x", kind, os.SEEK_SET, start, length, 0)
                fcntl.fcntl(self._descriptors[identity], fcntl.F_OFD_SETLKW, request)


_holds: dict[Identity | None, _Hold] = {}
_changing = RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_changing._at_fork_reinit)  # type: ignore[attr-defined]


class Claim:
    """One handle's share in the hold on its file. It lasts for as long as the engine has connections."""

    def __init__(self, path: Path, name: str, engine: Engine, set_up: Callable[[Any], None]) -> None:
        self._path, self._name, self._engine = path, name, engine
        self._hold: _Hold | None = None
        event.listen(engine, "connect", lambda connection, _: self._connect(connection, set_up))

    @contextmanager
    def checked(self) -> Iterator[None]:
        """A transaction in here succeeds only if the files at the path hold what it read and wrote."""
        self._check()
        try:
            yield
        finally:
            if self._hold and not self._hold.files:
                with _changing:
                    self._hold.take()
        self._check()

    def release(self) -> None:
        """Close the engine's connections. The last of all folds the -wal file in and deletes it, if it is let."""
        with _changing:
            hold = self._hold
            if hold and hold.process != os.getpid():
                return  # They are the parent's.
            if hold and hold.lost():
                self._rescue(hold)
                self._engine.dispose()  # Still locked: a -wal file that is there now is someone else's.
            if hold:
                hold.claims.remove(self)
                if not hold.claims:
                    hold.let_go()
            self._engine.dispose()
            self._hold = None
            _tidy()

    def _connect(self, connection: Any, set_up: Callable[[Any], None]) -> None:
        """Setting up takes SQLite's locks, and no descriptor may be closed between that and taking ours."""
        with _changing:
            _tidy()
            hold = self._hold = self._hold or _holds.setdefault(_identity(str(self._path)), _Hold(self._path))
            hold.claims.add(self)
            set_up(connection)
            hold.take()

    def _check(self) -> None:
        if self._hold:
            return self._check_hold(self._hold)
        with _changing:  # Another handle's hold could be let go while it is being looked at.
            return self._check_hold(_holds.get(_identity(str(self._path))))

    def _check_hold(self, hold: _Hold | None) -> None:
        if not hold or not hold.claims:
            return
        if hold.process != os.getpid():
            raise StoreError(
                f"{self._name} was in use at the moment that this process was forked, so it is not safe to use here. "
                "Fork with os.fork, and not from inside a call to the ledger."
            )
        if lost := hold.lost():
            self._rescue(hold)
            raise StoreError(
                f"{self._name}{lost[0]} was deleted, moved or replaced while the ledger was open. "
                "Put it back, or close the ledger and open it again."
            )

    def _rescue(self, hold: _Hold) -> None:
        """Commits in a deleted -wal file can still be folded in, unless someone has since written to a new one."""
        if self._hold and "" not in hold.lost():
            with suppress(Exception), file_lock(self._path, monotonic() + _RESCUE_SECONDS):
                wal = Path(f"{self._path}-wal")
                if not (wal.exists() and wal.stat().st_size):
                    with closing(self._engine.raw_connection()) as connection:
                        connection.cursor().execute("PRAGMA wal_checkpoint")


def _identity(path: str) -> Identity | None:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _tidy() -> None:
    for identity, hold in list(_holds.items()):
        if not hold.claims and hold.tidy():
            del _holds[identity]


def _keep_side_files_private(path: str) -> None:
    """They are made as private as the database, which may have been made more so since."""
    allowed = Path(path).stat().st_mode | 0o700
    for side_file in (Path(path + suffix) for suffix in ("-wal", "-shm", WRITE_LOCK, JOB_LOCK)):
        with suppress(OSError):  # It may be absent, or another user's.
            if (mode := side_file.stat().st_mode) & ~allowed:
                side_file.chmod(mode & allowed)
