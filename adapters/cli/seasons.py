"""season end, schedule, list and show."""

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
    text,
    time,
)
from rating_ledger.adapters.cli.output import emit, moment, save_csv, say, table
from rating_ledger.domain.errors import BadInput
from rating_ledger.projections.views.naming import count
from rating_ledger.projections.views.receipts import points, rank_name

if TYPE_CHECKING:
    from rating_ledger.adapters.ledger.arguments import RulingOptions
    from rating_ledger.adapters.ledger.effects import Effect
    from rating_ledger.adapters.ledger.ledger import Ledger
    from rating_ledger.adapters.ledger.seasons import SeasonTable

app, seasons = group(), group(help="End, schedule, list and show seasons.")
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


@seasons.command(epilog="Example: rating-ledger season schedule spring --at 2030-06-01T00:00:00Z")
@ruling
def schedule(
    ledger: "Ledger",
    options: "RulingOptions",
    name: Name,
    at: Annotated[str | None, text("When it is to end.", "TIME")] = None,
    cancel: Annotated[bool, Option("--cancel", help="Call its end off.")] = False,
) -> "Effect":
    """Set or move the time at which a season ends. A running server then ends it, once."""
    if cancel == (at is not None):
        raise BadInput("Give either --at TIME or --cancel.")
    return ledger.schedule_season(name, time(at), **options)


@seasons.command("list")
def list_seasons(db: Db = DEFAULT_DB, json: Json = False) -> None:
    """List the seasons that have ended, and say when the next are to."""
    with opened(db) as ledger:
        found, coming = ledger.seasons(), ledger.schedule()
    rows = [(season.season, moment(season.ended_at), season.position) for season in found]
    emit(found, json, lambda _: table(["Season", "Ended", ">Position"], rows) if rows else say("No season has ended."))
    for each in coming:
        say(f"{each.season} is to end at {moment(each.ends_at)} UTC.", err=json)


@seasons.command(epilog="Example: rating-ledger season show spring --kit sword --csv rewards.csv")
def show(
    name: Name,
    kit: Kit = None,
    limit: Annotated[
        int | None, Option(min=0, help="Entries to show. Default: 25, or all with --csv or --json.")
    ] = None,
    min_games: Annotated[int, Option(min=0, help="Leave out anyone with fewer games, and rank the rest afresh.")] = 0,
    csv: Csv = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """Show a season's final table as awarded, beside the table as since corrected."""
    with opened(db) as ledger:
        season = ledger.season(
            name, kit, limit=25 if limit is None and not (csv or json) else limit, min_games=min_games
        )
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
                rank_name(line.tier, line.division),
                line.season_games,
                shown(line.peak),
                "differs" if line.player in differing else "",
            ),
        )
        for line in season.lines
    ]
    table(
        ["Player", "Name", ">Awarded #", ">Awarded", ">Corrected #", ">Corrected", "Tier", ">Games", ">Peak", ""], rows
    )
    say(
        f"{count(len(differing), 'of these differs', 'of these differ')} from the table as awarded."
        if rows
        else "Nobody was placed."
    )
