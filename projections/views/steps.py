"""The steps from a player's rating before a match to their rating after it, in words that they can follow."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rating_ledger.domain.models.elo import Elo
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.settings import settings_of
from rating_ledger.domain.trace import Trace
from rating_ledger.projections.views.receipts import RESULTS, PlayerResult, points
from rating_ledger.projections.views.standings import tier_and_division


class Field(NamedTuple):
    """A match's sides, in the order that they were reported."""

    strengths: list[float]  # With any head start.
    sizes: list[int]

    @classmethod
    def of(cls, rules: RuleSet, traces: Sequence[Trace]) -> "Field":
        sides, model = defaultdict(list), settings_of(rules).model
        for trace in traces:
            sides[trace.side].append(trace)
        strengths = [model.strength(sum(t.before for t in s), len(s)) + s[0].head_start for s in sides.values()]
        return cls(strengths, list(map(len, sides.values())))

    def around(self, own: Trace) -> str:
        others = self.strengths[: own.side] + self.strengths[own.side + 1 :]
        against = points(others[0])
        if len(others) > 1:
            against = f"{len(others)} other sides, from {points(min(others))} to {points(max(others))}"
        return f"at {points(self.strengths[own.side])} against {against}"


def steps(rules: RuleSet, own: Trace, field: Field, shown: PlayerResult) -> Iterator[str]:
    if own.carried != own.before:
        yield f"Decay: idle for {own.idle_days} days, {points(own.carried)} → {points(own.before)}."
    if rules.has_deviation:
        moved = "" if own.deviation_before - own.deviation_carried < 0.1 else f", up from {own.deviation_carried:.1f}"
        cause = " through idleness" if moved else ""
        yield f"Deviation, or how unsure the rating is: {own.deviation_before:.1f}{moved}{cause}."
    else:
        yield f"K is {own.k:g}: {k_because(rules, own)}."
    yield from _strength(rules, own, field)
    if own.left:
        yield "Left early: rated as last, or as their side really did if that costs more."
    if own.is_frozen:
        yield f"Expected score {field.around(own)}: {own.expected:.4f}."
        yield "A draw counts as a game and moves no rating."
    else:
        yield from _MODEL_STEPS[rules.model](rules, own, field)
        if own.multiplier != 1:
            (tier, _), (beaten, _) = tier_and_division(rules, own.before), tier_and_division(rules, own.best_beaten)
            yield f"The {own.multiplier:g} is the share kept for a {tier} win over {beaten}."
        if rules.whole_points:
            yield f"Rounded: {points(own.rounded, '+')}."
    yield from _limits(own, field, shown)
    summary = f"Rating: {points(own.before)} → {points(own.after)} ({points(shown.change, '+')})."
    if shown.promoted or shown.demoted:
        summary += f" {'Promoted' if shown.promoted else 'Demoted'} to {shown.tier}."
    yield summary


def k_because(rules: RuleSet, own: Trace) -> str:
    model = settings_of(rules).model
    if not isinstance(model, Elo):
        return f"a deviation of {own.deviation_before:.1f}"
    step = rules.k[model.step_of(own)]
    if own.k > step.k:
        return f"back from inactivity, with {own.returning_left} of the returning games left"
    games = f"{own.games_before} earlier {'game' if own.games_before == 1 else 'games'} in this kit"
    return games if step.from_rating is None else f"{games}, and a rating of {points(step.from_rating)} or more"


def _strength(rules: RuleSet, own: Trace, field: Field) -> Iterator[str]:
    strength, size = field.strengths[own.side] - own.head_start, field.sizes[own.side]
    if size > 1:
        combined = "sum" if rules.model == "openskill" else "mean"
        yield f"The side's strength is the {combined} of its {size} ratings: {points(strength)}."
    if own.head_start:
        yield f"The first side has an advantage: it plays as {points(strength)} {points(own.head_start, '+')}."


