"""From events to the rows of each kit's tape that they add and end."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from rating_ledger.domain.admission import MatchStatus, Past, subject_of
from rating_ledger.domain.calendar import Moment
from rating_ledger.domain.events import (
    Event,
    EventRetracted,
    MatchCorrected,
    MatchFinished,
    MatchRuling,
    RatingAdjusted,
    RatingImported,
)
from rating_ledger.domain.timeline import END_OF_TIME
from rating_ledger.domain.values import to_us
from rating_ledger.projections.tape.rows import Row, match_row, own_row, tape_of
from rating_ledger.projections.tape.tape import EMPTY, Tape


class End(NamedTuple):
    """The row at `moment` stops being true at `position`."""

    moment: Moment
    position: int


class Edits(NamedTuple):
    """What some events do to one kit's tape, in log order. The players of `added` are ids."""

    added: Tape = EMPTY
    ends: Sequence[End] = ()

    def earliest(self) -> Moment:
        added = map(Moment, self.added.rows.at_us.tolist(), self.added.rows.origin.tolist())
        return min([*added, *(end.moment for end in self.ends)], default=END_OF_TIME)


class Editor:
    """Gathers the edits of all kits."""

    def __init__(self) -> None:
        self._rows: defaultdict[str, list[tuple[Row, int, int]]] = defaultdict(list)  # With origin and known_from.
        self._ends: defaultdict[str, list[End]] = defaultdict(list)
        self._bulk_tapes: list[Tape] = []
        self._bulk_kits: list[str] = []

    def add_event(self, event: Event, position: int, past: Past) -> None:
        """`past` already includes it."""
        if isinstance(event, MatchFinished):
            self._rows[event.kit].append((match_row(event), position, position))
        elif isinstance(event, RatingImported | RatingAdjusted):
            self._rows[event.kit].append((own_row(event), position, position))
        elif isinstance(event, EventRetracted):
            target = past.at(event.target_position)
            if target and isinstance(target.event, RatingImported | RatingAdjusted):
                self._ends[target.event.kit].append(End(Moment(to_us(target.event.at), target.position), position))
        elif isinstance(event, MatchCorrected | MatchRuling):
            records = past.about(subject_of(event))
            old, new = MatchStatus.of(records[:-1]), MatchStatus.of(records)
            if old.facts is not new.facts or bool(old.voids) != bool(new.voids):
                self._ends[old.facts.kit].append(End(Moment(to_us(old.facts.at), old.origin), position))
                self._rows[new.facts.kit].append((match_row(new.facts, bool(new.voids)), new.origin, position))

    def add_matches(self, kits: Sequence[str], tape: Tape, first: int) -> None:
        """New matches in bulk, at the positions from `first` on."""
        positions = np.arange(first, first + tape.size, dtype=np.int32)
        self._bulk_tapes.append(tape._replace(rows=tape.rows._replace(origin=positions, known_from=positions)))
        self._bulk_kits += kits

    def by_kit(self) -> dict[str, Edits]:
        added = {kit: tape_of(*zip(*rows, strict=True)) for kit, rows in self._rows.items()}
        if self._bulk_kits:
            numbers, bulk = defaultdict[str, int](count().__next__), Tape.joined(self._bulk_tapes)
            kits = np.fromiter(map(numbers.__getitem__, self._bulk_kits), np.uint32)
            by_kit = bulk.take(kits.argsort(kind="stable"))
            ends = np.bincount(kits).cumsum().tolist()
            for kit, start, stop in zip(numbers, [0, *ends], ends, strict=False):
                both = Tape.joined([by_kit.part(start, stop), added.get(kit, EMPTY)])
                added[kit] = both.take(both.rows.known_from.argsort(kind="stable")) if kit in added else both
        return {kit: Edits(added.get(kit, EMPTY), self._ends.get(kit, ())) for kit in sorted({*added, *self._ends})}
