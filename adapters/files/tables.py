"""What every kind of file is read as: a header, and rows of text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, time
from typing import Any

from rating_ledger.domain.values import plain

Row = tuple[int, list[str]]
"""A line's number, and its cells."""
Rows = Iterator[Row]
Recognise = Callable[[Sequence[str]], int]
"""How many of a row's cells look like headings."""

ROWS_ABOVE_HEADER = 30
UNREADABLE = "\0"  # Stands first in a row that is only an error message.
NOT_WORKED_OUT = "#FORMULA!"  # Stands for a formula that was saved without its value.


@dataclass(frozen=True)
class Table:
    format: str
    header: list[str]
    rows: Callable[[], Rows]
    decimal_comma: bool = False

    def with_joined(self, columns: Sequence[int]) -> "Table":
        """With a last column that holds the cells of some others."""
        width = len(self.header)

        def rows() -> Rows:
            for line, cells in self.rows():
                padded = cells + [""] * (width - len(cells))
                parts = [padded[index].strip() for index in columns]
                yield line, [*padded[:width], "/".join(parts) if all(parts) else "", *padded[width:]]

        return replace(self, header=[*self.header, " and ".join(self.header[i] for i in columns)], rows=rows)


def cell_at(cells: Sequence[str], index: int) -> str:
    """Trimmed, and empty where the row is too short."""
    return cells[index].strip() if index < len(cells) else ""


def numbers_for(count: int) -> list[str]:
    """The headings of a table that has none."""
    return [str(number) for number in range(1, count + 1)]


def as_text(value: Any) -> str:
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, float):
        # From sixteen digits on it may have been rounded, which the point shows.
        return str(plain(value)) if abs(value) < 1e15 else f"{value:.1f}"
    return "" if value is None else str(value)
