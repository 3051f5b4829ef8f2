"""import and import-ratings."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Argument, Option

from rating_ledger.adapters.cli.boards import show_entries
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
from rating_ledger.adapters.cli.output import count, emit, say, working
from rating_ledger.adapters.files.options import RatingsOptions, ReadOptions
from rating_ledger.adapters.ledger.import_check import ImportReport
from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.domain.errors import BadInput, NotFound

app = group()
Files = Annotated[
    list[str], Argument(metavar="FILE...", help='CSV, TSV, xlsx, JSON or JSON Lines; "-" is standard input.')
]
Map = Annotated[list[str] | None, text("Say which column holds a field.", "FIELD=COLUMN", "--map")]
SkipInvalid = Annotated[bool, Option("--skip-invalid", help="Import the good rows, and write the rest to a file.")]
Rejects = Annotated[Path, text("Where --skip-invalid writes. Default: here.", "FOLDER")]
Encoding = Annotated[str, text("The text's encoding. Default: UTF-8.", "NAME")]
Sheet = Annotated[str | None, text("The sheet of a workbook, or the list in a JSON document.", "NAME")]


@app.command("import", epilog="Example: rating-ledger import results.csv --map player_a=Host --map player_b=Guest")
def import_files(
    files: Files,
    mapped: Map = None,
    kit: Annotated[str | None, text("The kit of rows that name none.", "KIT", "--kit")] = None,
    timezone: Annotated[str, text("The zone of times that name none. Default: UTC.", "ZONE")] = "UTC",
    date_format: Annotated[str | None, text("day-first, month-first or a pattern like %d/%m/%Y.", "FORMAT")] = None,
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
    if follow:
        if files != ["-"] or dry_run or mapped:
            raise BadInput("--follow reads events as JSON Lines from standard input (-), with no --dry-run or --map.")
        from rating_ledger.adapters.cli.following import follow_standard_input

        with opened(db, actor, create=True) as ledger:
            return emit(follow_standard_input(ledger, kit), json, _show_report)
    options = ReadOptions(pairs(mapped, "--map", "at=Date"), kit, timezone, date_format, source, encoding, sheet)
    with _importing_into(db, actor, files, dry_run) as ledger, working() as work:
        report = ledger.import_files(
            *files, options=options, skip_invalid=skip_invalid, rejects=rejects, dry_run=dry_run, work=work
        )
    return emit(report, json, _show_report)


@app.command(epilog="Example: rating-ledger import-ratings players.csv --at 2025-03-01 --games 50")
def import_ratings(
    files: Files,
    at: Annotated[str, text("When the ratings held. The same time again is a duplicate.", "TIME")],
    games: Annotated[int | None, Option(min=0, help="Lifetime games, where the file has no count.")] = None,
    deviation: Annotated[float | None, text("The deviation, where the file has none.", "NUMBER")] = None,
    source_start: Annotated[float | None, text("Shift ratings from this starting value to ours.", "RATING")] = None,
    skip_default: Annotated[float | None, text("Leave out ratings still at this value.", "RATING")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace ratings that matches here have earned.")] = False,
    mapped: Map = None,
    kit: Kit = None,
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
    options = ReadOptions(pairs(mapped, "--map", "rating=Elo"), kit, encoding=encoding, sheet=sheet)
    ratings = RatingsOptions(games, source_start, skip_default, overwrite, deviation)
    with _importing_into(db, actor, files, dry_run) as ledger, working() as work:
        report = ledger.import_ratings(
            *files,
            at=time(at) or at,
            how=ratings,
            options=options,
            skip_invalid=skip_invalid,
            rejects=rejects,
            dry_run=dry_run,
            work=work,
        )
    emit(report, json, _show_report)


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


def _show_report(report: ImportReport) -> None:
    for reading in report.readings:
        extras = [f"dates {reading.date_format}"] * bool(reading.date_format) + ["newest first"] * reading.newest_first
        say(f"Read {reading.file} as {', '.join([reading.format, *extras])}.")
        if reading.columns:
            say("  " + ", ".join(f"{field} = {column}" for field, column in reading.columns.items()))
    for problem in report.problems[:20]:
        say(f"Skipped {problem}", err=True)
    for reading in report.readings:
        if reading.rejects_file:
            say(f"Mend the skipped lines in {reading.rejects_file} and import that, or else mend the original.")
    verb = "Would append" if report.dry_run else "Appended"
    rest = f"{count(report.duplicates, 'duplicate')}, {report.skipped:,} skipped"
    say(f"{verb} {count(report.appended, 'event')}; {rest}. The log is at position {report.position:,}.", bold=True)
    if report.top_ten is not None:
        say("The top ten would be:" if report.top_ten else "Nobody would have finished placement.")
        show_entries(report.top_ten)
