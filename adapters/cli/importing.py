"""import and import-ratings."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from typer import Argument, Option

from rating_ledger.adapters.cli.import_report import show_report
from rating_ledger.adapters.cli.options import (
    DEFAULT_DB,
    Actor,
    Db,
    DryRun,
    Json,
    Kit,
    group,
    opened,
    pairs,
    text,
    time,
)
from rating_ledger.adapters.cli.output import emit, working
from rating_ledger.adapters.files.options import RatingsOptions, ReadOptions
from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.domain.errors import BadInput, NotFound, quoted
from rating_ledger.projections.views.naming import Names

app = group()
Files = Annotated[
    list[str], Argument(metavar="FILE...", help='CSV, TSV, xlsx, PGN, JSON or JSON Lines; "-" is standard input.')
]
Map = Annotated[
    list[str] | None, text("Say which column holds a field. Repeat it for a team's columns.", "FIELD=COLUMN", "--map")
]
SkipInvalid = Annotated[bool, Option("--skip-invalid", help="Import the good rows, and write the rest to a file.")]
Rejects = Annotated[Path, text("Where --skip-invalid writes. Default: here.", "FOLDER")]
Encoding = Annotated[str, text("The text's encoding. Default: UTF-8.", "NAME")]
Sheet = Annotated[str | None, text("The sheet of a workbook, or the list in a JSON document.", "NAME")]
Timezone = Annotated[str, text("The zone of times that name none. Default: UTC.", "ZONE")]
DateFormat = Annotated[str | None, text("day-first, month-first or a pattern like %d/%m/%Y.", "FORMAT")]
Ignore = Annotated[list[str] | None, text("Take no notice of a column.", "COLUMN", "--ignore")]
NoHeader = Annotated[bool, Option("--no-header", help="The first row is data. Columns are named 1, 2, 3 and so on.")]
Twins = Annotated[
    Literal["same", "distinct"] | None, Option(help="Whether names that differ only in case or spaces are one player.")
]


@app.command("import", epilog="Example: rating-ledger import results.csv --map player_a=Host --map player_b=Guest")
def import_files(
    files: Files,
    mapped: Map = None,
    kit: Annotated[str | None, text("The kit of rows that name none.", "KIT", "--kit")] = None,
    split: Annotated[str | None, text('What separates the players in a cell, or "none".', "SEP", "--split")] = None,
    ffa: Annotated[bool, Option("--ffa", help="Each player's column is a side of its own.")] = False,
    mirrors: Annotated[
        Literal["merge", "keep"] | None, Option(help="Whether a game given from each side counts once.")
    ] = None,
    constant: Annotated[list[str] | None, text("Give every row this value.", "FIELD=VALUE", "--constant")] = None,
    read: Annotated[list[str] | None, text("Say what a cell's text means.", "FIELD:TEXT=MEANING", "--read")] = None,
    skip: Annotated[list[str] | None, text("Leave out the rows that have this.", "COLUMN=TEXT", "--skip")] = None,
    ignore: Ignore = None,
    no_header: NoHeader = False,
    newest_first: Annotated[bool, Option("--newest-first", help="The rows run from the latest game back.")] = False,
    twins: Twins = None,
    timezone: Timezone = "UTC",
    date_format: DateFormat = None,
    source: Annotated[str | None, text("Mark rows without ids as other games than any before.", "NAME")] = None,
    encoding: Encoding = "utf-8-sig",
    sheet: Sheet = None,
    skip_invalid: SkipInvalid = False,
    rejects: Rejects = Path(),
    dry_run: DryRun = False,
    follow: Annotated[bool, Option("--follow", help="Commit JSON Lines from a pipe as they arrive.")] = False,
    actor: Actor = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """Import matches or events. Importing a file again adds only what is new."""
    options = ReadOptions(
        _repeated(mapped, "--map", "at=Date"),
        *(kit, timezone, date_format, source, encoding, sheet),
        split=split,
        ffa=ffa,
        mirrors=mirrors,
        constant=pairs(constant, "--constant", "at=2025-03-01"),
        read=_meanings(read),
        skip=_repeated(skip, "--skip", "Comment=Walkover"),
        ignore=ignore or (),
        no_header=no_header,
        newest_first=newest_first,
        twins=twins,
    )
    if follow:
        if files != ["-"] or dry_run or options.describes_a_table:
            raise BadInput(
                "--follow reads events as JSON Lines from standard input (-), with no --dry-run and no options for "
                "tables."
            )
        from rating_ledger.adapters.cli.following import follow_standard_input

        with opened(db, actor, create=True) as ledger:
            return emit(follow_standard_input(ledger, kit), json, partial(show_report, Names(ledger.names)))
    with _importing_into(db, actor, files, dry_run) as ledger:
        with working() as work:
            report = ledger.import_files(
                *files, options=options, skip_invalid=skip_invalid, rejects=rejects, dry_run=dry_run, work=work
            )
        return emit(report, json, partial(show_report, Names(ledger.names)))


@app.command(epilog="Example: rating-ledger import-ratings players.csv --at 2025-03-01 --games 50")
def import_ratings(
    files: Files,
    at: Annotated[str, text("When the ratings held. The same time again is a duplicate.", "TIME")],
    games: Annotated[int | None, Option(min=0, help="Lifetime games, where the file has no count.")] = None,
    season_games: Annotated[
        int | None, Option(min=0, help="Games this season, where the file has no count. Default: the lifetime games.")
    ] = None,
    deviation: Annotated[float | None, text("The deviation, where the file has none.", "NUMBER")] = None,
    source_start: Annotated[float | None, text("Shift ratings from this starting value to ours.", "RATING")] = None,
    skip_default: Annotated[float | None, text("Leave out ratings still at this value.", "RATING")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace ratings that matches here have earned.")] = False,
    mapped: Map = None,
    kit: Kit = None,
    ignore: Ignore = None,
    no_header: NoHeader = False,
    twins: Twins = None,
    timezone: Timezone = "UTC",
    date_format: DateFormat = None,
    encoding: Encoding = "utf-8-sig",
    sheet: Sheet = None,
    skip_invalid: SkipInvalid = False,
    rejects: Rejects = Path(),
    dry_run: DryRun = False,
    actor: Actor = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """Import opening balances from another system's table of ratings."""
    if not at[:4].isdecimal():
        raise BadInput("--at: give a fixed time, such as 2025-03-01, so that a second run is a duplicate.")
    options = ReadOptions(
        pairs(mapped, "--map", "rating=Elo"),
        kit,
        timezone,
        date_format,
        None,
        encoding,
        sheet,
        ignore=ignore or (),
        no_header=no_header,
        twins=twins,
    )
    ratings = RatingsOptions(games, source_start, skip_default, overwrite, deviation, season_games)
    how: dict[str, Any] = {"options": options, "skip_invalid": skip_invalid, "rejects": rejects, "dry_run": dry_run}
    with _importing_into(db, actor, files, dry_run) as ledger:
        with working() as work:
            report = ledger.import_ratings(*files, at=time(at) or at, how=ratings, work=work, **how)
        emit(report, json, partial(show_report, Names(ledger.names)))


