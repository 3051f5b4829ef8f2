"""CSV, TSV and their kin, as a table."""

import csv
from collections import deque
from collections.abc import Iterator
from itertools import islice

from rating_ledger.adapters.files.source import Source
from rating_ledger.adapters.files.tables import ROWS_ABOVE_HEADER, UNREADABLE, Recognise, Rows, Table, numbers_for

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}


def text_table(source: Source, recognise: Recognise, no_header: bool) -> Table:
    """The separator and the header are those with which the most headings are recognised."""
    opening = list(islice(source.lines(), ROWS_ABOVE_HEADER))

    def cells(line: str, separator: str) -> list[str]:
        try:
            return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        except csv.Error:
            return []

    readings = [(number, sep, cells(line, sep)) for number, line in enumerate(opening, 1) for sep in _SEPARATORS]
    if no_header:
        separator = max(_SEPARATORS, key=lambda sep: sum(min(len(row), 3) for _, used, row in readings if used == sep))
        top, header, where = (
            0,
            numbers_for(max(len(row) for _, used, row in readings if used == separator)),
            "no header",
        )
    else:
        top, separator, header = max(readings, key=lambda r: (recognise(r[2]), min(len(r[2]), 3), -r[0], len(r[2])))
        where = f"header on line {top}"

    def rows() -> Rows:
        return _rows(islice(source.lines(), top, None), top + 1, separator, len(header))

    return Table(f"text with {_SEPARATORS[separator]}, {where}", header, rows, separator == ";")


def _rows(lines: Iterator[str], number: int, separator: str, width: int) -> Rows:
    """A stray quotation mark spoils only its own line: those that it swallowed are read again."""
    taken, again = list[str](), deque[str]()

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, ""):
            taken.append(line)
            yield line

    while True:
        try:
            for row in csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True):
                if taken[1:] and all(line.count(separator) >= width - 1 for line in taken if line.strip()):
                    raise csv.Error("each line of this cell is a whole row")
                yield number, row
                number += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            limit = csv.field_size_limit()
            is_too_long = len(taken[0]) > limit
            cause = f"a cell is over {limit:,} characters long" if is_too_long else f"a stray quotation mark ({error})"
            yield number, [UNREADABLE, f"{cause}.", taken[0].rstrip("\r\n")[:limit]]
            again.extendleft(reversed(taken[1:]))
            number += 1
            taken.clear()
