"""A Redis stream, as one member of a consumer group sees it."""

import os
import socket
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from secrets import token_hex
from typing import Any, NamedTuple

from rating_ledger.domain.errors import BadInput, LedgerError

try:
    import redis
except ImportError:
    raise BadInput('A Redis stream needs its driver: install the "redis" extra of rating-ledger.') from None

TAKEOVER_SECONDS: float = 15  # For which an entry may go unacknowledged before another consumer takes it.
_BLOCK_MS = 500
_SILENT_SECONDS = 10
# These will not pass by themselves. Any other refusal, such as from a full or a loading server, may.
_LASTING = ("WRONGTYPE", "unknown command", "DB index", "no permissions", "NOPERM")


class Outage(LedgerError):
    """Redis cannot be used for now."""


class Entry(NamedTuple):
    id: bytes
    fields: Mapping[bytes, bytes]


class Stream:
    def __init__(self, url: str, name: str, group: str, rejects: str) -> None:
        if rejects == name:
            raise BadInput("--rejects: name another stream than the one that is consumed.")
        try:
            self._redis: Any = redis.from_url(
                url, protocol=2, socket_timeout=_SILENT_SECONDS, socket_connect_timeout=_SILENT_SECONDS
            )
        except ValueError:  # Its message may quote a password.
            raise BadInput("That is not a Redis URL. Write it like redis://user:password@host:6379/0.") from None
        self.name, self._group, self._rejects = name, group, rejects
        self._consumer = f"{socket.gethostname()}-{os.getpid()}-{token_hex(2)}"
        self._is_in_step, self._claim_from = False, b"0-0"

    def take(self, most: int) -> list[Entry]:
        """First any of its own that an outage left unacknowledged, then a dead consumer's, and then new ones."""
        with self._talking():
            if not self._is_in_step:
                self._join()
                if own := self._read("0", most):
                    return own
                self._is_in_step = True
            self._claim_from, claimed, *gone = self._redis.xautoclaim(
                self.name, self._group, self._consumer, int(TAKEOVER_SECONDS * 1000), self._claim_from, most
            )
            trimmed = [Entry(entry_id, {}) for ids in gone for entry_id in ids]
            return [Entry(*each) for each in claimed if each[0]] + trimmed or self._read(">", most)

    def acknowledge(self, entries: Sequence[Entry], causes: Mapping[bytes, str]) -> None:
        """The refused ones are copied first, so that a crash in between can repeat one but never lose it."""
        with self._talking():
            copying = self._redis.pipeline(transaction=False)
            for entry in (entry for entry in entries if entry.id in causes):
                copying.xadd(self._rejects, {**entry.fields, b"entry": entry.id, b"cause": causes[entry.id]})
            copying.execute()
            self._redis.xack(self.name, self._group, *(entry.id for entry in entries))

    def is_drained(self) -> bool:
        """Whether no consumer has anything unacknowledged."""
        with self._talking():
            return not self._redis.xpending(self.name, self._group)["pending"]

    def leave(self) -> None:
        """Redis would drop whatever a consumer still holds, so one that holds any stays in the group."""
        with self._talking():
            if not self._redis.xpending_range(self.name, self._group, "-", "+", 1, self._consumer):
                self._redis.xgroup_delconsumer(self.name, self._group, self._consumer)

    def _join(self) -> None:
        try:
            self._redis.xgroup_create(self.name, self._group, "0", mkstream=True)
        except redis.ResponseError as error:
            if "BUSYGROUP" not in str(error):
                raise

    def _read(self, start: str, most: int) -> list[Entry]:
        streams = self._redis.xreadgroup(self._group, self._consumer, {self.name: start}, most, _BLOCK_MS)
        return [Entry(*each) for _, entries in streams for each in entries]

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except redis.RedisError as error:
            self._is_in_step = False
            cause = f"Redis: {str(error).rpartition('caused error: ')[2].rstrip('.')}."
            if isinstance(error, redis.AuthenticationError) or any(sign in cause for sign in _LASTING):
                raise BadInput(f"{cause} Check the URL, --stream and --rejects.") from None
            raise Outage(cause) from None
