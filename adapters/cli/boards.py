"""leaderboard, standings and player."""

from typing import Annotated

from typer import Argument, Option

from rating_ledger.adapters.cli.options import (
    DEFAULT_DB,
    At,
    Csv,
    Db,
    Json,
    Kit,
    KnownAt,
    group,
    opened,
    text,
    time,
    when,
)
from rating_ledger.adapters.cli.output import emit, moment, save_csv, say, table
from rating_ledger.adapters.files.columns import columns
from rating_ledger.projections.views.boards import Entry, Leaderboard, Profile, next_steps
from rating_ledger.projections.views.naming import count
from rating_ledger.projections.views.receipts import plus_minus, points, rank_name
from rating_ledger.projections.views.standings import Standing

app = group()


@app.command(epilog="Example: rating-ledger leaderboard --kit sword --around ada --limit 5")
def leaderboard(
    kit: Kit = None,
    limit: Annotated[int | None, Option(min=0, help="Entries to show. Default: 25, or all with --csv.")] = None,
    offset: Annotated[int, Option(min=0, help="Entries to skip.")] = 0,
    around: Annotated[str | None, text("Centre the page on a player.", "PLAYER")] = None,
    at: At = None,
    known_at: KnownAt = None,
    csv: Csv = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """Show a kit's board, or the overall one."""
    limit = 25 if limit is None and not csv else limit
    with opened(db) as ledger:
        board = ledger.leaderboard(kit, limit=limit, offset=offset, around=around, at=time(at), known_at=when(known_at))
    if csv:
        save_csv(csv, db, columns(board.entries, Entry), json)
    if json or not csv:
        emit(board, json, show_board)


def show_entries(entries: list[Entry]) -> None:
    decimals = any(entry.rating % 1 for entry in entries)
    rows = [
        (
            e.rank,
            e.player,
            e.name,
            f"{e.rating:.{decimals:d}f}",
            plus_minus(e.deviation),
            rank_name(e.tier, e.division),
            e.games,
            e.form,
        )
        for e in entries
    ]
    table([">#", "Player", "Name", ">Rating", ">Deviation", "Tier", ">Games", "Form"], rows)


def show_board(board: Leaderboard) -> None:
    say(f"{board.kit or 'Overall'}: {count(board.total, 'placed player')}", bold=True)
    show_entries(board.entries)
    if absent := board.absent:
        placement = f" ({absent.placement})" if absent.placement else ""
        say(f"That player is {absent.reason}{placement}, so this is the end of the board.")
    if not board.total:
        say("Nobody has finished placement. `rating-ledger standings` shows everyone.")


@app.command(epilog="Example: rating-ledger standings --at 2025-03-01 --csv march.csv")
def standings(
    at: At = None,
    known_at: KnownAt = None,
    rules: Annotated[str | None, text("Replay all history under a preset or TOML file.", "RULES", "--rules")] = None,
    csv: Csv = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """List every standing, placed or not, banned or not."""
    with opened(db) as ledger:
        found = ledger.standings(at=time(at), known_at=when(known_at), rules=rules)
        if csv:
            save_csv(csv, db, columns(found, Standing), json)
        if json or not csv:
            emit(found, json, lambda _: _show_standings(found, ledger.names({each.player for each in found})))


def _record(s: Standing) -> tuple[object, ...]:
    return (
        points(s.rating),
        plus_minus(s.deviation),
        rank_name(s.tier, s.division),
        s.games,
        f"{s.wins}-{s.losses}-{s.draws}",
    )


def _show_standings(found: list[Standing], names: dict[str, str]) -> None:
    if not found:
        say("No standings yet. Add results with `rating-ledger import` or `rating-ledger record`.")
    rows = [
        (s.kit, s.player, names.get(s.player), *_record(s), "banned" if s.banned else "" if s.placed else "unplaced")
        for s in sorted(found, key=lambda s: (s.kit, -s.rating))
    ]
    table(["Kit", "Player", "Name", ">Rating", ">Deviation", "Tier", ">Games", "W-L-D", ""], rows)


@app.command(epilog="Example: rating-ledger player ada --known-at yesterday")
def player(
    players: Annotated[list[str], Argument(metavar="PLAYER...", help="Their ids, or their exact display names.")],
    at: At = None,
    known_at: KnownAt = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """Show a player's standing and rank in every kit. With several, --json prints a list."""
    with opened(db) as ledger:
        found = [ledger.player(each, at=time(at), known_at=when(known_at)) for each in players]
    emit(found if found[1:] else found[0], json, lambda _: list(map(_show_profile, found)))


def _show_profile(profile: Profile) -> None:
    overall = (
        "not on the overall board"
        if profile.rating is None
        else f"#{profile.rank} overall, with {points(profile.rating)}"
    )
    say(
        f"{profile.player}{f' ({profile.name})' if profile.name else ''}: {'banned' if profile.banned else overall}",
        bold=True,
    )
    rows = [
        (
            kit.kit,
            kit.rank,
            *_record(kit),
            "idle, so off the board" if kit.hidden else "" if kit.placed else kit.placement or "unplaced",
            next_steps(kit),
            moment(kit.last_played),
        )
        for kit in profile.kits
    ]
    table(["Kit", ">#", ">Rating", ">Deviation", "Tier", ">Games", "W-L-D", "Placement", "Next", "Last played"], rows)
    for kit in profile.kits:
        if kit.ceiling_message:
            say(f"{kit.kit}: {kit.ceiling_message}")