def _elo(_: RuleSet, own: Trace, field: Field) -> Iterator[str]:
    yield from _scores(own, field)
    margin = "" if own.margin == 1 else f" × {own.margin:.3f}"
    yield _product(own, field, f"{own.k:g} × ({round(own.score, 4):g} - {own.expected:.4f}){margin}")
    if margin:
        yield f"The {own.margin:.3f} is for the margin. A wider score raises it, and a stronger winner lowers it."


def _glicko2(rules: RuleSet, own: Trace, field: Field) -> Iterator[str]:
    yield from _scores(own, field)
    surprise = f"{round(own.score, 4):g} - {own.expected:.4f}"
    if len(field.sizes) == 2 and abs(own.score - own.expected) > 1e-4:
        weight, sharing = own.surprise / (own.score - own.expected), field.sizes[own.side] > 1
        reasons = "The less sure the other side is, the less it weighs" + (
            ", and teammates share it." if sharing else "."
        )
        yield f"The surprise is ({surprise}) × {weight:.4f} = {own.surprise:+.4f}. {reasons}"
    else:
        yield f"The surprise is {surprise}, with each other side weighed by how sure it is: {own.surprise:+.4f}."
    yield f"The match takes the deviation to {own.deviation_after:.1f}, at which a whole surprise is worth {own.k:.2f}."
    is_capped = abs(own.k * own.surprise) > rules.glicko2.max_change
    yield _product(own, field, f"{own.change:+g}" if is_capped else f"{own.k:.2f} × {own.surprise:.4f}")
    if is_capped:
        yield f"That is the most that one match can move a rating. It would have been {own.k * own.surprise:+.2f}."


def _openskill(_: RuleSet, own: Trace, field: Field) -> Iterator[str]:
    if len(field.sizes) == 2:
        yield from _scores(own, field)
    else:
        yield f"Places are handed out from the top, each among the sides still left, {field.around(own)}."
        if own.score == 0:
            yield f"The side's chances at the places above the last add up to {own.expected:.4f}. It scores 0."
        else:
            took = "It took one, which scores 1" if own.score == 1 else f"It shared one, which scores {own.score:.4f}"
            verdict = "better" if own.surprise > 0 else "no better"
            yield f"The side's chances at each place down to its own add up to {own.expected:.4f}. {took}."
            yield f"Chances pile up while a side is passed over, so this place is {verdict} than expected."
    yield f"At this deviation, beside everyone else's, a whole surprise is worth {own.k:.2f}."
    yield _product(own, field, f"{own.k:.2f} × ({round(own.score, 4):g} - {own.expected:.4f})")
    yield f"The match takes the deviation to {own.deviation_after:.1f}."


_MODEL_STEPS = {"elo": _elo, "glicko2": _glicko2, "openskill": _openskill}


def _scores(own: Trace, field: Field) -> Iterator[str]:
    yield f"Expected score {field.around(own)}: {own.expected:.4f}."
    if len(field.sizes) > 2:
        yield f"The score is the share of the other sides beaten, with ties as halves: {round(own.score, 4):g}."


def _product(own: Trace, field: Field, terms: str) -> str:
    result = RESULTS[own.result].title() if len(field.sizes) == 2 or own.left else f"Place {own.place}"
    scaled = "" if own.multiplier == 1 else f" × {own.multiplier:g}"
    return f"{result}: {terms}{scaled} = {own.multiplied:+.2f}."


def _limits(own: Trace, field: Field, shown: PlayerResult) -> Iterator[str]:
    if own.wanted != own.rounded:
        yield f"Raised to the minimum {'gain' if own.wanted > own.rounded else 'loss'}: {points(own.wanted, '+')}."
    if own.won_title:
        loser = "the loser" if sum(field.sizes) == 2 else "the best player beaten"
        yield f"Title match: {loser} stood at the ceiling and nobody active was within reach above it, so it lifts."
    if (stopped := own.before + own.wanted - own.after) > 0:
        yield f"The ceiling of {points(own.after)} holds back {points(stopped)}. {shown.ceiling_message}"
    elif stopped < 0:
        yield f"The floor of {points(own.after)} spares {points(-stopped)}."
