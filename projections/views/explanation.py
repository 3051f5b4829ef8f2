"""One match's arithmetic, read from a trace of the fold and put into words."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass

from rating_ledger.domain.admission import MatchStatus
from rating_ledger.domain.calendar import Calendar, Moment
from rating_ledger.domain.events import MatchCorrected, MatchFacts, MatchFinished, Recorded
from rating_ledger.domain.models.elo import step_k
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.settings import settings_of
from rating_ledger.domain.timeline import Timeline
from rating_ledger.domain.trace import TITLE_WON, Trace
from rating_ledger.domain.values import plain
from rating_ledger.projections.tape.rows import match_row
from rating_ledger.projections.views.receipts import PlayerResult, player_result, points, why_unrated
from rating_ledger.projections.views.standings import tier_and_division


@dataclass(slots=True)
class Working(PlayerResult):
    """Every step from a player's rating before a match to their rating after it."""

    result: str
    idle_days: int
    decay: float
    games_before: int
    k: float
    k_because: str
    expected: float
    multiplier: float
    exact_change: float
    rounded_change: float
    held_by_ceiling: float
    held_by_floor: float
    title_match: bool
    steps: list[str]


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


@dataclass(frozen=True)
class Explanation:
    match_id: str
    first: MatchVersion  # As it was first recorded.
    now: MatchVersion
    voided: bool
    history: list[Recorded]  # The match itself, then every ruling on it.

    @property
    def has_changed(self) -> bool:
        first, now = self.first, self.now
        return (first.facts.facts(), first.rated, first.players) != (now.facts.facts(), now.rated, now.players)

    @property
    def players(self) -> list[str]:
        return list(dict.fromkeys([*self.first.facts.players, *self.now.facts.players]))


Tracer = Callable[[str, Timeline, Moment], list[Trace]]
"""The traces of the match at a moment in a kit, under a timeline that stops there."""


def version_of(match: MatchStatus, calendar: Calendar, known_at: int, trace: Tracer) -> MatchVersion:
    facts, row = match.facts, match_row(match.facts, bool(match.voids))
    moment = Moment(row.at_us, match.origin)
    timeline = Timeline.of(calendar, known_at, until=moment.just_after())
    rules, players = timeline.rules, []
    because = why_unrated(rules, row.kind, row.value)
    if because is None:
        traces = trace(row.kit, timeline, moment)
        players = [_working(rules, facts, *each) for each in zip(facts.players, traces, traces[::-1], strict=True)]
    return MatchVersion(known_at, facts, because is None, because, rules, timeline.eras[-1].start.position, players)


def _working(rules: RuleSet, facts: MatchFacts, player: str, own: Trace, opponent: Trace) -> Working:
    shown = player_result(rules, player, own)
    result = "draw" if facts.victor is None else "win" if facts.victor == player else "loss"
    stopped = own.before + own.wanted - own.after
    k_because = f"{own.games_before} earlier {'game' if own.games_before == 1 else 'games'} in this kit"
    if own.k > step_k(settings_of(rules), own.games_before):
        k_because = f"back from inactivity, with {own.returning_left} of the returning games left"
    working = Working(
        **asdict(shown),
        result=result,
        idle_days=own.idle_days,
        decay=plain(own.carried - own.before),
        games_before=own.games_before,
        k=plain(own.k),
        k_because=k_because,
        expected=own.expected,
        multiplier=own.multiplier,
        exact_change=own.multiplied,
        rounded_change=plain(own.rounded),
        held_by_ceiling=plain(max(stopped, 0)),
        held_by_floor=plain(max(-stopped, 0)),
        title_match=own.title == TITLE_WON,
        steps=[],
    )
    working.steps += _steps(rules, working, own, opponent)
    return working


def _steps(rules: RuleSet, working: Working, own: Trace, opponent: Trace) -> Iterator[str]:
    if working.decay:
        yield f"Decay: idle for {own.idle_days} days, {points(own.carried)} → {points(own.before)}."
    yield f"K is {own.k:g}: {working.k_because}."
    yield f"Expected score at {points(own.before)} against {points(opponent.before)}: {own.expected:.4f}."
    if working.result == "draw" and not rules.draws_move_ratings:
        yield "A draw counts as a game and moves no rating."
    else:
        score = {"win": 1, "draw": 0.5, "loss": 0}[working.result]
        scaled = "" if own.multiplier == 1 else f" × {own.multiplier:g}"
        yield f"{working.result.title()}: {own.k:g} × ({score} - {own.expected:.4f}){scaled} = {own.multiplied:+.2f}."
        if scaled:
            (tier, _), (beaten, _) = tier_and_division(rules, own.before), tier_and_division(rules, own.best_beaten)
            yield f"The {own.multiplier:g} is the share kept for a {tier} win over {beaten}."
        if rules.whole_points:
            yield f"Rounded: {points(own.rounded, '+')}."
    if own.wanted != own.rounded:
        yield f"Raised to the minimum gain: {points(own.wanted, '+')}."
    if working.title_match:
        yield "Title match: the loser stood at the ceiling and nobody active was above it, so it lifts."
    if working.held_by_ceiling:
        held = points(working.held_by_ceiling)
        yield f"The ceiling of {points(own.after)} holds back {held}. {working.ceiling_message}"
    if working.held_by_floor:
        yield f"The floor of {points(own.after)} spares {points(working.held_by_floor)}."
    summary = f"Rating: {points(own.before)} → {points(own.after)} ({points(working.change, '+')})."
    if working.promoted or working.demoted:
        summary += f" {'Promoted' if working.promoted else 'Demoted'} to {working.tier}."
    yield summary
