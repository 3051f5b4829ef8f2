"""Results as columns for a data frame, or as CSV for a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Mapping
from dataclasses import fields
from datetime import datetime
from typing import IO, Any

from rating_ledger.domain.values import iso

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_FLOATS = {"rating", "delta", "before", "after", "deviation"}


def columns(rows: Any, shape: type | None = None) -> dict[str, list[Any]]:
    """Standings, board entries, statement lines or changes, as `pandas.DataFrame` and `polars.DataFrame` take them.

    A board, statement, season table or effect gives its rows.
    `shape` is the rows' class, for the headings of a list that may be empty.
    """
    rows = getattr(rows, "entries", getattr(rows, "lines", getattr(rows, "changes", rows)))
    names = [field.name for field in fields(shape or rows[0])] if shape or rows else []
    table = {name: [getattr(row, name) for row in rows] for name in names}
    # polars wants one type in a column, and whole ratings are ints.
    for name in _FLOATS & table.keys():
        if any(isinstance(value, float) for value in table[name]):
            table[name] = [None if value is None else float(value) for value in table[name]]
    return table


def write_csv(out: IO[str], table: Mapping[str, Iterable[Any]]) -> None:
    """The byte-order mark tells a spreadsheet that this is UTF-8."""
    out.write("\ufeff")
    writer = csv.writer(out)
    writer.writerow(map(_cell, table))
    writer.writerows(zip(*(map(_cell, column) for column in table.values()), strict=True))


def _cell(value: Any) -> Any:
    if isinstance(value, tuple):
        value = "; ".join(value)
    if isinstance(value, str):
        return "'" + value if _FORMULA.match(value) else value
    return iso(value) if isinstance(value, datetime) else value
