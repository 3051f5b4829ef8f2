"""Flags for a sender's slips: a misspelt kit, and a clock that is years out."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from rating_ledger.domain.errors import quoted
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.values import DAY_US, from_us
from rating_ledger.projections.tape.chunks import KitTape
from rating_ledger.projections.views.flags import Flag, Played

_YEAR_US = 365 * DAY_US
_GAP_US = 10 * _YEAR_US
_TIMES_AS_MANY = 5


def misspelt_kits(kits: Sequence[Played], rules: RuleSet) -> Iterator[Flag]:
    """The first match of a kit whose name is one slip from that of a much busier one."""
    alike = defaultdict(list)
    for kit in kits:
        for spelling in _spellings(kit.kit):
            alike[spelling].append(kit)
    for kit in kits:
        meant = max((other for each in _spellings(kit.kit) for other in alike[each]), key=lambda other: other.tape.size)
        if 0 < _TIMES_AS_MANY * kit.tape.size <= meant.tape.size and kit.kit not in rules.kits:
            sizes = f"{kit.tape.size:,} against {meant.tape.size:,}"
            yield kit.flag("misspelt_kit", 0, f"this kit may be meant as {quoted(meant.kit)}; its matches are {sizes}")


def _spellings(name: str) -> set[tuple[str, str]]:
    """Two names share one if a letter was added, left out, changed or moved. Digits are meant, as in 2v2 and 3v3."""
    letters, digits = re.sub(r"[\W\d_]", "", name.casefold()), re.sub(r"\D", "", name)
    shorter = [letters[:index] + letters[index + 1 :] for index in range(len(letters))] if len(letters) > 3 else []
    return {(each, digits) for each in [letters, *shorter]}


def implausible_times(kits: Sequence[Played], recorded_us: Callable[[int], int]) -> Iterator[Flag]:
    """Matches of one year that come ten years before any other, and before they were recorded.

    That is how a clock looks which has lost the date. An old event that was imported whole is not flagged.
    """
    times = [kit.tape.rows.at_us for kit in kits if kit.tape.size]
    days = np.unique(np.concatenate([own[np.diff(own // DAY_US, prepend=2**40) != 0] for own in times] or [[]]))
    edges = [0, *(np.flatnonzero(np.diff(days) >= _GAP_US) + 1).tolist(), len(days)] if times else []
    for start, stop in pairwise(edges):
        first_us, last_us = int(days[start]), int(days[stop - 1]) + DAY_US
        if last_us - first_us > _YEAR_US:
            continue
        spans = [(kit, slice(*kit.tape.rows.at_us.searchsorted([first_us, last_us]))) for kit in kits]
        origins = np.concatenate([kit.tape.rows.origin[span] for kit, span in spans])
        earliest, latest = recorded_us(int(origins.min())), recorded_us(int(origins.max()))
        is_one_import = earliest == latest and 1 < len(origins) == np.ptp(origins) + 1
        if earliest - last_us >= _GAP_US and (not is_one_import or from_us(first_us).year == 1970):
            detail = "it is dated over ten years before it was recorded, and before any other match"
            yield from (
                kit.flag("implausible_time", row, detail) for kit, span in spans for row in range(span.start, span.stop)
            )


def may_have_slips(tapes: Sequence[KitTape], last_recorded_us: int) -> bool:
    """From names and first times alone, so that the flags of a short span seldom need the whole tape."""
    spellings = [spelling for tape in tapes for spelling in _spellings(tape.kit)]
    earliest_us = min((tape.chunks[0].first.at_us for tape in tapes if tape.chunks), default=last_recorded_us)
    return len(set(spellings)) < len(spellings) or last_recorded_us - earliest_us >= _GAP_US
