"""Reading what people type into forms, and saying what is wrong with it in the form's own words."""

import re
from datetime import UTC, date, datetime, time
from math import isfinite
from typing import Annotated

from fastapi import Query

from rating_ledger.domain.errors import BadInput, quoted

PAGE_SIZE = 50
PageNumber = Annotated[int, Query(alias="page", ge=1, le=10**7)]

_LABELS = {
    "since": "From",
    "until": "To",
    "void_since": "Void their wins since",
    "vs": "Opponent",
    "into": "Merge into",
    "delta": "Points",
    "at": "Time",
    "q": "Search",
    "around": "Player",
}


def in_plain_words(message: object) -> str:
    """The ledger's messages begin with the names of fields, which mean nothing on a page."""
    sentences = []
    for part in str(message).split("; "):
        if found := re.fullmatch(r"([a-z_][\w.]*(?:, [\w.]+)*): (.*)", part, re.DOTALL):
            fields = (field.removeprefix("query.") for field in found[1].split(", "))
            label = " and ".join(_LABELS.get(field, field.replace("_", " ").capitalize()) for field in fields)
            part = f"{label}: {found[2]}"
            if found[2] in ("missing, and required", "empty"):
                part = "This address does not say what to show" if label == "Id" else f"{label} is needed"
            elif found[2].startswith("input should be"):
                part = f"{label} cannot be {found[2].rpartition(', not ')[2]}"
        sentences.append(part.replace(" Check the sender's clock and zone.", ""))
    text = "; ".join(sentences)
    return text if text.endswith((".", "?")) else f"{text}."


def moment_in(text: str, field: str, whole_day: bool = False) -> datetime | None:
    """From a date or a datetime-local input, in UTC. With `whole_day`, a date means its end."""
    if not text.strip():
        return None
    try:
        if len(text := text.strip()) <= 10:
            return datetime.combine(date.fromisoformat(text), time.max if whole_day else time.min, UTC)
        at = datetime.fromisoformat(text)
        return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise BadInput(f"{field}: {quoted(text)} is not a date. Write it like 2025-03-01.") from None


def number_in(text: str, field: str) -> float | None:
    try:
        number = float(text) if text.strip() else None
    except ValueError:
        number = float("nan")
    if number is not None and not isfinite(number):
        raise BadInput(f"{field}: {quoted(text)} is not a number.")
    return number
