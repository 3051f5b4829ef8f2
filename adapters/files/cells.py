"""Names and numbers, as people type them into cells."""

import re
from collections.abc import Mapping, Sequence
from unicodedata import normalize

from rating_ledger.adapters.files.tables import NOT_WORKED_OUT, UNREADABLE
from rating_ledger.domain.errors import BadInput, quoted

BLANKS = frozenset(("", "na", "n/a", "#n/a", "null", "none", "nan", "\\n", "-", "–", "—"))
# Nobody means these as an id or a kit. The other blanks, such as NA, could be one.
NULLS = frozenset(("NULL", "null", "N/A", "#N/A", "\\N"))
_ERRORS = frozenset(("#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", NOT_WORKED_OUT))
_YES_OR_NO = dict.fromkeys(("yes", "y", "true", "t", "1", "1.0"), True) | dict.fromkeys(
    ("no", "n", "false", "f", "0", "0.0"), False
)
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?\d{1,3}(?P<group>[ ,.'’\xa0\u202f])\d{3}(?:(?P=group)\d{3})*(?P<tail>[.,]\d+)?")
_GUARDED = re.compile(r"'+[=+\-@\t\r]")


def pick(cells: Sequence[str], columns: Mapping[str, int], header: Sequence[str]) -> dict[str, str] | None:
    """A row's fields, trimmed, or None if it holds no data."""
    if cells and cells[0] == UNREADABLE:
        raise BadInput(cells[1] if len(cells) > 1 else "not text")
    if len(cells) != len(header):
        if "".join(cells[len(header) :]).strip():
            raise BadInput(f"{len(cells)} cells under {len(header)} headings. Quote any cell that holds a separator.")
        cells = [*cells, *[""] * len(header)]
    fields = {field: cells[index].strip() for field, index in columns.items()}
    if not NULLS.isdisjoint(fields.values()):
        fields = {field: "" if cell in NULLS else cell for field, cell in fields.items()}
    text = "".join(fields.values())
    if not text or cells == header:
        return None
    if "#" in text:
        for field in (field for field, cell in fields.items() if cell in _ERRORS):
            cause = "a formula that was never worked out" if fields[field] == NOT_WORKED_OUT else fields[field]
            raise BadInput(f"{field}: the cell holds {cause}. Mend it in the spreadsheet, and save it again.")
    if not text.isascii() or "'" in text:
        # An apostrophe before a formula sign is how spreadsheets, and our own CSV, keep it text.
        return {f: normalize("NFC", cell[1:] if _GUARDED.match(cell) else cell) for f, cell in fields.items()}
    return fields


def number(field: str, text: str, decimal_comma: bool = False, in_thousands: bool = False) -> float:
    """`in_thousands` says that the field is usually large, so that 1.234 may well mean 1234."""
    plain = text.replace("−", "-")
    if (grouped := _GROUPED.fullmatch(plain)) and not plain.lstrip("+-").startswith("0"):
        mark = grouped["group"]
        is_lone = mark in ".," and not grouped["tail"] and plain.count(mark) == 1
        is_decimal = is_lone and (mark == "." or decimal_comma)
        if is_lone and (len(plain) <= 5 and is_decimal if in_thousands else not is_decimal):
            spellings = f"{plain.replace(mark, '')} or {plain.replace(mark, '.')}0"
            raise BadInput(f"{field}: {quoted(text)} can be read two ways. Write {spellings}.")
        plain = plain if is_decimal else plain.replace(mark, "")
    plain = plain.replace(",", ".")
    if not _NUMBER.fullmatch(plain):
        raise BadInput(f"{field}: {quoted(text)} is not a number.")
    return float(plain)


def yes_or_no(field: str, text: str) -> bool | None:
    if text.lower() not in _YES_OR_NO and text.lower() not in BLANKS:
        raise BadInput(f"{field}: {quoted(text)} is neither yes nor no.")
    return _YES_OR_NO.get(text.lower())


def seconds(text: str, decimal_comma: bool) -> float:
    """A duration in seconds, or as m:ss or h:mm:ss."""
    total = 0.0
    for part in text.split(":", 2):
        total = 60 * total + number("duration", part, decimal_comma)
    return total
