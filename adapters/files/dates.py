"""Times, as people write them. Whether the day or the month comes first is decided once for a file."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

from rating_ledger.adapters.files.cells import BLANKS
from rating_ledger.domain.errors import BadInput, quoted
from rating_ledger.domain.values import from_us

DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "day-first", "month-first", "year-first"
_ORDERS = {"dmy": DAY_FIRST, "dayfirst": DAY_FIRST, "mdy": MONTH_FIRST, "monthfirst": MONTH_FIRST}
_ORDERS |= {"ymd": YEAR_FIRST, "yearfirst": YEAR_FIRST}
# Such as 3/4/2025, perhaps after a weekday or a time.
EITHER_WAY = re.compile(r"(?<![\d./:+-])(\d\d?)([./ -]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
_DIGITS = re.compile(r"(-?\d+)([.,]\d+)?")
_ZONE_REMARK = re.compile(r"UTC|GMT|(?:[A-Z]{3,5}\s*)?[+-]\d\d?(?::?\d\d)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001


def zone_named(name: str) -> tzinfo:
    try:
        if offset := re.fullmatch(r"(?:UTC)?([+-])(\d\d?):?(\d\d)?", name):
            return timezone(int(f"{offset[1]}1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))
        return UTC if name.upper() == "UTC" else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise BadInput(f"--timezone: {quoted(name)} is not known. Write it like Europe/Oslo or +01:00.") from None


def date_format_named(name: str | None) -> str | None:
    if name is None or "%" in name:
        return name
    letters = re.sub(r"([dmy])\1+", r"\1", re.sub("[^a-z]", "", name.lower()))
    if letters not in _ORDERS:
        raise BadInput(f"--date-format: {quoted(name)} is not day-first, month-first or a pattern like %d/%m/%Y.")
    return _ORDERS[letters]


def settle_order(name: str, dates: Iterable[tuple[int, str]]) -> str:
    """Day or month first, as the file's own dates prove."""
    proofs: dict[str | None, str] = {}
    for line, text in dates:
        if (found := EITHER_WAY.search(text)) and found[2] == "-" and len(found[4]) == 2 and int(found[4]) <= 31:
            raise BadInput(
                f"{name}:{line}: {quoted(found[0])} could have the year first or last. "
                f"Give --date-format {YEAR_FIRST}, {DAY_FIRST} or {MONTH_FIRST}."
            )
        if found and (first := int(found[1])) != (second := int(found[3])):
            proves = DAY_FIRST if first > 12 else MONTH_FIRST if second > 12 else None
            if min(first, second) <= 12 and max(first, second) <= 31:
                proofs.setdefault(proves, f"{quoted(found[0])} on line {line}")
    remedy = f"Give --date-format {DAY_FIRST} or --date-format {MONTH_FIRST}."
    if DAY_FIRST in proofs and MONTH_FIRST in proofs:
        raise BadInput(f"{name}: {proofs[DAY_FIRST]} has the day first, {proofs[MONTH_FIRST]} the month. {remedy}")
    if list(proofs) == [None]:
        raise BadInput(
            f"{name}: {proofs[None]} could have the day or the month first, and no date settles it. {remedy}"
        )
    return MONTH_FIRST if MONTH_FIRST in proofs else DAY_FIRST


@dataclass(frozen=True)
class Dates:
    zone: tzinfo = UTC
    format: str | None = None

    def read(self, text: str, field: str = "at") -> datetime:
        try:
            # In ISO, 18.30 would be three tenths of a second past six.
            if len(text) >= 10 and text[4] == "-" and text[13:14] != "." and not (self.format and "%" in self.format):
                try:
                    at = datetime.fromisoformat(text)
                except ValueError:
                    at = _read(text, self.format)
            else:
                at = _read(text, self.format)
            return at if at.tzinfo is UTC else (at if at.tzinfo else _in_zone(at, self.zone)).astimezone(UTC)
        except (ValueError, ArithmeticError, re.error) as error:
            if text.lower() in BLANKS:
                raise BadInput(f"{field}: empty. Give the date, or remove the row.") from None
            cause = f" ({error})" if isinstance(error, BadInput) else ""
            remedy = (
                f"The file is read as {self.format}."
                if self.format
                else "Write 2025-03-01 18:30, or give --date-format."
            )
            raise BadInput(f"{field}: {quoted(text)} is not a date{cause}. {remedy}") from None


