"""One match's arithmetic, read from a trace of the fold and put into words."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass

from rating_ledger.domain import kinds
from rating_ledger.domain.admission import MatchStatus
from rating_ledger.domain.calendar import Calendar, Moment
from rating_ledger.domain.events import MatchCorrected, MatchFinished, Recorded
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.timeline import Timeline
from rating_ledger.domain.trace import Trace
from rating_ledger.domain.values import plain
from rating_ledger.projections.tape.rows import match_row
from rating_ledger.projections.views.naming import Names
from rating_ledger.projections.views.receipts import (
    RESULTS,
    PlayerResult,
    player_result,
    was_placed,
    why_unrated,
)
from rating_ledger.projections.views.steps import Field, k_because, steps


@dataclass(slots=True)
class Working(PlayerResult):
    """Every step from a player's rating before a match to their rating after it."""

    result: str
    idle_days: int
    decay: float
    games_before: int
    k: float  # Points for each unit of surprise. Under a model with deviations, they set it.
    k_because: str
    expected: float
    multiplier: float
    exact_change: float
    rounded_change: float
    held_by_ceiling: float
    held_by_floor: float
    title_match: bool
    steps: list[str]
    side: int  # Counted from 0, as reported.
    place: int
    left: bool
    placed_before: bool
    deviation_before: float | None


@dataclass(frozen=True)
class MatchVersion:
    """A match as it was known at one position."""

    known_at: int
    facts: MatchFinished | MatchCorrected
    rated: bool
    unrated_because: str | None
    rules: RuleSet
    rules_position: int
    players: list[Working]

    @property
    def outcome(self) -> object:
        return self.facts.facts(), self.rated, self.players


@dataclass(frozen=True)
class Explanation:
    match_id: str
    first: MatchVersion  # As it was first recorded.
    now: MatchVersion
    voided: bool
    history: list[Recorded]  # The match itself, then every ruling on it.

    @property
    def has_changed(self) -> bool:
        return self.first.outcome != self.now.outcome

    @property
    def players(self) -> list[str]:
        return list(dict.fromkeys([*self.first.facts.players, *self.now.facts.players]))


Tracer = Callable[[str, Timeline, Moment], list[Trace]]
"""The traces of the match at a moment in a kit, under a timeline that stops there."""


def version_of(match: MatchStatus, calendar: Calendar, known_at: int, trace: Tracer, names: Names) -> MatchVersion:
    facts, row = match.facts, match_row(match.facts, bool(match.voids))
    moment = Moment(row.at_us, match.origin)
    timeline = Timeline.of(calendar, known_at, until=moment.just_after())
    rules = timeline.rules.of(row.kit)
    accounts = timeline.calendar.accounts
    is_one_account = kinds.was_played(row.kind) and len(set(map(accounts.of, facts.players))) < len(facts.players)
    because = why_unrated(rules, kinds.ONE_ACCOUNT if is_one_account else row.kind, row.value)
    players = (
        []
        if because
        else workings(rules, facts.players, trace(row.kit, timeline, moment), names.load(facts.players).get)
    )
    for working in players:
        working.account = accounts.merged.get(working.player)
        if working.account:
            working.steps.insert(
                0, f"{names(working.player)} is merged into {names(working.account)}, whose rating this is."
            )
    return MatchVersion(known_at, facts, because is None, because, rules, timeline.eras[-1].start.position, players)


def workings(
    rules: RuleSet, players: Sequence[str], traces: Sequence[Trace], name_of: Callable[[str], str | None]
) -> list[Working]:
    field = Field.of(rules, traces)
    return [_working(rules, player, own, field, name_of(player)) for player, own in zip(players, traces, strict=True)]


def _working(rules: RuleSet, player: str, own: Trace, field: Field, name: str | None) -> Working:
    shown, stopped = player_result(rules, player, own, name), own.before + own.wanted - own.after
    return Working(
        **asdict(shown),
        result=RESULTS[own.result],
        idle_days=own.idle_days,
        decay=plain(own.carried - own.before),
        games_before=own.games_before,
        k=plain(own.k),
        k_because=k_because(rules, own),
        expected=own.expected,
        multiplier=own.multiplier,
        exact_change=own.multiplied,
        rounded_change=plain(own.rounded),
        held_by_ceiling=plain(max(stopped, 0)),
        held_by_floor=plain(max(-stopped, 0)),
        title_match=own.won_title,
        steps=list(steps(rules, own, field, shown)),
        side=own.side,
        place=own.place,
        left=own.left,
        placed_before=was_placed(rules, own),
        deviation_before=own.deviation_before if rules.has_deviation else None,
    )
