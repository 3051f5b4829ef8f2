"""Where a replay begins: at the start of the kit, or at a snapshot partway, with only the players who come after."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

from rating_ledger.domain.calendar import DAWN, Moment
from rating_ledger.domain.timeline import END_OF_TIME, Timeline
from rating_ledger.projections.tape.chunks import Chunk, KitTape, rows_in, snapshot_before
from rating_ledger.projections.tape.merging import WholeKit
from rating_ledger.projections.tape.snapshots import Snapshot

_WIDENING = 16  # How many times more rows each window has than the last.


@dataclass(frozen=True)
class Window:
    kit: str
    chunks: Sequence[Chunk]
    slots: int  # In the whole kit.
    start: Moment = DAWN
    snapshot: Snapshot | None = None  # With None, everyone is there, and has not begun.
    has_every_rival: bool = True  # Only the title rule looks beyond a match's own players.
    whole_kit: WholeKit = WholeKit()  # noqa: RUF009

    @classmethod
    def whole(cls, tape: KitTape) -> "Window":
        return cls(tape.kit, tape.chunks, tape.roster.size, whole_kit=WholeKit.of(tape))

    def players(self) -> list[int]:
        return self.snapshot.slots.tolist() if self.snapshot else list(range(self.slots))

    def with_players(self, others: Snapshot) -> "Window":
        """For those who are in it already, its own snapshot holds."""
        return replace(self, snapshot=Snapshot.earliest([self.snapshot, others])) if self.snapshot else self


class Result(Protocol):
    @property
    def found_no_rival(self) -> bool: ...


R = TypeVar("R", bound=Result)


def in_narrowest(windows: Iterable[Window], job: Callable[[Window], R]) -> R:
    """Run `job` on ever wider windows, until it has not missed a title rival for want of looking."""
    for window in windows:
        result = job(window)
        if window.has_every_rival or not result.found_no_rival:
            break
    return result


def is_worth_a_snapshot(later_rows: int, all_rows: int) -> bool:
    """Beginning partway costs about twice as much for each row as a plain replay does."""
    return 2 * later_rows < all_rows


def windows_onto(
    whole: Window,
    timeline: Timeline,
    stored: Timeline | None,
    since: Moment = END_OF_TIME,
) -> Iterator[Window]:
    """For a replay of `timeline` that has to include the rows from `since` on.

    The snapshots are those of the timeline `stored`, if they are of any. One is of no use if anything before it has
    changed since the position asked about.
    """
    chunks = whole.chunks
    first = next((i for i, c in enumerate(chunks) if c.changed > timeline.known_at or c.last >= since), len(chunks))
    all_rows, last_rows = rows_in(chunks), 0
    for index in range(min(first, len(chunks) - 1), 0, -1):
        later = chunks[index:]
        start, end, rows = later[0].first, later[-1].first, rows_in(later)
        if not (stored and stored.agrees_with(timeline, end)) or stored.has_boundary_between(start, end):
            break
        if not is_worth_a_snapshot(rows, all_rows):
            break
        # Merged balances of one instant bear on each other, whichever chunks they are in.
        splits_an_instant = timeline.calendar.accounts.merged and chunks[index - 1].last.at_us == start.at_us
        if not splits_an_instant and rows > _WIDENING * last_rows:
            last_rows = rows
            yield replace(whole, chunks=later, start=start, snapshot=snapshot_before(later), has_every_rival=False)
    yield whole
