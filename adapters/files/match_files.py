"""Reading a file of matches or events from end to end, and judging it as a whole."""

import marshal
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import IO, Any

from pydantic_core import from_json

from rating_ledger.adapters.files import dates, pgn
from rating_ledger.adapters.files.cells import BLANKS
from rating_ledger.adapters.files.contents import believed_years
from rating_ledger.adapters.files.formats import kind_of, table_of
from rating_ledger.adapters.files.headings import columns_named, field_of
from rating_ledger.adapters.files.layouts import VERDICTS, Layout, layout_of, recognising, shell
from rating_ledger.adapters.files.matches import MatchReader, TwoSides
from rating_ledger.adapters.files.mirrors import mirrored_lines
from rating_ledger.adapters.files.options import ReadOptions, each_of
from rating_ledger.adapters.files.parsing import parse_events, parse_rows
from rating_ledger.adapters.files.rankings import Players, Rivals, grouped
from rating_ledger.adapters.files.records import json_lines
from rating_ledger.adapters.files.rejects import rejected_matches
from rating_ledger.adapters.files.source import Source
from rating_ledger.adapters.files.spellings import Spellings, check_not_line_ups
from rating_ledger.adapters.files.staging import Reading, Staged, batched
from rating_ledger.adapters.files.tables import Row, Table
from rating_ledger.adapters.files.unused import check_unused
from rating_ledger.adapters.work import Work
from rating_ledger.domain.errors import BadInput, quoted
from rating_ledger.domain.events import EVENT_TYPES, parse_event

_ONLY_IN_TABLES = {"score", "score_a", "score_b", "result", "loser"}
_READERS: dict[str, type[MatchReader]] = {"a column for each rival": Rivals, "a row for each player": Players}
_MOST_NOTES = 5


def stage(source: Source, options: ReadOptions, spellings: Spellings, spool: IO[bytes], work: Work) -> Staged:
    kind, headings = kind_of(source, options.sheet), recognising(options)
    rough_size = source.path.stat().st_size // (150 if kind == "jsonl" else 60)
    if kind.startswith("json") and not options.describes_a_table and _holds_events(source, kind):
        staged = Staged(source, spool, Reading(source.name, "events in JSON"), kind)
        parts = source.passages() if kind == "jsonl" else batched(json_lines(source, kind))
        staged.take(work.map(partial(parse_events, source.name, options.kit), parts, rough_size), work)
        staged.give_event_ids()
        return staged

    table = table_of(source, kind, options, headings.recognise)
    if len(id_columns := each_of(options.map.get("match_id", ()))) > 1:
        table = table.with_joined(
            [index for each in id_columns for index in columns_named(source.name, table.header, each)]
        )
        options = replace(options, map={**options.map, "match_id": table.header[-1]})
    layout = (
        _layout_of_pgn(source.name, table, options) if kind == "pgn" else layout_of(source.name, table.header, options)
    )
    reader = _reader_of(source.name, table, layout, options, spellings)
    if kind == "workbook" and "duration" in layout.columns:
        _check_durations(source.name, table, layout.columns["duration"])
    check_unused(source.name, reader, table.rows)
    mirrors, unmirrored = mirrored_lines(source.name, reader, table.rows)

    def games() -> Iterator[list[Row]]:
        if layout.kind == "a row for each player" and "match_id" in layout.columns:
            return grouped(source.name, table.rows, layout.columns["match_id"])
        return ([row] for row in table.rows() if row[0] not in mirrors)

    def read(reader: MatchReader) -> Staged:
        columns = {field: table.header[index].strip() for field, index in layout.columns.items()}
        reading = Reading(source.name, table.format, columns, reader.dates.format, layout=layout.kind)
        staged = Staged(source, spool, reading, kind, table)
        staged.take(
            work.map(partial(parse_rows, source.name), _jobs(reader, table, games(), reading), rough_size), work
        )
        return staged

    staged = read(reader)
    years = sum((part.contents.years for part in staged.parts), Counter[int]())
    if any(year not in believed_years(years) for year in years):
        staged = read(reader := replace(reader, years=believed_years(years)))
    staged.number_repeats(options.newest_first)
    staged.rejected = partial(rejected_matches, reader, games)
    _check_columns(staged, layout)
    if options.split is None and not layout.fields("split_at"):
        check_not_line_ups(source.name, staged.players)
    staged.reading.unused = [table.header[index].strip() for index in layout.unused()] if kind != "pgn" else []
    staged.reading.notes = _notes(staged, layout, len(mirrors), unmirrored)
    return staged


def _layout_of_pgn(name: str, table: Table, options: ReadOptions) -> Layout:
    unwanted = {*options.constant, *(["time", "timezone"] if "at" in options.constant else [])}
    tags = {field: tag for tag, field in pgn.TAGS.items() if tag in table.header and field not in unwanted}
    mapped = {**tags, **options.map}
    named = {column for columns in mapped.values() for column in each_of(columns)}
    header = [tag if tag in named or tag.lower() in map(str.lower, named) else "" for tag in table.header]
    found = layout_of(name, header, replace(options, map=mapped, ignore=()))
    return replace(
        found, header=table.header, ignored={i for i, tag in enumerate(table.header) if tag != "Termination"}
    )


def _reader_of(name: str, table: Table, layout: Layout, options: ReadOptions, spellings: Spellings) -> MatchReader:
    for field in options.read:
        if not (layout.fields(field) or (field == "player" and layout.fields("rival"))):
            raise BadInput(f"--read: {name} has no column for {field}. Give --map {field}=COLUMN too.")
    skips = {
        index: frozenset(text.strip().casefold() for text in each_of(texts))
        for column, texts in options.skip.items()
        for index in columns_named(name, table.header, column)
    }
    clock = dates.Dates(dates.zone_named(options.timezone), dates.date_format_named(options.date_format))
    if "at" in layout.constants:
        if dates.EITHER_WAY.search(layout.constants["at"]) and not clock.format:
            raise BadInput("--constant: write the date like at=2025-03-01.")
        clock.read(layout.constants["at"])
    return _READERS.get(layout.kind, TwoSides)(layout, options, clock, table.decimal_comma, spellings, skips)


