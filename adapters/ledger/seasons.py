"""A season's final board, as it was awarded and as it has been corrected."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from rating_ledger.adapters.engines import each_kit, world_of
from rating_ledger.adapters.ledger.arguments import check_counts
from rating_ledger.adapters.ledger.reading import named, player_id
from rating_ledger.adapters.store.transaction import Transaction
from rating_ledger.domain.errors import NotFound, quoted, suggest
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.timeline import Timeline
from rating_ledger.domain.values import checked_id, from_us, plain
from rating_ledger.projections.tape.chunks import KitTape
from rating_ledger.projections.views.boards import Entry, Leaderboard
from rating_ledger.projections.views.peaks import peaks
from rating_ledger.projections.views.world import World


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
    awarded_division: str | None
    awarded_season_games: int | None
    awarded_peak: float | None
    division: str | None
    season_games: int | None
    peak: float | None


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
    awarded_total: int
    awarded_rules: RuleSet  # Those in force at its end, as was known then,
    rules: RuleSet  # and as is known now.


def table(
    transaction: Transaction,
    season: str,
    kit: str | None,
    limit: int | None,
    offset: int,
    min_games: int,
    around: str | None,
) -> SeasonTable:
    check_counts(min_games=min_games)
    ends = {name: moment for moment, name in transaction.calendar.seasons.items()}
    if season not in ends:
        hint = suggest(season, ends) or f" Those that have: {', '.join(map(quoted, ends)) or 'none'}."
        raise NotFound(f"No season named {quoted(season)} has ended.{hint}")
    if kit is not None:
        transaction.tables.check_kit(checked_id(kit, "kit"))
    end, tapes = ends[season], transaction.load(kit)
    timelines = [Timeline.of(transaction.calendar, position, end) for position in (end.position, transaction.head)]
    worlds = [_eligible(world_of(tapes, timeline), kit, min_games) for timeline in timelines]
    if around is not None:
        around = player_id(transaction, around, "around")
    then, now = (_page(world, kit, limit, offset, around) for world in worlds)
    players = list(dict.fromkeys(entry.player for entry in now.entries + then.entries))
    was, is_now = (
        _entries(world, page, players, tapes, timeline)
        for world, page, timeline in zip(worlds, (then, now), timelines, strict=True)
    )
    named(transaction.session, [*was.values(), *is_now.values()])
    lines = [_line(was.get(player), is_now.get(player)) for player in players]
    differences = [line for line in lines if (line.rank, line.rating) != (line.awarded_rank, line.awarded_rating)]
    tables = then.entries, now.entries, lines, differences, now.total, then.total
    return SeasonTable(season, from_us(end.at_us), kit, *tables, timelines[0].rules.of(kit), timelines[1].rules.of(kit))


def _eligible(world: World, kit: str | None, min_games: int) -> World:
    if min_games:
        world.leave_out(e.player for e in world.leaderboard(kit, limit=None).entries if e.season_games < min_games)
    return world


def _page(world: World, kit: str | None, limit: int | None, offset: int, around: str | None) -> Leaderboard:
    is_there = around and world.entry(world.accounts.of(around), kit)
    return world.leaderboard(kit, limit=limit, offset=offset, around=around if is_there else None)


def _entries(
    world: World, page: Leaderboard, players: list[str], tapes: list[KitTape], timeline: Timeline
) -> dict[str, Entry]:
    """Those of a page, and of the other table's players. Overall, a peak is that of the player's best kit."""
    found = {entry.player: entry for entry in page.entries}
    others = [entry for player in players if player not in found and (entry := world.entry(player, page.kit))]
    world.add_records(others, page.kit)
    found |= {entry.player: entry for entry in others}
    counted = [tape for tape in tapes if page.kit or timeline.rules.of(tape.kit).in_composite]
    by_kit = each_kit(counted, lambda engine, tape: peaks(engine, tape, timeline, found))
    for player, entry in found.items():
        entry.peak = plain(max([entry.rating, *(own[player] for own in by_kit if player in own)]))
    return found


def _line(was: Entry | None, now: Entry | None) -> SeasonLine:
    entry, facts = now or was, ("rank", "rating", "tier", "division", "season_games", "peak")
    assert entry
    awarded = {f"awarded_{fact}": getattr(was, fact, None) for fact in facts}
    cells: dict[str, Any] = awarded | {fact: getattr(now, fact, None) for fact in facts}
    return SeasonLine(entry.player, entry.name, **cells)
