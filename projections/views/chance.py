"""How likely honest play is to give a record."""

from math import lgamma

import numpy as np

from rating_ledger.projections.records import Column

_STEPS = np.linspace(-5, 5, 41)
_WEIGHTS = np.exp(-(_STEPS**2) / 2) / np.exp(-(_STEPS**2) / 2).sum()


def logistic(odds: Column) -> Column:
    """From log-odds to a chance."""
    chance: Column = 1 / (1 + np.exp(-np.clip(odds, -30, 30)))
    return chance


def at_least(hits: int, tries: int, chance: Column | float) -> Column:
    """The chance of this many hits or more, for each `chance` of one."""
    counts, each = np.arange(hits, min(tries, hits + 200) + 1), np.clip(np.atleast_1d(chance), 1e-9, 1 - 1e-9)[:, None]
    ways = [lgamma(tries + 1) - lgamma(count + 1) - lgamma(tries - count + 1) for count in counts.tolist()]
    tail = np.exp(ways + counts * np.log(each) + (tries - counts) * np.log1p(-each)).sum(axis=1)
    return np.where(hits > tries * each[:, 0], tail, 1)


def at_least_given_doubt(hits: int, tries: int, odds: float, doubt: float) -> float:
    """The same where the log-odds of a hit are known only to a standard deviation of `doubt`."""
    return float(_WEIGHTS @ at_least(hits, tries, logistic(odds + doubt * _STEPS)))
