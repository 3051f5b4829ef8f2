"""Measuring an xlsx workbook before it is loaded.

The reader holds each sheet as a full rectangle, and a copy of a shared text for every cell that shows it. So a very
small file can ask for gigabytes. It also gives a formula that has no saved value as an empty cell, so those are noted.
"""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

from rating_ledger.domain.errors import BadInput, quoted

_MOST_BYTES = 1 << 30
_MOST_TEXT_BYTES = 1 << 28
_MOST_EMPTY_CELLS = 4_000_000  # Or, in a large sheet, this many for each that is filled:
_EMPTY_FOR_EACH_FILLED = 8
_MOST_EXPANSION = 100  # Of anything over the size below. Real sheets shrink to between a fifth and a twentieth.
_SMALL_BYTES = 1 << 26
_AS_CSV = "Save the sheet as CSV, which streams."

_BOOK, _LINKS, _TEXTS = "xl/workbook.xml", "xl/_rels/workbook.xml.rels", "xl/sharedstrings.xml"
_FILLED_CELL = re.compile(rb"""\sr=["']([A-Z]+)(\d+)["'][^>]*(?<!/)>\s*<(?!/)""")
_SHARED_TEXT = re.compile(rb"""\st=["']s["'][^>]*>\s*<[\w:]*v>(\d{1,9})<""")
_FORMULA_ALONE = re.compile(
    rb"""\sr=["']([A-Z]+)(\d+)["'](?![^>]*\st=["']str)[^>]*>\s*<[\w:]*f\b(?:[^>]*/>|[^<]*</[\w:]*f>)\s*+(?!<[\w:]*v>[^<])"""
)
_TEXT_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si/>")
_CELL_END = re.compile(rb".*</(?:\w+:)?(?:c|si)>", re.DOTALL)


@dataclass
class Sheet:
    filled: int = 0
    text_bytes: int = 0
    last_row: int = 0
    last_column: bytes = b""
    not_worked_out: dict[int, list[int]] = field(default_factory=dict)  # Columns by row, both counted from 1.

    @property
    def empty(self) -> int:
        return _number_of(self.last_column) * self.last_row - self.filled


def _number_of(column: bytes) -> int:
    number = 0
    for letter in column:
        number = 26 * number + letter - ord("A") + 1
    return number


def measure(name: str, book: ZipFile, chosen: str | None) -> dict[str, Sheet]:
    """Refuse a workbook if the sheet `chosen`, or with None all of them, would not fit in reasonable memory."""
    packed, unpacked = sum(i.compress_size for i in book.infolist()), sum(i.file_size for i in book.infolist())
    if unpacked > min(_MOST_BYTES, max(_SMALL_BYTES, _MOST_EXPANSION * packed)):
        raise BadInput(f"{name} unpacks to {unpacked >> 20:,} MiB, which is too much. {_AS_CSV}")
    parts = {part.lower(): part for part in book.namelist()}
    if not parts.keys() >= {_BOOK, _LINKS}:
        return {}
    shared = _pieces(book, parts[_TEXTS]) if _TEXTS in parts else ()
    lengths = [len(text) for piece in shared for text in _TEXT_END.split(piece)[:-1]]
    sheets, empty, text_bytes = {}, 0, 0
    for title, part in _sheets(book, parts):
        if chosen in (None, title):
            sheet = sheets[title] = _measured(_pieces(book, part), lengths)
            empty += max(0, sheet.empty - _EMPTY_FOR_EACH_FILLED * sheet.filled)
            text_bytes += sheet.text_bytes
            if empty > _MOST_EMPTY_CELLS:
                raise BadInput(
                    f"{name}: sheet {quoted(title)} reaches to {sheet.last_column.decode()}{sheet.last_row}, and is "
                    "nearly all empty. Delete the stray cells below or to the right of the table."
                )
            if text_bytes > _MOST_TEXT_BYTES:
                raise BadInput(f"{name}: sheet {quoted(title)} brings its text to over 256 MiB. {_AS_CSV}")
    return sheets


def _sheets(book: ZipFile, parts: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Each one's title, and the part that holds its cells."""
    links = {link.get("Id"): link.get("Target", "") for link in fromstring(book.read(parts[_LINKS]))}
    for sheet in fromstring(book.read(parts[_BOOK])).iterfind("{*}sheets/{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        if part := parts.get(posixpath.join("/xl", links.get(link, "")).lower().lstrip("/")):
            yield sheet.get("name", ""), part


def _measured(pieces: Iterator[bytes], lengths: list[int]) -> Sheet:
    # An XML parser would call back for every cell, and take longer than the import.
    sheet = Sheet()
    for piece in pieces:
        if cells := _FILLED_CELL.findall(piece):
            sheet.filled += len(cells)
            sheet.last_row = max(sheet.last_row, *(int(row[:10]) for row in {row for _, row in cells}))
            columns = {column[:10] for column, _ in cells} | {sheet.last_column}
            sheet.last_column = max(columns, key=lambda column: (len(column), column))
        for column, row in _FORMULA_ALONE.findall(piece) if b"f>" in piece or b"f " in piece else ():
            sheet.not_worked_out.setdefault(int(row[:10]), []).append(_number_of(column[:10]))
        sheet.text_bytes += sum(lengths[n] for n in map(int, _SHARED_TEXT.findall(piece)) if n < len(lengths))
    return sheet


def _pieces(book: ZipFile, part: str) -> Iterator[bytes]:
    """The part's XML, cut only between cells or texts."""
    with book.open(part) as file:
        rest: list[bytes] = []
        while block := file.read(1 << 20):
            cut = whole.end() if (whole := _CELL_END.match(block)) else 0
            if cut:
                yield b"".join([*rest, block[:cut]])
                rest = []
            rest.append(block[cut:])
        yield b"".join(rest)
