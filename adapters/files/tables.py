"""CSV, TSV, spreadsheets and JSON records, all as a header and rows of text."""

import csv
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, time
from itertools import islice
from typing import Any
from xml.etree.ElementTree import ParseError

from rating_ledger.adapters.files.options import ReadOptions
from rating_ledger.adapters.files.records import json_kind, json_lines, parsed
from rating_ledger.adapters.files.source import MAX_LINE, Source
from rating_ledger.adapters.files.workbook_size import check_size
from rating_ledger.domain.errors import BadInput, quoted
from rating_ledger.domain.values import plain

Rows = Iterator[tuple[int, list[str]]]
Recognise = Callable[[Sequence[str]], int]
"""How many of a row's cells look like headings."""

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_ROWS_ABOVE_HEADER = 30
UNREADABLE = "\0"  # Stands first in a row that is only an error message.


@dataclass(frozen=True)
class Table:
    format: str
    header: list[str]
    rows: Callable[[], Rows]  # With their line numbers.
    decimal_comma: bool = False


def kind_of(source: Source, sheet: str | None = None) -> str:
    """Going by content, since standard input has no name: "workbook", "text", "jsonl" or "json:PATH"."""
    with source.binary() as file:
        if file.read(4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            return "workbook"
    with source.text() as text:
        start = text.read(MAX_LINE).lstrip()
    if "\0" in start[:200]:
        raise BadInput(f"{source.name} is not a text file. If it is UTF-16, give --encoding utf-16.")
    return json_kind(source, start, sheet) or "text"


def json_table(source: Source, kind: str) -> Table:
    """Nested fields are named by dotted path."""
    paths: dict[str, Any] = {}
    for _, line in json_lines(source, kind):
        if isinstance(record := parsed(line), dict) and len(paths) < 1000:
            paths |= _leaves(record)
    header = list(paths)

    def rows() -> Rows:
        for number, line in json_lines(source, kind):
            if isinstance(record := parsed(line), dict):
                leaves = _leaves(record)
                yield number, [_text(leaves.get(path)) for path in header]
            else:
                yield number, [UNREADABLE, "not a JSON object", line]

    return Table("JSON records", header, rows)


def _leaves(value: Any, path: str = "") -> dict[str, Any]:
    leaves: dict[str, Any] = {}
    for key, item in value.items() if isinstance(value, dict) else enumerate(value[:10]):
        if isinstance(item, dict | list):
            leaves |= _leaves(item, f"{path}{key}.")
        else:
            leaves[f"{path}{key}"] = item
    return leaves


def _text(value: Any) -> str:
    if isinstance(value, date | time):
        return value.isoformat()
    return "" if value is None else str(plain(value) if isinstance(value, float) else value)


def text_table(source: Source, recognise: Recognise) -> Table:
    """The separator and the header are those with which the most headings are recognised."""
    opening = list(islice(source.lines(), _ROWS_ABOVE_HEADER))

    def cells(line: str, separator: str) -> list[str]:
        try:
            return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        except csv.Error:
            return []

    readings = [(number, sep, cells(line, sep)) for number, line in enumerate(opening, 1) for sep in _SEPARATORS]
    top, separator, header = max(readings, key=lambda r: (recognise(r[2]), min(len(r[2]), 3), -r[0], len(r[2])))

    def rows() -> Rows:
        reader = csv.reader(islice(source.lines(), top, None), delimiter=separator, skipinitialspace=True, strict=True)
        number = top + 1
        try:
            for row in reader:
                yield number, row
                number = top + reader.line_num + 1
        except csv.Error as error:
            limit = f"A cell holds at most {csv.field_size_limit():,} characters"
            raise BadInput(f"{source.name}:{number}: {error}. Look for a stray quotation mark. {limit}.") from None

    return Table(f"text with {_SEPARATORS[separator]}, header on line {top}", header, rows, separator == ";")


def workbook_table(source: Source, recognise: Recognise, sheet: str | None) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with source.binary() as file:
            if zipfile.is_zipfile(file):
                check_size(source.name, zipfile.ZipFile(file), sheet)
            file.seek(0)
            book = CalamineWorkbook.from_filelike(file)
        if sheet is not None and sheet not in book.sheet_names:
            raise BadInput(f"{source.name} has no sheet {quoted(sheet)}, only {quoted(book.sheet_names)}.")
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False)
            for name in book.sheet_names
            if sheet in (None, name)
        }
    except (CalamineError, zipfile.BadZipFile, ParseError) as error:
        raise BadInput(f"{source.name} is not a workbook that can be read: {error}") from None

    def rows(name: str, after: int = 0) -> Rows:
        numbered = enumerate(sheets[name].iter_rows() if sheets[name].height else (), 1)
        return ((number, list(map(_text, row))) for number, row in islice(numbered, after, None))

    tops = {
        name: max(islice(rows(name), _ROWS_ABOVE_HEADER), key=lambda row: recognise(row[1]), default=(0, []))
        for name in sheets
    }
    likely = [name for name, (_, header) in tops.items() if recognise(header) >= 2] or list(tops)[:1]
    if len(likely) != 1:
        raise BadInput(f"{source.name} has data on the sheets {quoted(likely)}. Choose one with --sheet.")
    top, header = tops[likely[0]]
    return Table(f"sheet {quoted(likely[0])}, header on row {top}", header, lambda: rows(likely[0], top))


def table_of(source: Source, kind: str, options: ReadOptions, recognise: Recognise) -> Table:
    if kind == "workbook":
        return workbook_table(source, recognise, options.sheet)
    return text_table(source, recognise) if kind == "text" else json_table(source, kind)
