"""The few events that concern every kit: rules, seasons, ticks, bans, merges, forgettings and retractions."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from rating_ledger.domain.accounts import Accounts
from rating_ledger.domain.events import (
    DecayTick,
    EventRetracted,
    PlayerBanned,
    PlayerRuling,
    PlayersForgotten,
    PlayersMerged,
    PlayerUnbanned,
    Recorded,
    RulesChanged,
    SeasonEnded,
    SeasonScheduled,
)
from rating_ledger.domain.forgotten import Forgotten
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.values import DAWN_US, DUSK_US, to_us

CalendarEvent = (
    RulesChanged
    | SeasonEnded
    | SeasonScheduled
    | DecayTick
    | PlayerRuling
    | PlayersMerged
    | PlayersForgotten
    | EventRetracted
)


class Moment(NamedTuple):
    """A place in the order of play. Events at the same time go by their positions in the log."""

    at_us: int
    position: int

    def just_after(self) -> "Moment":
        return Moment(self.at_us, self.position + 1)


DAWN = Moment(DAWN_US, 0)


class Era(NamedTuple):
    """A rule set, and the moment from which it applies."""

    start: Moment
    rules: RuleSet


def with_change(eras: Sequence[Era], change: RulesChanged, position: int) -> list[Era]:
    """A change supersedes those that would take effect at or after its own start."""
    start_us = DAWN_US if change.at is None else to_us(change.at)
    return [*(era for era in eras if era.start.at_us < start_us), Era(Moment(start_us, position), change.rules)]


def rules_at(eras: Sequence[Era], moment: Moment) -> RuleSet:
    return eras[max(0, bisect_right(eras, moment, key=lambda era: era.start) - 1)].rules


@dataclass
class BanSpell:
    """From the recording of a ban to that of its unban, if there has been one."""

    ban: Recorded
    unban: Recorded | None = None

    def covers(self, at_us: int, position: int) -> bool:
        """Whether a match was played, or was reported, in this time."""
        end_us, end = (to_us(self.unban.recorded_at), self.unban.position) if self.unban else (DUSK_US, position + 1)
        return to_us(self.ban.recorded_at) <= at_us < end_us or self.ban.position < position < end


class Calendar:
    """What the calendar events in `records`, which are in log order, add up to."""

    def __init__(self, records: Sequence[Recorded]) -> None:
        self.records = records
        self.eras: list[Era] = []
        self.retracted: set[int] = set()
        banned_ids: set[str] = set()
        merges: dict[int, PlayersMerged] = {}
        self.ban_spells: dict[str, list[BanSpell]] = {}  # By player, oldest first.
        ticks: dict[int, int] = {}
        seasons: dict[int, SeasonEnded] = {}
        schedule: dict[str, datetime | None] = {}
        for record in records:
            position, event = record.position, record.event
            if isinstance(event, DecayTick):
                ticks[position] = to_us(event.at)
            elif isinstance(event, RulesChanged):
                self.eras = with_change(self.eras, event, position)
            elif isinstance(event, SeasonEnded):
                seasons[position] = event
                schedule.pop(event.season, None)  # For good: retracting the end must not bring it on again.
            elif isinstance(event, SeasonScheduled):
                schedule[event.season] = event.ends_at
            elif isinstance(event, PlayersMerged):
                merges[position] = event
            elif isinstance(event, EventRetracted):
                self.retracted.add(event.target_position)
                seasons.pop(event.target_position, None)
                ticks.pop(event.target_position, None)
            elif isinstance(event, PlayerBanned) and event.player not in banned_ids:
                banned_ids.add(event.player)
                self.ban_spells.setdefault(event.player, []).append(BanSpell(record))
            elif isinstance(event, PlayerUnbanned) and event.player in banned_ids:
                banned_ids.remove(event.player)
                self.ban_spells[event.player][-1].unban = record
        self.accounts = Accounts((merges[p] for p in merges if p not in self.retracted), merges.values())
        self.bans = {each for player in banned_ids for each in self.accounts.ids(player)}  # Whole accounts.
        self.forgotten = Forgotten(record.event for record in records if isinstance(record.event, PlayersForgotten))
        self.unlisted = self.bans | self.forgotten.stand_ins  # Those who are on no board.
        self.pardoned = {r.event.pardons for r in records if isinstance(r.event, PlayerUnbanned) and r.event.pardons}
        self.schedule = {season: at for at, season in sorted((at, season) for season, at in schedule.items() if at)}
        self.ticks: list[Moment] = sorted(Moment(at_us, position) for position, at_us in ticks.items())
        self.seasons: dict[Moment, str] = dict(
            sorted((Moment(to_us(end.at), position), end.season) for position, end in seasons.items())
        )

    def spells_of(self, player: str) -> list[BanSpell]:
        """Under any id of their account, oldest first."""
        spells = [spell for each in self.accounts.ids(player) for spell in self.ban_spells.get(each, ())]
        return sorted(spells, key=lambda spell: spell.ban.position)

    @property
    def rules(self) -> RuleSet:
        """The rules now in force."""
        return self.eras[-1].rules

    @property
    def last_position(self) -> int:
        return self.records[-1].position if self.records else 0

    @property
    def season_start_us(self) -> int:
        return max(self.seasons, default=DAWN).at_us

    @property
    def settled_us(self) -> int:
        return self.settled_us_under(self.eras)

    def settled_us_under(self, eras: Sequence[Era]) -> int:
        """The time up to which idleness shows: that of the latest tick, season end or dated rule change."""
        return max(self.ticks[-1].at_us if self.ticks else DAWN_US, self.season_start_us, eras[-1].start.at_us)

    def after(self, position: int) -> Sequence[Recorded]:
        return self.records[bisect_right(self.records, position, key=lambda record: record.position) :]

    def known_at(self, position: int) -> "Calendar":
        if position >= self.last_position:
            return self
        return Calendar([record for record in self.records if record.position <= position])

    def plus(self, records: Sequence[Recorded]) -> "Calendar":
        return Calendar([*self.records, *records]) if records else self
