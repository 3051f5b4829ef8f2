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
from rating_ledger.projections.records import Column
from rating_ledger.projections.tape.rows import Row, match_row, own_row, tape_of
from rating_ledger.projections.tape.tape import EMPTY, Tape


class End(NamedTuple):
    """The row at a moment stops being true at a position. As an array, its fields are the columns."""

    at_us: int
    origin: int
    position: int


class Edits(NamedTuple):
    """What some events do to one kit's tape, in log order. The players of `added` are ids."""

    added: Tape = EMPTY
    ends: Column = np.empty((0, 3), np.int64)

    def earliest(self) -> Moment:
        added = map(Moment, self.added.rows.at_us.tolist(), self.added.rows.origin.tolist())
        ended = (Moment(at_us, origin) for at_us, origin, _ in self.ends.tolist())
        return min([*added, *ended], default=END_OF_TIME)

    def plus(self, others: "Edits") -> "Edits":
        both = Tape.joined([self.added, others.added])
        if self.added.size and others.added.size:
            both = both.take(both.rows.known_from.argsort(kind="stable"))
        return Edits(both, np.concatenate([self.ends, others.ends]))

    def shifted(self, by: int) -> "Edits":
        """For rulings on earlier matches, once they are to be stored so many positions later."""
        rows = self.added.rows._replace(known_from=self.added.rows.known_from + by)
        return Edits(self.added._replace(rows=rows), self.ends + np.array(End(0, 0, by)))


class Editor:
    """Gathers the edits of all kits."""

    def __init__(self) -> None:
        self._rows: defaultdict[str, list[tuple[Row, int, int]]] = defaultdict(list)  # With origin and known_from.
        self._ends: defaultdict[str, list[End]] = defaultdict(list)
        self._bulk_tapes: list[Tape] = []
        self._bulk_kits: list[str] = []
        self._ids: dict[str, str] = {}  # One copy of each, in place of one for each match.
        self._edits: dict[str, Edits] = {}  # What has been made into arrays already.

    def add_event(self, event: Event, position: int, past: Past) -> None:
        """`past` already includes it, and perhaps later events too."""
        if isinstance(event, MatchFinished):
            self._rows[event.kit].append((match_row(event), position, position))
        elif isinstance(event, RatingImported | RatingAdjusted):
            self._rows[event.kit].append((own_row(event), position, position))
        elif isinstance(event, EventRetracted):
            target = past.at(event.target_position)
            if target and isinstance(target.event, RatingImported | RatingAdjusted):
                self._ends[target.event.kit].append(End(to_us(target.event.at), target.position, position))
        elif isinstance(event, MatchCorrected | MatchRuling):
            records = [record for record in past.about(subject_of(event)) if record.position <= position]
            old, new = MatchStatus.of(records[:-1]), MatchStatus.of(records)
            if old.facts is not new.facts or bool(old.voids) != bool(new.voids):
                self._ends[old.facts.kit].append(End(to_us(old.facts.at), old.origin, position))
                self._rows[new.facts.kit].append((match_row(new.facts, bool(new.voids)), new.origin, position))

    def add_matches(self, kits: Sequence[str], tape: Tape, positions: Column) -> None:
        """New matches in bulk."""
        positions = positions.astype(np.int32)
        ids = tape.participants.player.tolist()
        tape = tape.with_players(np.array(list(map(self._ids.setdefault, ids, ids)), object))
        self._bulk_tapes.append(tape._replace(rows=tape.rows._replace(origin=positions, known_from=positions)))
        self._bulk_kits += map(self._ids.setdefault, kits, kits)

    def by_kit(self) -> dict[str, Edits]:
        for kit in {*self._rows, *self._ends}:
            rows, ends = self._rows.pop(kit, ()), np.array(self._ends.pop(kit, ()), np.int64).reshape(-1, 3)
            self._keep(kit, Edits(tape_of(*zip(*rows, strict=True)) if rows else EMPTY, ends))
        if self._bulk_kits:
            numbers, bulk = defaultdict[str, int](count().__next__), Tape.joined(self._bulk_tapes)
            kits = np.fromiter(map(numbers.__getitem__, self._bulk_kits), np.uint32)
            by_kit = bulk.take(kits.argsort(kind="stable"))
            stops = np.bincount(kits).cumsum().tolist()
            for kit, start, stop in zip(numbers, [0, *stops], stops, strict=False):
                self._keep(kit, Edits(by_kit.part(start, stop)))
            self._bulk_tapes, self._bulk_kits = [], []
        return dict(sorted(self._edits.items()))

    def shifted(self, by: int) -> "Editor":
        editor = Editor()
        editor._edits = {kit: edits.shifted(by) for kit, edits in self.by_kit().items()}
        return editor

    def _keep(self, kit: str, edits: Edits) -> None:
        self._edits[kit] = self._edits[kit].plus(edits) if kit in self._edits else edits