def _repeated(items: list[str] | None, flag: str, example: str) -> dict[str, list[str]]:
    found = defaultdict(list)
    for item in items or ():
        for key, value in pairs([item], flag, example).items():
            found[key].append(value)
    return dict(found)


def _meanings(items: list[str] | None) -> dict[str, dict[str, str]]:
    found = defaultdict[str, dict[str, str]](dict)
    for item in items or ():
        if not (parts := re.fullmatch(r"\s*(\w+):(.*)=(.*)", item, re.DOTALL)):
            raise BadInput(f"--read: {quoted(item)} needs a field, a text and its meaning, as in --read winner:0=a.")
        found[parts[1]][parts[2]] = parts[3].strip()
    return dict(found)


@contextmanager
def _importing_into(db: str, actor: str | None, files: list[str], dry_run: bool) -> Iterator[Ledger]:
    """A dry run creates no ledger: where there is none, it tries the files on a throwaway one."""
    for file in files:
        if file != "-" and not Path(file).exists():
            raise NotFound(f"There is no file {file}. Check the path.")
    with TemporaryDirectory() as folder:
        try:
            ledger = opened(db, actor, create=not dry_run)
        except NotFound:
            ledger = Ledger.open(f"{folder}/trial.db", actor=actor)
        with ledger:
            yield ledger
