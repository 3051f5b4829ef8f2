"""Which corrections changed a rating since a player was last shown it, and by how much when they were made.

A ruling of many events, such as a ban with its voids, is searched by halves for those that reached the player. So
events of one ruling that are about other players, and that cancel each other out, may go unnamed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from rating_ledger.domain.calendar import Calendar, Moment
from rating_ledger.domain.events import EventRetracted, PlayersMerged, Recorded, RulesChanged, SeasonEnded
from rating_ledger.domain.timeline import Timeline
from rating_ledger.projections.replay.engine import Engine
from rating_ledger.projections.replay.replay import Replayed, replay
from rating_ledger.projections.replay.windows import Window, in_narrowest, windows_onto
from rating_ledger.projections.tape.chunks import Chunk, KitTape, joined
from rating_ledger.projections.tape.tape import STILL_TRUE, Tape


class Ratings(NamedTuple):
    """One player's rating in a kit, as it was shown at any position. The tape's snapshots are those of `stored`."""

    engine: Engine
    tape: KitTape
    slot: int
    calendar: Calendar
    stored: Timeline | None

    def has_begun(self, position: int) -> bool:
        return bool(self._replay(Window.whole(self.tape), position).standings.begun[self.slot])

    def at(self, position: int) -> float:
        return self._rating(self._replay(Window.whole(self.tape), position))

    def change(self, before: int, after: int) -> float:
        """From one position to a later one. Only the chunks that can differ between the two are replayed."""
        old, new = Timeline.of(self.calendar, before), Timeline.of(self.calendar, after)
        if not old.agrees_with(new) or old.settled_us != new.settled_us:
            return self.at(after) - self.at(before)
        known = max((i + 1 for i, chunk in enumerate(self.tape.chunks) if chunk.known_from <= after), default=0)

        def compare(window: Window) -> _Change:
            if window.snapshot and self.slot not in window.snapshot.slots:
                return _Change(0.0, False)
            then, now = self._replay(window, before), self._replay(window, after)
            return _Change(self._rating(now) - self._rating(then), then.found_no_rival or now.found_no_rival)

        whole = replace(Window.whole(self.tape), chunks=self.tape.chunks[:known])
        return in_narrowest(windows_onto(whole, old, self.stored), compare).points

    def _replay(self, window: Window, position: int) -> Replayed:
        return replay(self.engine, window, Timeline.of(self.calendar, position))

    def _rating(self, replayed: Replayed) -> float:
        standings = replayed.standings
        index = standings.slots.searchsorted(self.slot)
        return float(standings.ratings[index]) if standings.begun[index] else standings.rules.start


class _Change(NamedTuple):
    points: float
    found_no_rival: bool


def corrections(tape: KitTape, player: str, calendar: Calendar, then: int, now: int) -> dict[int, bool]:
    """The positions after `then` that could have changed a rating, and whether each is about the player."""

    def amendments(among: Tape) -> list[int]:
        rows = among.rows
        positions = np.concatenate([rows.known_from[rows.known_from != rows.origin], rows.known_until])
        found: list[int] = positions[(positions > then) & (positions <= now)].tolist()
        return found

    changed = joined([chunk for chunk in tape.chunks if chunk.changed > then])
    calendar = calendar.known_at(now)
    ids, since = calendar.accounts.ids(player), calendar.after(then)
    rulings = [r.position for r in since if isinstance(r.event, EventRetracted | RulesChanged | PlayersMerged)]
    own = amendments(changed.take(np.flatnonzero(changed.involving(list(tape.roster.slots_of(ids).values())))))
    own += [r.position for r in since if isinstance(r.event, PlayersMerged) and r.event.player in ids]
    return dict.fromkeys([*amendments(changed), *rulings], False) | dict.fromkeys(own, True)


def attribute(ratings: Ratings, records: Sequence[Recorded], own: set[int]) -> dict[int, float]:
    """By position, what each correction did. `records` are in log order. A player's `own` count even at zero."""

    def ruling_of(numbered: tuple[int, Recorded]) -> object:
        index, record = numbered
        return record.position - index, record.recorded_at, record.actor, record.event.type

    def causes(first: int, last: int) -> Iterator[tuple[int, float]]:
        points = ratings.change(first - 1, last)
        if points or any(first <= position <= last for position in own):
            if first == last:
                yield first, points
            else:
                yield from causes(first, (first + last) // 2)
                yield from causes((first + last) // 2 + 1, last)

    rulings = ([record.position for _, record in group] for _, group in groupby(enumerate(records), ruling_of))
    return {position: points for ruling in rulings for position, points in causes(min(ruling), max(ruling))}


def reaching_back(chunks: Sequence[Chunk], calendar: Calendar, moment: Moment) -> list[int]:
    """The positions after a row's own that could have changed what came before it: rulings, and late results."""
    tape = joined([chunk for chunk in chunks if chunk.first <= moment and chunk.changed > moment.position])
    rows = tape.part(0, tape.rows_before(moment)).rows
    positions = np.concatenate([rows.known_from, rows.known_until[rows.known_until != STILL_TRUE]])
    of_every_kit = EventRetracted | RulesChanged | PlayersMerged | SeasonEnded
    rulings = [record.position for record in calendar.after(moment.position) if isinstance(record.event, of_every_kit)]
    return [*positions[positions > moment.position].tolist(), *rulings]
