"""Turning --side, --places, --scores and --left into a match's sides."""

import csv
from collections.abc import Sequence
from typing import Any

from rating_ledger.domain.errors import BadInput, quoted, suggest
from rating_ledger.domain.values import plain


def players_in(text: str) -> list[str]:
    """Separated by commas. As in CSV, an id that holds one goes in double quotes."""
    try:
        return [player.strip() for player in next(csv.reader([text], skipinitialspace=True, strict=True), [])]
    except csv.Error:
        raise BadInput(f'{quoted(text)} is not a list of players. Write it like ada,ben or "Roe, Ilka",ben.') from None


def sides_of(
    line_up: Sequence[str] | None,
    places: str | None,
    scores: str | None,
    left: Sequence[str] | None,
    ending: str | None,
) -> list[dict[str, Any]] | None:
    if not line_up:
        if places or scores or left:
            raise BadInput("--places, --scores and --left go with --side. Give every side, such as --side ada,ben.")
        return None
    teams, leavers = list(map(players_in, line_up)), [player for text in left or () for player in players_in(text)]
    everyone = [player for team in teams for player in team]
    for player in set(leavers).difference(everyone):
        raise BadInput(f"--left: {quoted(player)} is on no side.{suggest(player, everyone)}")
    sides: list[dict[str, Any]] = [{"players": team, "left": [p for p in team if p in leavers]} for team in teams]
    if places is None and scores is None and ending not in ("draw", "aborted"):
        return [side | {"place": place} for place, side in enumerate(sides, 1)]
    for field, text in (("place", places), ("score", scores)):
        for side, number in zip(sides, _numbers(text, f"--{field}s", len(sides)), strict=False):
            side[field] = number
    return sides


def changes_to_sides(places: str | None, scores: str | None, left: Sequence[str] | None) -> dict[str, Any]:
    """For a correction that keeps the players."""
    given = {"places": places, "scores": scores}
    changes: dict[str, Any] = {name: _numbers(text, f"--{name}") for name, text in given.items() if text is not None}
    return changes | ({"left": [player for text in left for player in players_in(text)]} if left else {})


def _numbers(text: str | None, flag: str, count: int | None = None) -> list[float]:
    if text is None:
        return []
    try:
        numbers = [plain(float(part)) for part in text.split(",")]
    except ValueError:
        numbers = []
    if not numbers or count not in (None, len(numbers)):
        raise BadInput(
            f"{flag}: give {count or 'the'} numbers with commas between, one for each side, not {quoted(text)}."
        )
    return numbers
