"""The three rating models as their formulas are written, for `model.py`. They share no code with the product.

A side is a list of players, who are dicts. Each function gives, for the players of side `i`, their change, deviation
and volatility. Lower places are better.
"""

from decimal import Decimal
from fractions import Fraction
from math import exp, log, pi, sqrt
from statistics import mean

Q = 173.7178
LEAST_CHANCE = exp(-29)


def score(places, i, j):
    return Fraction(1, 2) if places[i] == places[j] else int(places[i] < places[j])


def logistic(x):
    return float(1 / (1 + Decimal(-x).exp()))


def g(variance):
    return 1 / sqrt(1 + 3 * variance / pi**2)


def mean_strengths(sides, advantage):
    return [mean(Fraction(p["rating"]) for p in side) + (0 if n else advantage) for n, side in enumerate(sides)]


def elo_expected(rules, own, other):
    power = (other - own) / rules["scale"]
    if power < 0:
        return 1 - elo_expected(rules, other, own)  # So that what cancels on paper does so here.
    return 1 / (1 + (Fraction(10) ** int(power) if power in range(21) else Fraction(10 ** float(min(power, 300)))))


def elo(rules, sides, places, scores, advantage, i):
    r, others = mean_strengths(sides, Fraction(advantage)), [j for j in range(len(sides)) if j != i]
    surprise = sum(score(places, i, j) - elo_expected(rules, r[i], r[j]) for j in others) / len(others)
    if rules["margin"] and len(sides) == 2 and scores:
        winner, loser = sorted((0, 1), key=places.__getitem__)
        gap, d = abs(scores[0] - scores[1]), 1
        if places[0] != places[1]:
            gap, d = max(scores[winner] - scores[loser], 0), 2.2 + 0.001 * max(r[winner] - r[loser], -1100)
        surprise *= Fraction(log(max(gap, 1) + 1) * 2.2 / d)
    return [(player["k"] * surprise, None, None) for player in sides[i]]


def glickman_step_5(sigma, phi, v, delta, tau):
    a = log(sigma**2)

    def f(x):
        return exp(x) * (delta**2 - phi**2 - v - exp(x)) / (2 * (phi**2 + v + exp(x)) ** 2) - (x - a) / tau**2

    one, k = a, 1
    if delta**2 > phi**2 + v:
        other = log(delta**2 - phi**2 - v)
    else:
        while f(a - k * tau) < 0:
            k += 1
        other = a - k * tau
    f_one, f_other = f(one), f(other)
    while abs(other - one) > 1e-11 and f_other:
        new = one + (one - other) * f_one / (f_other - f_one)
        one, f_one = (other, f_other) if f(new) * f_other <= 0 else (one, f_one / 2)
        other, f_other = new, f(new)
    return exp(other / 2)


def glicko2(rules, sides, places, _, advantage, i):
    own, r = rules["glicko2"], mean_strengths(sides, advantage)
    information = surprise = 0
    for j, side in enumerate(sides):
        if j != i:
            weight, w = g(mean((p["deviation"] / Q) ** 2 for p in side)), 2 / (len(sides) * len(sides[i]))
            expected = min(max(logistic(weight * float(r[i] - r[j]) / Q), LEAST_CHANCE), 1 - LEAST_CHANCE)
            information += w * weight**2 * expected * (1 - expected)
            surprise += w * weight * (score(places, i, j) - expected)
    results = []
    for player in sides[i]:
        phi = player["deviation"] / Q
        sigma = glickman_step_5(player["volatility"], phi, 1 / information, surprise / information, own["tau"])
        variance = 1 / (1 / phi**2 + information)
        change = min(max(Q * variance * surprise, -own["max_change"]), own["max_change"])
        deviation = min(max(Q * sqrt(variance), own["min_deviation"]), own["deviation"])
        results.append((change, deviation, min(sigma, own["max_volatility"])))
    return results


def openskill_sums(rules, sides, advantage):
    totals = [sum(p["rating"] for p in side) + (0 if n else advantage) for n, side in enumerate(sides)]
    return totals, [sum(p["deviation"] ** 2 + rules["openskill"]["tau"] ** 2 for p in side) for side in sides]


def openskill(rules, sides, places, _, advantage, i):
    own, (totals, variances) = rules["openskill"], openskill_sums(rules, sides, advantage)
    c = sqrt(sum(variance + own["beta"] ** 2 for variance in variances))
    e = [Decimal(total / c).exp() for total in totals]  # A Decimal does not overflow.
    fields = [
        sum(x for x, p in zip(e, places, strict=True) if p >= place) for place in set(places) if place <= places[i]
    ]
    first, second = float(sum(e[i] / t for t in fields)), float(sum((e[i] / t) ** 2 for t in fields))
    omega, delta, results = 1 / places.count(places[i]) - first, first - second, []
    for player in sides[i]:
        v = player["deviation"] ** 2 + own["tau"] ** 2
        results.append((v * omega / c, sqrt(v * max(1 - v * sqrt(variances[i]) * delta / c**3, 0.0001)), None))
    return results


def forecast(rules, sides, advantage, i, j):
    """The chance that side `i` finishes ahead of `j`."""
    if rules["model"] == "openskill":
        totals, variances = openskill_sums(rules, sides, advantage)
        return logistic(
            (totals[i] - totals[j]) / sqrt(2 * rules["openskill"]["beta"] ** 2 + variances[i] + variances[j])
        )
    r = mean_strengths(sides, Fraction(advantage))
    if rules["model"] == "elo":
        return float(elo_expected(rules, r[i], r[j]))
    variance = sum(mean((p["deviation"] / Q) ** 2 for p in sides[n]) for n in (i, j))
    return logistic(g(variance) * float(r[i] - r[j]) / Q)


def grown(rules, deviation, volatility, days):
    own = rules.get(rules["model"])
    if rules["model"] == "glicko2":
        deviation = sqrt(deviation**2 + days * own["periods_per_day"] * (volatility * Q) ** 2)
        return min(max(deviation, own["min_deviation"]), own["deviation"])
    return own and max(deviation, min(sqrt(deviation**2 + days * own["idle_tau"] ** 2), own["deviation"]))


MODELS = {"elo": elo, "glicko2": glicko2, "openskill": openskill}
