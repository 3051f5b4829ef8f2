"""One match's arithmetic, read from a trace of the fold and put into words."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rating_ledger.domain.admission import MatchStatus
from rating_ledger.domain.calendar import Calendar
from rating_ledger.domain.events import MatchCorrected, MatchFacts, MatchFinished, Recorded
from rating_ledger.domain.match import TITLE_WON, Side, step_k
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.settings import settings_of
from rating_ledger.domain.values import plain
from rating_ledger.projections.receipts import PlayerResult, by_player, player_result, points, why_unrated
from rating_ledger.projections.replay import Timeline
from rating_ledger.projections.rows import match_row
from rating_ledger.projections.seats import tier_and_division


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
class Account:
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
    first: Account  # As it was first recorded.
    now: Account
    voided: bool
    history: list[Recorded]  # The match itself, then every ruling on it.

    @property
    def has_changed(self) -> bool:
        first, now = self.first, self.now
        return (first.facts.facts(), first.rated, first.players) != (now.facts.facts(), now.rated, now.players)

    @property
    def players(self) -> list[str]:
        both = (self.first.facts, self.now.facts)
        return list(dict.fromkeys(player for facts in both for player in (facts.player_a, facts.player_b)))


def account_of(
    match: MatchStatus, calendar: Calendar, known_at: int, trace: Callable[[str, Timeline], tuple[Side, Side]]
) -> Account:
    """`trace` gives the arithmetic of the row of a kit at which a timeline stops."""
    facts, row = match.facts, match_row(match.facts, bool(match.voids))
    timeline = Timeline.of(calendar, known_at, until=(row.at_us, match.origin + 1))
    rules, players = timeline.rules, []
    because = why_unrated(rules, row.kind, row.value)
    if because is None:
        sides = by_player(facts, row, trace(row.kit, timeline))
        players = [_working(rules, facts, *sides[i], sides[1 - i][1]) for i in (0, 1)]
    return Account(known_at, facts, because is None, because, rules, timeline.eras[-1].start[1], players)


def _working(rules: RuleSet, facts: MatchFacts, player: str, side: Side, opponent: Side) -> Working:
    (approach, move), shown = side, player_result(rules, player, side)
    result = "draw" if facts.victor is None else "win" if facts.victor == player else "loss"
    games, decay = int(approach.games), approach.carried - approach.before
    stopped = approach.before + move.wanted - move.after
    k_because = f"{games} earlier game{'s' * (games != 1)} in this kit"
    if move.k > step_k(settings_of(rules), games):
        k_because = f"back from inactivity, with {move.returning_left:.0f} of the returning games left"

    steps = []
    if decay:
        steps.append(
            f"Decay: idle for {approach.idle_days:.0f} days, {points(approach.carried)} → {points(approach.before)}."
        )
    steps += [
        f"K is {move.k:g}: {k_because}.",
        f"Expected score at {points(approach.before)} against {points(opponent.approach.before)}: {move.expected:.4f}.",
    ]
    if result == "draw" and not rules.draws_move_ratings:
        steps.append("A draw counts as a game and moves no rating.")
    else:
        score, scaled = {"win": 1, "draw": 0.5, "loss": 0}[result], f" × {move.multiplier:g}" * (move.multiplier != 1)
        steps.append(f"{result.title()}: {move.k:g} × ({score} - {move.expected:.4f}){scaled} = {move.exact:+.2f}.")
        if scaled:
            own, other = (tier_and_division(rules, s.approach.before)[0] for s in (side, opponent))
            steps.append(f"The {move.multiplier:g} is the share kept for a {own} win over {other}.")
        if rules.whole_points:
            steps.append(f"Rounded: {points(move.rounded, '+')}.")
    if move.wanted != move.rounded:
        steps.append(f"Raised to the minimum gain: {points(move.wanted, '+')}.")
    if move.summit == TITLE_WON:
        steps.append("Title match: the loser stood at the ceiling and nobody active was above it, so it lifts.")
    if stopped > 0:
        steps.append(f"The ceiling of {points(move.after)} holds back {points(stopped)}. {shown.ceiling_message}")
    elif stopped < 0:
        steps.append(f"The floor of {points(move.after)} spares {points(-stopped)}.")
    moved = f" Promoted to {shown.tier}." * shown.promoted + f" Demoted to {shown.tier}." * shown.demoted
    steps.append(f"Rating: {points(shown.before)} → {points(shown.after)} ({points(shown.change, '+')}).{moved}")

    inherited: dict[str, Any] = {name: getattr(shown, name) for name in PlayerResult.__slots__}
    return Working(
        **inherited,
        result=result,
        idle_days=int(approach.idle_days),
        decay=plain(decay),
        games_before=games,
        k=plain(move.k),
        k_because=k_because,
        expected=move.expected,
        multiplier=move.multiplier,
        exact_change=move.exact,
        rounded_change=plain(move.rounded),
        held_by_ceiling=plain(max(stopped, 0)),
        held_by_floor=plain(max(-stopped, 0)),
        title_match=move.summit == TITLE_WON,
        steps=steps,
    )
