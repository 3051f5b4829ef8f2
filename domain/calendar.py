"""The few events that concern every kit: rules, season ends, ticks, bans and retractions."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from rating_ledger.domain.events import (
    DecayTick,
    EventRetracted,
    PlayerBanned,
    PlayerRuling,
    Recorded,
    RulesChanged,
    SeasonEnded,
)
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.values import DAWN_US, to_us

CalendarEvent = RulesChanged | SeasonEnded | DecayTick | PlayerRuling | EventRetracted

Moment = tuple[int, int]
"""A place in the order of play: time in microseconds, then log position."""
DAWN: Moment = (DAWN_US, 0)


class Era(NamedTuple):
    """A rule set, and the moment from which it applies."""

    start: Moment
    rules: RuleSet


def with_change(eras: Sequence[Era], change: RulesChanged, position: int) -> list[Era]:
    """A change supersedes those that would take effect at or after its own start."""
    start_us = DAWN_US if change.at is None else to_us(change.at)
    return [*(era for era in eras if era.start[0] < start_us), Era((start_us, position), change.rules)]


def rules_at(eras: Sequence[Era], moment: Moment) -> RuleSet:
    return eras[max(0, bisect_right(eras, moment, key=lambda era: era.start) - 1)].rules


class Calendar:
    """What the calendar events in `records`, which are in log order, add up to."""

    def __init__(self, records: Sequence[Recorded]) -> None:
        self.records = records
        self.eras: list[Era] = []
        self.bans: dict[str, int] = {}  # Those in force, by player: the position of each.
        self.last_bans: dict[str, int] = {}  # Each player's latest, in force or not.
        ticks: dict[int, int] = {}
        seasons: dict[int, SeasonEnded] = {}
        for record in records:
            position, event = record.position, record.event
            if isinstance(event, DecayTick):
                ticks[position] = to_us(event.at)
            elif isinstance(event, RulesChanged):
                self.eras = with_change(self.eras, event, position)
            elif isinstance(event, SeasonEnded):
                seasons[position] = event
            elif isinstance(event, EventRetracted):
                seasons.pop(event.target_position, None)
                ticks.pop(event.target_position, None)
            elif isinstance(event, PlayerBanned):
                self.last_bans[event.player] = self.bans.setdefault(event.player, position)
            elif isinstance(event, PlayerRuling):
                self.bans.pop(event.player, None)
        self.ticks: list[Moment] = sorted((at_us, position) for position, at_us in ticks.items())
        self.seasons: dict[Moment, str] = dict(
            sorted(((to_us(end.at), position), end.season) for position, end in seasons.items())
        )

    @property
    def rules(self) -> RuleSet:
        """The rules now in force."""
        return self.eras[-1].rules

    @property
    def last_position(self) -> int:
        return self.records[-1].position if self.records else 0

    @property
    def last_boundary(self) -> Moment:
        """The latest season end or change of rules."""
        return max([self.eras[-1].start, *self.seasons])

    @property
    def season_start_us(self) -> int:
        return max(self.seasons, default=DAWN)[0]

    @property
    def settled_us(self) -> int:
        """The time up to which ticks have settled decay."""
        return self.ticks[-1][0] if self.ticks else DAWN_US

    def after(self, position: int) -> Sequence[Recorded]:
        return self.records[bisect_right(self.records, position, key=lambda record: record.position) :]

    def known_at(self, position: int) -> "Calendar":
        if position >= self.last_position:
            return self
        return Calendar([record for record in self.records if record.position <= position])

    def plus(self, records: Sequence[Recorded]) -> "Calendar":
        return Calendar([*self.records, *records]) if records else self
