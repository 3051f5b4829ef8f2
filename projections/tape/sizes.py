"""The sizes of stored pieces and of batches. They affect speed, never results."""

from collections.abc import Sized
from typing import NamedTuple


class Sizes(NamedTuple):
    chunk_rows: int = 16_384
    newest_chunk_rows: int = 32
    writes_between_merges: int = 16  # On average. Each write adds a chunk of its own.
    few_edits: int = 2_000  # With more than this in one kit, looking up their players is slower than a whole replay.
    roster_block: int = 512
    batch_events: int = 50_000  # The most that an import commits while it holds the lock.
    run_events: int = 1_000_000  # What a rebuild sorts in memory, so that it fills the subject index in order.
    # A ruling that replays more rows than this, or changes more standings, runs beside the live data.
    long_job_rows: int = 4_000_000
    long_job_standings: int = 25_000
    rows_in_a_turn: int = 10_000  # What a long job writes before it lets others in.
    snapshot_bytes: int = 64 << 20  # What a job holds in memory until it stores them.

    def chunk_rows_before(self, later_rows: int) -> int:
        """Chunks grow with their age, so a late result replays about as many rows as it is late by."""
        return min(max(later_rows, self.newest_chunk_rows), self.chunk_rows)


BLOCK_EVENTS = 1_000  # What a worker parses at once. More would not fit in the processor's cache.
STANDINGS_AT_ONCE = 20_000  # The most that a job holds as objects, however large the ledger.


def slices_of(items: Sized, size: int = STANDINGS_AT_ONCE) -> list[slice]:
    return [slice(start, start + size) for start in range(0, len(items), size)]
