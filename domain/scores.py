"""The numbers by which players are ranked."""

from collections.abc import Sequence


def composite(ratings: Sequence[float], weights: Sequence[float]) -> float:
    """The weighted mean of a player's best placed kits; with fewer kits, of those there are."""
    if len(ratings) == 1:
        return ratings[0]
    best = sorted(ratings, reverse=True)
    total = sum([weight * rating for weight, rating in zip(weights, best, strict=False)])
    return round(total / sum(weights[: len(best)]), 9)


def score_of(rating: float) -> float:
    """A rating to 1e-6, for ranks and digests: the last bits of a power differ between machines."""
    return round(rating * 1e6) / 1e6
