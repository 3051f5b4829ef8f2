"""The sizes of stored pieces and of batches. They affect speed, never results."""

from collections.abc import Sized
from typing import NamedTuple


class Sizes(NamedTuple):
    chunk_rows: int = 16_384
    page_rows: int = 32
    pages: int = 16  # Between this many pages and twice as many are kept for rewinding.
    rewind_rows: int = 2_000  # More new rows than this in one kit are cheaper to replay.
    roster_block: int = 512
    batch_events: int = 50_000  # The most that an import commits while it holds the lock.


BLOCK_EVENTS = 1_000  # What a worker parses at once. More would not fit in the processor's cache.
SEATS_AT_ONCE = 20_000  # The most standings that a job holds as objects, however large the ledger.


def slices_of(standings: Sized) -> list[slice]:
    return [slice(start, start + SEATS_AT_ONCE) for start in range(0, len(standings), SEATS_AT_ONCE)]
