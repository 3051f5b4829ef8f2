"""CSV, TSV, spreadsheets and JSON records, all as a header and rows of text."""

import csv
import math
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, time
from itertools import chain, islice
from typing import IO, Any

from pydantic_core import PydanticSerializationError, from_json, to_json

from rating_ledger.adapters.files.options import ReadOptions
from rating_ledger.adapters.files.source import MAX_LINE, Source
from rating_ledger.domain.errors import BadInput, quoted
from rating_ledger.domain.values import plain

Rows = Iterator[tuple[int, list[str]]]
Recognise = Callable[[Sequence[str]], int]
"""How many of a row's cells look like headings."""

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_ROWS_ABOVE_HEADER = 30
_MAX_WORKBOOK_BYTES = 1 << 30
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
    if not start or start[0] == "{":
        lines = [line for line in start.split("\n", 20)[:20] if line.strip()]
        first = _parsed(lines[0]) if lines else {}
        is_wrapper = isinstance(first, dict) and len(lines) == 1 and any(map(_is_records, first.values()))
        is_spread = first is None and ((len(start) == MAX_LINE and len(lines) == 1) or _opens(lines))
        return f"json:{_records_in(source, sheet)}" if is_wrapper or is_spread else "jsonl"
    return f"json:{_records_in(source, sheet)}" if start[0] == "[" and start[1:].lstrip()[:1] in "{]" else "text"


def _opens(lines: list[str]) -> bool:
    """Whether a first line that is not JSON by itself is the start of one document, not a bad event."""
    return lines[0].rstrip()[-1] in "{[," and len(lines) > 1 and not isinstance(_parsed(lines[-1]), dict)


def _parsed(line: str) -> Any:
    try:
        return from_json(line)
    except ValueError:
        return None


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def json_lines(source: Source, kind: str) -> Iterator[tuple[int, str]]:
    """Each object's text, with its line or, in a JSON document, its place in the list."""
    if kind == "jsonl":
        yield from chain.from_iterable(source.passages())
        return
    import ijson

    try:
        with source.text() as text:
            # A list inside an object has been measured already, in the search for it.
            stream = _Bounded(source.name, text, MAX_LINE if kind == "json:item" else math.inf)
            for number, item in enumerate(
                ijson.items(stream, kind.partition(":")[2], buf_size=4096, use_float=True), 1
            ):
                stream.since_record = 0
                if item != []:
                    yield number, to_json(item).decode()
    except (ijson.JSONError, PydanticSerializationError, UnicodeEncodeError) as error:
        raise _not_json(source, error) from None


def _records_in(source: Source, chosen: str | None) -> str:
    """The path to a document's list of records, in ijson's terms."""
    import ijson

    lists: dict[str, str] = {}
    try:
        with source.text() as text:
            stream = _Bounded(source.name, text)
            for prefix, event, _ in ijson.parse(stream, buf_size=4096):
                if len(prefix) > 1000:
                    raise BadInput(f"{source.name} is nested too deeply.")
                if event == "end_map" and f".{prefix}.".find(".item.") == len(prefix) - 4 >= 0:
                    lists[prefix[:-5]], stream.since_record = prefix, 0
                    if prefix == "item" or len(lists) > 100:
                        break
    except (ijson.JSONError, ValueError) as error:
        raise error if isinstance(error, BadInput) else _not_json(source, error) from None
    if len(lists) > 1 and chosen not in lists:
        raise BadInput(f"{source.name} has the lists {quoted(list(lists))}. Choose one with --sheet.")
    return lists[chosen] if chosen in lists else next(iter(lists.values()), "")


def _not_json(source: Source, error: Exception) -> BadInput:
    return BadInput(f"{source.name} is not valid JSON: {' '.join(str(error).split())[:200]}")


@dataclass
class _Bounded:
    """Text as UTF-8 for the parser, which would otherwise hold a record of any size."""

    name: str
    text: IO[str]
    most: float = MAX_LINE
    since_record: int = 0

    def read(self, size: int) -> bytes:
        self.since_record += size
        if self.since_record > self.most:
            raise BadInput(f"{self.name}: a record is over {MAX_LINE:,} characters long.")
        return self.text.read(size).encode()


def json_table(source: Source, kind: str) -> Table:
    """Nested fields are named by dotted path."""
    paths: dict[str, Any] = {}
    for _, line in json_lines(source, kind):
        if isinstance(record := _parsed(line), dict) and len(paths) < 1000:
            paths |= _leaves(record)
    header = list(paths)

    def rows() -> Rows:
        for number, line in json_lines(source, kind):
            if isinstance(record := _parsed(line), dict):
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
            if (
                zipfile.is_zipfile(file)
                and sum(i.file_size for i in zipfile.ZipFile(file).infolist()) > _MAX_WORKBOOK_BYTES
            ):
                raise BadInput(f"{source.name} unpacks to over 1 GiB. Save the sheet as CSV, which streams.")
            file.seek(0)
            book = CalamineWorkbook.from_filelike(file)
        if sheet is not None and sheet not in book.sheet_names:
            raise BadInput(f"{source.name} has no sheet {quoted(sheet)}, only {quoted(book.sheet_names)}.")
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False)
            for name in book.sheet_names
            if sheet in (None, name)
        }
    except (CalamineError, zipfile.BadZipFile) as error:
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
