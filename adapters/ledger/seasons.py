"""A season's final board, as it was awarded and as it has been corrected."""

from dataclasses import dataclass
from datetime import datetime

from rating_ledger.adapters.engines import world_of
from rating_ledger.adapters.ledger.reading import named
from rating_ledger.adapters.store.store import Transaction
from rating_ledger.domain.errors import NotFound, quoted, suggest
from rating_ledger.domain.timeline import Timeline
from rating_ledger.domain.values import checked_id, from_us
from rating_ledger.projections.views.boards import Entry


@dataclass(frozen=True)
class SeasonLine:
    """A player's place in both tables. None means that they are not in that one."""

    player: str
    name: str | None
    awarded_rank: int | None
    awarded_rating: float | None
    awarded_tier: str | None
    rank: int | None
    rating: float | None
    tier: str | None


@dataclass(frozen=True)
class SeasonTable:
    """A season's final board: as it stood when the season was ended, and with all recorded since."""

    season: str
    ended_at: datetime
    kit: str | None
    awarded: list[Entry]
    corrected: list[Entry]
    lines: list[SeasonLine]
    differences: list[SeasonLine]
    total: int  # Of the corrected table, whatever the limit.


def table(transaction: Transaction, season: str, kit: str | None, limit: int | None, offset: int) -> SeasonTable:
    ends = {name: moment for moment, name in transaction.calendar.seasons.items()}
    if season not in ends:
        hint = suggest(season, ends) or f" Those that have: {', '.join(map(quoted, ends)) or 'none'}."
        raise NotFound(f"No season named {quoted(season)} has ended.{hint}")
    if kit is not None:
        transaction.tables.check_kit(checked_id(kit, "kit"))
    end, tapes = ends[season], transaction.load(kit)
    then, now = (world_of(tapes, Timeline.of(transaction.calendar, p, end)) for p in (end.position, transaction.head))
    pages = [world.leaderboard(kit, limit=limit, offset=offset) for world in (then, now)]
    awarded, corrected = (named(transaction.session, page.entries) for page in pages)
    was, is_now = ({entry.player: entry for entry in entries} for entries in (awarded, corrected))
    shown = {entry.player: entry.name for entry in corrected + awarded}
    lines = [
        SeasonLine(p, name, *_place(was.get(p) or then.entry(p, kit)), *_place(is_now.get(p) or now.entry(p, kit)))
        for p, name in shown.items()
    ]
    differences = [line for line in lines if (line.rank, line.rating) != (line.awarded_rank, line.awarded_rating)]
    return SeasonTable(season, from_us(end.at_us), kit, awarded, corrected, lines, differences, pages[-1].total)


def _place(entry: Entry | None) -> tuple[int | None, float | None, str | None]:
    return (entry.rank, entry.rating, entry.tier) if entry else (None, None, None)
