"""season end, list and show."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from rating_ledger.adapters.cli.effects import ruling
from rating_ledger.adapters.cli.options import (
    DEFAULT_DB,
    Csv,
    Dated,
    Db,
    Json,
    Kit,
    group,
    opened,
    time,
)
from rating_ledger.adapters.cli.output import count, emit, moment, save_csv, say, table
from rating_ledger.projections.views.receipts import points, rank_name

if TYPE_CHECKING:
    from rating_ledger.adapters.ledger.arguments import RulingOptions
    from rating_ledger.adapters.ledger.effects import Effect
    from rating_ledger.adapters.ledger.ledger import Ledger
    from rating_ledger.adapters.ledger.seasons import SeasonTable

app, seasons = group(), group(help="End, list and show seasons.")
app.add_typer(seasons, name="season")
Name = Annotated[str, Argument(metavar="NAME", help="The season's name.")]


@seasons.command(epilog="Example: rating-ledger season end spring --dry-run")
@ruling
def end(
    ledger: "Ledger",
    options: "RulingOptions",
    name: Name,
    at: Dated = None,
) -> "Effect":
    """Fix a season's final table and reset ratings. A season ends only once."""
    effect = ledger.end_season(name, time(at), **options)
    for earlier in ledger.seasons() if effect.duplicates else ():
        if earlier.season == name:
            remedy = f"To move that, first use `retract {earlier.position}`."
            say(f"{name} already ended, at {moment(earlier.ended_at)}. {remedy}", err=True)
    return effect


@seasons.command("list")
def list_seasons(db: Db = DEFAULT_DB, json: Json = False) -> None:
    """List the seasons that have ended."""
    with opened(db) as ledger:
        found = ledger.seasons()
    rows = [(season.season, moment(season.ended_at), season.position) for season in found]
    emit(found, json, lambda _: table(["Season", "Ended", ">Position"], rows) if rows else say("No season has ended."))


@seasons.command(epilog="Example: rating-ledger season show spring --kit sword --csv rewards.csv")
def show(
    name: Name,
    kit: Kit = None,
    limit: Annotated[
        int | None, Option(min=0, help="Entries to show. Default: 25, or all with --csv or --json.")
    ] = None,
    csv: Csv = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """Show a season's final table as awarded, beside the table as since corrected."""
    with opened(db) as ledger:
        season = ledger.season(name, kit, limit=25 if limit is None and not (csv or json) else limit)
    if csv:
        from rating_ledger.adapters.files.columns import columns
        from rating_ledger.adapters.ledger.seasons import SeasonLine

        save_csv(csv, db, columns(season.lines, SeasonLine), json)
    if json or not csv:
        emit(season, json, _show)


def _show(season: "SeasonTable") -> None:
    def shown(rating: float | None) -> str:
        return "-" if rating is None else points(rating)

    say(f"{season.season}, {season.kit or 'overall'}: ended {moment(season.ended_at)}", bold=True)
    differing = {line.player for line in season.differences}
    rows = [
        (
            *(line.player, line.name, line.awarded_rank or "-", shown(line.awarded_rating)),
            *(
                line.rank or "-",
                shown(line.rating),
                rank_name(line.tier, None),
                "differs" if line.player in differing else "",
            ),
        )
        for line in season.lines
    ]
    table(["Player", "Name", ">Awarded #", ">Awarded", ">Corrected #", ">Corrected", "Tier", ""], rows)
    say(
        f"{count(len(differing), 'of these differs', 'of these differ')} from the table as awarded."
        if rows
        else "Nobody was placed."
    )
