"""What a file holds, in sum: its players, its years and the shapes of its matches."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from rating_ledger.adapters.store.blocks import Block
from rating_ledger.domain.events import Event, MatchFinished, RatingImported
from rating_ledger.domain.values import DAWN_US, DUSK_US

_CENTURIES = 200  # Years.


@dataclass
class Contents:
    """Of one block of events."""

    players: str = ""  # With NUL between, as one text passes between processes quickest.
    first_us: int = DUSK_US
    last_us: int = DAWN_US
    years: Counter[int] = field(default_factory=Counter)
    shapes: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, events: Sequence[Event], block: Block) -> "Contents":
        players = [*block.tape.participants.player, *(e.player for e in events if type(e) is RatingImported)]
        times = block.tape.rows.at_us[block.is_new_match]
        years, counts = np.unique(
            times.astype("datetime64[us]").astype("datetime64[Y]").astype(int) + 1970, return_counts=True
        )
        sizes = Counter(
            tuple([len(side.players) for side in e.sides]) for e in events if type(e) is MatchFinished and e.sides
        )
        sizes[1, 1] += len(times) - sizes.total()
        shapes = Counter[str]()
        for each, count in (+sizes).items():
            shapes[_shape(each)] += count
        span = int(times.min(initial=DUSK_US)), int(times.max(initial=DAWN_US))
        return cls("\0".join(players), *span, Counter(dict(zip(years.tolist(), counts.tolist(), strict=True))), shapes)


def _shape(sizes: Sequence[int]) -> str:
    if len(sizes) == 2:
        return f"{max(sizes)} v {min(sizes)}"
    if max(sizes) == 1:
        return f"{len(sizes)} players"
    return f"{len(sizes)} sides of {max(sizes) if min(sizes) == max(sizes) else f'{min(sizes)} to {max(sizes)}'}"


def believed_years(years: Counter[int]) -> range:
    """Those of the largest run of matches that has no gap of centuries in it."""
    runs: list[list[int]] = []
    for year in sorted(years):
        if not runs or year - runs[-1][-1] >= _CENTURIES:
            runs.append([])
        runs[-1].append(year)
    largest = max(runs, key=lambda run: (sum(years[year] for year in run), run), default=[0, 9999])
    return range(largest[0], largest[-1] + 1)