def _in_zone(at: datetime, zone: tzinfo) -> datetime:
    """A time that the clocks skipped is taken as the moment when they did, which keeps it in order."""
    at = at.replace(tzinfo=zone)
    while zone is not UTC and at.replace(fold=1).timestamp() < at.timestamp():
        at = at.replace(second=0, microsecond=0) + timedelta(minutes=1)
    return at


@lru_cache(maxsize=4096)
def _read(text: str, form: str | None) -> datetime:
    """A year of two digits is never one still to come."""
    at = _as_written(text, form)
    is_short = at.year > datetime.now(UTC).year and str(at.year) not in text and not _DIGITS.fullmatch(text)
    return at.replace(year=at.year - 100) if is_short else at


def _as_written(text: str, form: str | None) -> datetime:
    if form and "%" in form:
        return datetime.strptime(text, form)  # noqa: DTZ007
    if len(text) > 100:
        raise ValueError
    if digits := _DIGITS.fullmatch(text):
        return _from_number(digits[1], float("0" + (digits[2] or "").replace(",", ".")))

    from dateutil import parser

    text = _without_remarks(text)
    if found := EITHER_WAY.search(text):
        day, month, years = found.group(*{MONTH_FIRST: (3, 1, 4), YEAR_FIRST: (4, 3, 1)}.get(form or "", (1, 3, 4)))
        year = int(years) if len(years) == 4 else parser.parserinfo().convertyear(int(years))
        written = datetime(year, int(month), int(day)).date()  # noqa: DTZ001
        text = f"{text[: found.start()]}{written}{text[found.end() :]}"
    elif found := re.match(r"(\d{4})[./-](\d\d?)[./-]\d", text):
        if int(found[2]) > 12:
            raise ValueError
    elif re.search(r"\d{1,2}[./-]\d{1,2}", re.sub(r"\d+:[\d:.]+.*", "", text)):
        raise ValueError
    # dateutil fills what is missing from a default, so two defaults show whether anything was.
    one, other = (parser.parse(text, default=datetime(y, m, m), tzinfos=_zone) for y, m in ((4, 1), (8, 3)))  # noqa: DTZ001
    if one != other:
        raise BadInput("it needs a day, a month and a year")
    return one


def _without_remarks(text: str) -> str:
    """Brackets go, unless they hold the only zone. So does the GMT of GMT+1, which dateutil takes as an hour west."""
    if remark := re.search(r"\s*\(([^()]*)\)$", text):
        text, inside = text[: remark.start()], remark[1].strip()
        if _ZONE_REMARK.fullmatch(inside) and not re.search(r":\d\d(\.\d+)?\s*([A-Z]+\s*)?([+-]\d|Z$)", text):
            text += f" {inside}"
    text = re.sub(
        r"(?<=\d[\sT])(\d\d?)\.(\d\d)(?:\.(\d\d))?(?![\d.])", lambda m: ":".join(filter(None, m.groups())), text
    )
    if ":" not in text:
        return text
    day, clock = text[: text.index(":")], text[text.index(":") :]
    return day + re.sub(r"(?<![A-Za-z])(?:UTC|GMT|[A-Z]{1,4}T)\s*(?=[+-]\d)", "", clock)


def _zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise BadInput(f"{name} names more than one zone: use an offset, or leave it out and give --timezone")
    return offset


def _from_number(whole: str, fraction: float) -> datetime:
    length = len(whole.lstrip("-"))
    if length in (8, 14) and whole[0] != "-" and not fraction:
        return datetime.strptime(whole, "%Y%m%d%H%M%S"[: length - 2])  # noqa: DTZ007
    if length == 5 and whole[0] != "-":
        return _SPREADSHEET_EPOCH + timedelta(seconds=round((int(whole) + fraction) * 86_400))
    if length == 12 and whole[:2] in ("19", "20"):
        raise BadInput("it could be milliseconds, or %Y%m%d%H%M")
    for lengths, unit_us in (((9, 10), 1_000_000), ((12, 13), 1000), ((15, 16), 1)):
        if length in lengths:
            return from_us(int(whole) * unit_us + round(fraction * unit_us))
    raise ValueError
