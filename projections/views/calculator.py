"""The calculator: one duel between two imagined players, under any rules."""

from dataclasses import dataclass
from typing import Literal

from rating_ledger.domain import standing
from rating_ledger.domain.errors import BadInput, quoted
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.settings import settings_of
from rating_ledger.domain.standing import State
from rating_ledger.domain.values import MAX_NUMBER
from rating_ledger.projections.replay.engine import UNCOMPILED
from rating_ledger.projections.replay.replay import by_origin
from rating_ledger.projections.views.explanation import workings
from rating_ledger.projections.views.prediction import Fixture

Result = Literal["win", "draw", "loss"]


@dataclass(frozen=True)
class Calculation:
    expected: float
    change: float
    rating: float
    deviation: float | None
    steps: list[str]


def calculate(
    rating: float,
    opponent: float,
    result: Result,
    k: float | None = None,
    *,
    rules: RuleSet | None = None,
    games: int = 0,
    deviation: float | None = None,
    opponent_deviation: float | None = None,
) -> Calculation:
    """By default this is plain Elo with a K of 32. Nobody else is in the kit, and there is no `advantage`."""
    if result not in ("win", "draw", "loss"):
        raise BadInput(f"result: {quoted(result)} is not win, draw or loss")
    given = {"rating": rating, "opponent": opponent, "k": k, "games": games}
    deviations = {"deviation": deviation, "opponent_deviation": opponent_deviation}
    for name, value in (given | deviations).items():
        least = 1e-6 if name in deviations else 0 if name in ("k", "games") else -MAX_NUMBER
        if value is not None and not least <= value <= MAX_NUMBER:
            raise BadInput(f"{name}: give a number from {least:,} to {MAX_NUMBER:,}, not {value}")
    rules = (rules or RuleSet.preset("classic")).of(None)
    for name, value in ({"k": k} if rules.has_deviation else deviations).items():
        if value is not None:
            raise BadInput(f"{name}: the {rules.model} model has none. Leave it out, or choose other rules.")
    rules = rules if k is None else rules.changed(k=k)

    states = [State(begun=True), State(begun=True)]
    for state, points, spread in zip(states, (rating, opponent), deviations.values(), strict=True):
        standing.import_rating(settings_of(rules), state, points, games, games)
        standing.import_deviation(settings_of(rules), state, spread or 0.0, 0.0)
    fixture = Fixture.among(UNCOMPILED, rules, states, [1, 1], 0, neutral=True)
    (traces,) = by_origin(fixture.played([1, 0] if result == "loss" else [0, 1], result == "draw")).values()
    own, _ = workings(rules, ["", ""], traces, lambda _: None)
    return Calculation(own.expected, float(own.change), float(own.after), own.deviation, own.steps)
