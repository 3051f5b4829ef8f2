"""The same history under two rule sets, side by side."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.settings import settings_of
from rating_ledger.domain.values import plain
from rating_ledger.projections.records import Column
from rating_ledger.projections.replay.standings import Standings
from rating_ledger.projections.views.quality import CalibrationBin, Quality
from rating_ledger.projections.views.standings import Change, changes_in, in_order
from rating_ledger.projections.views.world import World

_SHOWN = 10
_BARS = 40


@dataclass(frozen=True)
class Leader:
    player: str
    rating: float


@dataclass(frozen=True)
class Summary:
    """The ladder that one rule set gives. `drift` is how far the mean rating ended from `start`."""

    name: str
    rules: RuleSet
    standings: int
    mean_rating: float | None
    drift: float | None
    at_ceiling: dict[str, int]
    top_ten: list[Leader]
    quality: Quality
    calibration: list[CalibrationBin]
    distribution: list[tuple[float, int]]  # The middle of each band of ratings, and the standings in it.


@dataclass(frozen=True)
class TierMove:
    before: str | None
    after: str | None
    standings: int


@dataclass(frozen=True)
class Comparison(Summary):
    """A candidate's ladder, and how it differs from the current one."""

    settings: dict[str, tuple[Any, Any]]
    moved: int
    biggest_movers: list[Change]
    tier_moves: list[TierMove]
    changes: Annotated[SkipJsonSchema[Any], Field(exclude=True)] = field(repr=False, compare=False)
    """Call it for every standing that differs. It is built on demand because it can be huge."""


@dataclass(frozen=True)
class WhatIf:
    position: int
    current: Summary
    candidates: list[Comparison]

    @property
    def players(self) -> list[str]:
        """Those whom it names."""
        leaders = [leader.player for each in (self.current, *self.candidates) for leader in each.top_ten]
        return leaders + [change.player for each in self.candidates for change in each.biggest_movers]


Scores = tuple[Quality, list[CalibrationBin]]


def compare(worlds: Sequence[tuple[str, World]], scores: Sequence[Scores], kit: str | None) -> WhatIf:
    """The first world is the current one. With a `kit`, the worlds hold no other."""
    ratings = [
        np.concatenate([np.empty(0), *(k.standings.ratings[k.standings.begun] for k in w.by_kit.values())])
        for _, w in worlds
    ]
    ends = [end for each in ratings if len(each) for end in (each.min(), each.max())] or [0]
    # Bands of whole points, or they would hold uneven numbers of possible ratings.
    low, width = np.floor(min(ends)), np.ceil((max(ends) - min(ends) + 2) / _BARS)
    summaries = []
    for (name, world), each, (quality, calibration) in zip(worlds, ratings, scores, strict=True):
        mean = float(each.mean()) if len(each) else None
        kits = [own.standings for own in world.by_kit.values()]
        drift = None if mean is None else mean - sum(k.rules.start * int(k.begun.sum()) for k in kits) / len(each)
        top = world.leaders(_SHOWN) if kit is None else world.page(kit, 0, _SHOWN)
        held, leaders = _at_ceilings(kits), [Leader(player, plain(rating)) for player, rating in top]
        counts = np.bincount(((each - low) / width).astype(np.intp), minlength=_BARS).tolist()
        bands = [(float(low + (band + 0.5) * width), count) for band, count in enumerate(counts)]
        summaries.append(Summary(name, world.rules, len(each), mean, drift, held, leaders, quality, calibration, bands))
    current, *candidates = (world for _, world in worlds)
    comparisons = [_against(current, *each) for each in zip(candidates, summaries[1:], strict=True)]
    return WhatIf(current.position, summaries[0], comparisons)


def _at_ceilings(kits: Sequence[Standings]) -> dict[str, int]:
    held = Counter[str]()
    for kit in kits:
        for tier, ceiling in zip(kit.rules.tiers, settings_of(kit.rules).ceilings, strict=False):
            held[tier.name] += int(np.count_nonzero(kit.begun & (kit.ratings == ceiling)))
    return dict(+held)


def _against(old: World, new: World, summary: Summary) -> Comparison:
    kits = [(kit, new.by_kit[name]) for name, kit in old.by_kit.items()]
    moves, moved = Counter[tuple[str | None, str | None]](), 0
    for before, after in ((then.standings, now.standings) for then, now in kits):
        both, old_names, new_names = before.begun & after.begun, before.rules.tier_names, after.rules.tier_names
        pairs = np.bincount(before.tiers[both].astype(np.intp) * len(new_names) + after.tiers[both])
        moves.update(dict(zip(product(old_names, new_names), pairs.tolist(), strict=False)))
        moved += int(np.count_nonzero(_gaps(before, after)) + np.count_nonzero(before.begun != after.begun))

    def changes(slots: Callable[[Standings, Standings], Column]) -> list[Change]:
        found = list[Change]()
        for then, now in kits:
            chosen = slots(then.standings, now.standings)
            before, after = then.standings.take(chosen), now.standings.take(chosen)
            found += changes_in(then.name, then.roster.players_in(chosen), before, after)
        return in_order(found)

    def largest(before: Standings, after: Standings) -> Column:
        gaps = _gaps(before, after)
        return np.argpartition(-gaps, min(_SHOWN, len(gaps) - 1))[:_SHOWN]

    movers = sorted((change for change in changes(largest) if change.delta), key=lambda c: -abs(c.delta))
    return Comparison(
        **vars(summary),
        settings=old.rules.differences(new.rules),
        moved=moved,
        biggest_movers=movers[:_SHOWN],
        tier_moves=[
            TierMove(*pair, moves[pair])
            for pair in product(old.rules.all_tier_names, new.rules.all_tier_names)
            if moves[pair]
        ],
        changes=lambda: changes(lambda before, _: before.slots),
    )


def _gaps(before: Standings, after: Standings) -> Column:
    return np.where(before.begun & after.begun, np.abs(after.ratings - before.ratings), 0)


def figure(value: float | None, form: str = ".5f") -> str:
    return "-" if value is None else format(value, form)


def summary_rows(summaries: Sequence[Summary]) -> list[list[str]]:
    """A row for each measure of a what-if: its name, then its value under each rule set."""
    measures: dict[str, Callable[[Summary], str]] = {
        "Standings": lambda s: f"{s.standings:,}",
        "Mean rating": lambda s: figure(s.mean_rating, ".1f"),
        "Drift from the start": lambda s: figure(s.drift, "+.1f"),
        "Held at a ceiling": lambda s: f"{sum(s.at_ceiling.values()):,}",
        "Matches scored": lambda s: f"{s.quality.matches:,}",
        "Log loss (lower is better)": lambda s: figure(s.quality.log_loss),
        "Brier score (lower is better)": lambda s: figure(s.quality.brier),
        "Accuracy": lambda s: figure(s.quality.accuracy, ".1%"),
    }
    return [[name, *map(measure, summaries)] for name, measure in measures.items()]
