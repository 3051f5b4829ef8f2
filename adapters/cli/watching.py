"""flags, dismiss and suspects."""

from functools import partial
from typing import Annotated

from typer import Argument, Option

from rating_ledger.adapters.cli.effects import ruling
from rating_ledger.adapters.cli.options import DEFAULT_DB, Db, Json, Reason, group, opened, span, text
from rating_ledger.adapters.cli.output import emit, moment, say, table
from rating_ledger.adapters.ledger.arguments import RulingOptions
from rating_ledger.adapters.ledger.effects import Effect
from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.domain.events import FlagKind
from rating_ledger.projections.views.flags import Flag
from rating_ledger.projections.views.naming import Names, count
from rating_ledger.projections.views.receipts import points
from rating_ledger.projections.views.suspects import Suspect
from rating_ledger.projections.views.wording import listed, named

app = group()
Kind = Annotated[FlagKind | None, Option(help="Only flags of this kind.")]
OfPlayer = Annotated[str | None, text("Only what concerns this player.", "PLAYER", "--player")]
InKit = Annotated[str | None, text("Only this kit.", "KIT", "--kit")]
Since = Annotated[str | None, text("Only matches from this time on.", "TIME")]
Until = Annotated[str | None, text("Only matches up to this time, or to the end of this date.", "TIME")]
Limit = Annotated[int | None, Option(min=0, help="How many to show. Default: all.")]
Offset = Annotated[int, Option(min=0, help="How many to pass over first.")]


@app.command(epilog="Example: rating-ledger flags --kind rematch --since 7d")
def flags(
    kind: Kind = None,
    player: OfPlayer = None,
    kit: InKit = None,
    since: Since = None,
    until: Until = None,
    dismissed: Annotated[bool, Option("--dismissed", help="List the dismissed flags instead.")] = False,
    limit: Limit = None,
    offset: Offset = 0,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """List matches that deserve a look, newest first. Flags are pointers, never verdicts."""
    with opened(db) as ledger:
        found = ledger.flags(
            kind=kind, player=player, kit=kit, dismissed=dismissed, limit=limit, offset=offset, **span(since, until)
        )
        emit(found, json, partial(_show_flags, Names(ledger.names)))


def _show_flags(names: Names, found: list[Flag]) -> None:
    names.load(player for flag in found for player in flag.players[:5])
    table(["When (UTC)", "Flag", "Match", "Kit", "Players", "Why"], [_flag_row(flag, names) for flag in found])
    if not found:
        say("Nothing is flagged.")


def _flag_row(flag: Flag, names: Names) -> tuple[str, ...]:
    players = " v ".join(map(names, flag.players)) if len(flag.players) == 2 else named(flag.players, names)
    why = flag.detail
    if record := flag.dismissal:
        why += f'; dismissed by {record.actor} at position {record.position}: "{vars(record.event)["reason"]}"'
    return moment(flag.at), flag.kind, flag.match_id, flag.kit, players, why


@app.command(epilog='Example: rating-ledger dismiss m-17 --reason "a tournament"')
@ruling
def dismiss(
    ledger: Ledger,
    options: RulingOptions,
    match_ids: Annotated[list[str], Argument(metavar="MATCH_ID...", help="The matches.")],
    reason: Reason,
    kind: Kind = None,
) -> Effect:
    """Take the flags of these matches off the list. `retract` undoes it."""
    return ledger.dismiss(*match_ids, reason=reason, kind=kind, **options)


@app.command(epilog="Example: rating-ledger suspects --since 90d")
def suspects(
    player: OfPlayer = None,
    kit: InKit = None,
    since: Since = None,
    until: Until = None,
    limit: Limit = None,
    offset: Offset = 0,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """List accounts whose rating came from a few others. It points, and changes no rating."""
    with opened(db) as ledger:
        found = ledger.suspects(player=player, kit=kit, limit=limit, offset=offset, **span(since, until))
        emit(found, json, partial(_show_suspects, Names(ledger.names)))


def _show_suspects(names: Names, found: list[Suspect]) -> None:
    for each in found:
        matches = count(len(each.matches), "match", "matches")
        say(f"{names.with_id(each.player)} in {each.kit}: {points(each.points, '+')} points from {matches}", bold=True)
        say(f"  {each.evidence}")
        say(f"  Matches: {listed(each.matches)}")
    hint = "To see what voiding would do: void --suspect PLAYER --kit KIT --reason TEXT --dry-run, with the same times."
    say(hint if found else "Nobody stands out.")