def _jobs(
    reader: MatchReader, table: Table, games: Iterator[list[Row]], reading: Reading
) -> Iterator[tuple[MatchReader, bytes]]:
    at = reader.layout.columns.get("at", len(table.header))

    def unusual_times(rows: Iterable[Row]) -> Iterator[tuple[int, str]]:
        return ((line, cells[at][:100]) for line, cells in rows if len(cells) > at and cells[at][4:5] != "-")

    for block in batched(games):
        is_unsettled = reading.date_format is None and "at" in reader.layout.columns
        if is_unsettled and any(dates.EITHER_WAY.search(text) for _, text in unusual_times(game[0] for game in block)):
            reading.date_format = dates.settle_order(reading.file, unusual_times(table.rows()))
        yield replace(reader, dates=replace(reader.dates, format=reading.date_format)), marshal.dumps(block, 2)


def _check_durations(name: str, table: Table, column: int) -> None:
    """A spreadsheet takes a typed 3:25 as hours and minutes. Then no cell has any seconds."""
    cells = [cell for _, row in table.rows() if (cell := row[column]).lower() not in BLANKS]
    clocks = [cell for cell in cells if re.fullmatch(r"(\d+ days?, )?\d+:\d\d:\d\d(\.\d+)?", cell)]
    if clocks and all(cell.endswith(":00") for cell in clocks):
        raise BadInput(
            f"{name}: durations such as {quoted(clocks[0][:-3])} were saved as hours and minutes, and may have been "
            "typed as minutes and seconds. Give them in seconds, or as text; or give --ignore "
            f"{shell(table.header[column])}."
        )


def _check_columns(staged: Staged, layout: Layout) -> None:
    """Where a whole column is misread, the rows that do get through are no fair sample, and may be backwards."""
    faults = [fault for part in staged.parts for fault in part.unreadable]
    rows, first = staged.size + len(faults), dict(zip(faults[::-1], staged.problems[::-1], strict=True))
    for field, count in Counter(field for field, _ in faults if layout.fields(field)).most_common():
        texts = Counter(text for each, text in faults if each == field)
        ((text, repeats),) = texts.most_common(1)
        is_a_code = field in VERDICTS and (
            (repeats >= max(rows / 5, 2) and text) or (field == "winner" and "0" in texts)
        )
        if is_a_code or count > max(rows / 2, 2):
            problem = first[field, "0" if field == "winner" and "0" in texts else text]
            column = quoted(layout.header[layout.columns[field]].strip()) if field in layout.columns else "the constant"
            raise BadInput(
                f"{staged.source.name}: {column} cannot be read as {field} in {count:,} of {rows:,} matches, so "
                f"nothing was stored. On line {problem.line}, {problem.message} {_remedy(field, texts)}"
            )


def _remedy(field: str, texts: Counter[str]) -> str:
    if field == "at":
        return "If that column holds no dates, give --map at=COLUMN; if the file has none, --constant at=2025-03-01."
    if field == "winner" and "0" in texts:
        return "If 0 is the first player and 1 the second, give --read winner:0=a --read winner:1=b."
    if field in VERDICTS and len(texts) <= 5:
        flags = " ".join(f"--read {shell(f'{field}:{text}=MEANING')}" for text in texts)
        return f"Say what its texts mean with {flags}, or leave such rows out with --skip COLUMN=TEXT."
    return f"If another column holds it, give --map {field_of(field)}=COLUMN; if none does, --ignore this one."


def _notes(staged: Staged, layout: Layout, mirrors: int, unmirrored: int) -> list[str]:
    notes = []
    if mirrors:
        which = f"{2 * mirrors:,} rows have" if unmirrored else "Every row has"
        notes.append(f"{which} a mirror, the same game from the other side, so each game counts once.")
    remarks = sum((part.remarks for part in staged.parts), Counter[tuple[int, str]]())
    for (index, text), count in remarks.most_common(_MOST_NOTES):
        heading = layout.header[index].strip()
        rows = f"{count:,} matches whose" if count > 1 else "1 match whose"
        notes.append(
            f"It counts {rows} {heading} is {quoted(text)}. To leave such out, give --skip "
            f"{shell(f'{heading}={text}')}."
        )
    return notes


def _holds_events(source: Source, kind: str) -> bool:
    """Whether a JSON file is in the ledger's own shape, and so is held to it."""
    records = []
    for _, line in islice(json_lines(source, kind), 20):
        try:
            records.append(from_json(line))
        except ValueError:
            continue
    shapes = [record for record in records if isinstance(record, dict)]
    if any("rating_ledger_export" in record for record in shapes):
        raise BadInput(f"{source.name} is an export. Make a ledger from it with `restore`.")
    return (
        not shapes
        or all(map(_is_an_event, shapes))
        or any(
            str(record.get("type")) in EVENT_TYPES
            or isinstance(record.get("sides"), list)
            or (
                (
                    len(record.keys() & {"type", "match_id", "at", "player_a", "player_b"}) >= 3
                    and record.keys() >= {"match_id", "at"}
                )
                and not record.keys() & _ONLY_IN_TABLES
            )
            for record in shapes
        )
    )


def _is_an_event(record: dict[str, Any]) -> bool:
    try:
        return bool(parse_event(record))
    except BadInput:
        return False
