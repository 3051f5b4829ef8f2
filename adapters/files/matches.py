"""Rows of a table as matches, in each of the layouts."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from hashlib import blake2b
from typing import Any

from rating_ledger.adapters.files.cells import BLANKS, NULLS, number, pick, seconds, yes_or_no
from rating_ledger.adapters.files.dates import Dates, zone_named
from rating_ledger.adapters.files.headings import field_of, folded
from rating_ledger.adapters.files.layouts import NAME_FIELDS, VERDICTS, Layout
from rating_ledger.adapters.files.options import ReadOptions
from rating_ledger.adapters.files.spellings import ROUNDED_ID, Spellings
from rating_ledger.adapters.files.tables import cell_at
from rating_ledger.adapters.files.verdicts import DRAW, NO_CONTEST, UNPLAYED, A, B, Verdicts
from rating_ledger.domain.errors import BadInput, quoted
from rating_ledger.domain.events import MatchFinished, checked
from rating_ledger.domain.values import DEFAULT_KIT, MAX_NUMBER, to_us

Fields = dict[str, str]
Teams = Sequence[Sequence[str]]
Facts = dict[str, Any]

_MIDNIGHT = re.compile(r"[T ]0?0:00(:00(\.0+)?)?$")
_MADE = re.compile(r"(\d{8}|row)-[0-9a-f]{16}")
_RESULT_FIELDS = (*VERDICTS, "ending", "damage_a")
_BYES = frozenset(("BYE", "Bye", "bye"))


def row_id(source: str | None, at: datetime, kit: str, players: Sequence[str]) -> tuple[str, int]:
    """An id from the time, kit and players, never the result, and a number that is as unique."""
    key = "\0".join([source or "", str(to_us(at)), kit, *sorted(players)])
    digest = blake2b(key.encode(), digest_size=8).digest()
    return f"{at.year:04}{at.month:02}{at.day:02}-{digest.hex()}", int.from_bytes(digest, signed=True)


@dataclass(frozen=True)
class MatchReader:
    """What every layout reads alike. Each has a subclass, which finds the sides and the result."""

    layout: Layout
    options: ReadOptions
    dates: Dates
    decimal_comma: bool
    spellings: Spellings
    skips: Mapping[int, frozenset[str]]  # By column, the folded texts of rows to leave out.
    years: range = range(10_000)  # In which a match is believed.

    def teams(self, rows: Sequence[Fields]) -> Teams:
        raise NotImplementedError

    def result(self, rows: Sequence[Fields], teams: Teams) -> Facts | None:
        """Its players and who won, as an event has them. None for a fixture that has not been played."""
        raise NotImplementedError

    def fields(self, cells: Sequence[str]) -> Fields | None:
        """A row as the options say that it is meant, or None if it holds no data."""
        if (fields := pick(cells, self.layout.columns, self.layout.header)) is None:
            return None
        if self.layout.constants:
            fields |= self.layout.constants
        for name, meanings in self._meanings:
            meaning = meanings.get(fields[name].casefold(), fields[name])
            is_a_side = name in ("winner", "loser") and meaning in ("a", "b") and meaning != fields[name]
            fields[name] = fields.get(f"player_{meaning}", meaning) if is_a_side else meaning
        return fields

    def is_skipped(self, cells: Sequence[str]) -> bool:
        return any(cell_at(cells, index).casefold() in texts for index, texts in self.skips.items())

    def time(self, fields: Fields) -> datetime:
        day, clock, zone = fields["at"], fields.get("time"), fields.get("timezone")
        if clock and clock.lower() not in BLANKS and ":" not in (date := _MIDNIGHT.sub("", day)):
            if not re.search(r"\d:\d\d|\d ?[ap]\.?m|^\d\d?\.\d\d$", clock, re.IGNORECASE):
                raise BadInput(f"time: {quoted(clock)} is not a time of day. Write it like 18:30.")
            day = f"{date} {clock}"
        return (replace(self.dates, zone=zone_named(zone)) if zone else self.dates).read(day)

    def time_of_match(self, rows: Sequence[Fields]) -> datetime:
        return self.time(rows[0])

    def kit(self, fields: Fields) -> str:
        return fields.get("kit") or self.options.kit or DEFAULT_KIT

    def given_id(self, fields: Fields) -> str:
        """The row's own id, set apart by `source` unless the ledger made it or that is already done."""
        given, source = fields.get("match_id", ""), self.options.source
        if ("E+" in given or given.endswith(".0")) and ROUNDED_ID.fullmatch(given):
            raise BadInput(f"match_id: a spreadsheet has rounded {quoted(given)}. Save ids as text, or give --ignore.")
        if given and source and not (given.startswith(f"{source}:") or _MADE.match(given)):
            return f"{source}:{given}"
        return given

    def has_no_result(self, fields: Fields) -> bool:
        return all(cell.lower() in UNPLAYED for name, cell in fields.items() if field_of(name) in _RESULT_FIELDS)

    def is_a_fixture(self, rows: Sequence[Fields], teams: Teams) -> bool:
        """Of rows whose date cannot be read. Stray text that names nobody is not one."""
        is_planned = any(map(any, teams)) or rows[0].get("at", "").lower() in UNPLAYED
        return is_planned and all(map(self.has_no_result, rows))

    def match(self, rows: Sequence[Fields], teams: Teams, match_id: str, at: datetime) -> MatchFinished | None:
        """None for a bye, a game that is marked as unrated, or a fixture that has not been played."""
        fields = rows[0]
        if "rated" in fields and yes_or_no("rated", fields["rated"]) is False:
            return None
        if len(teams) == 2 and not (_BYES.isdisjoint(teams[0]) and _BYES.isdisjoint(teams[1])):
            return None
        if (facts := self.result(rows, teams)) is None:
            return None
        facts["match_id"], facts["at"], facts["kit"] = match_id, at, self.kit(fields)
        for field in self._numbers:
            if (cell := fields[field]).lower() not in BLANKS:
                try:
                    facts[field] = float(cell) if "_" not in cell else number(field, cell)
                except ValueError:
                    is_duration = field == "duration"
                    facts[field] = (
                        seconds(cell, self.decimal_comma) if is_duration else number(field, cell, self.decimal_comma)
                    )
        if "ending" in fields and (ending := fields["ending"].lower()) not in BLANKS:
            facts["ending"] = ending
            if ending == "aborted":
                facts.pop("winner", None)
        if "neutral" in fields:
            facts["neutral"] = yes_or_no("neutral", fields["neutral"])
        return checked(MatchFinished, facts)

    def names(self, fields: Fields, columns: Sequence[str]) -> list[str]:
        """The players in some cells."""
        cells = [fields[name] for name in columns]
        if separator := fields.get("split_at"):
            cells = [part.strip() for cell in cells for part in cell.split(separator)]
        return [self.spellings.of(cell) for cell in cells if cell and not (cells[1:] and cell in "-–—")]

    @cached_property
    def verdicts(self) -> Verdicts:
        sides: dict[str, int] = {"player_a": A, "player_b": B}
        columns = [
            (index, sides[field_of(name)]) for name, index in self.layout.columns.items() if field_of(name) in sides
        ]
        return Verdicts({folded(self.layout.header[index]): own for index, own in columns}, self.decimal_comma)

    @cached_property
    def _meanings(self) -> list[tuple[str, dict[str, str]]]:
        found = []
        for field, meanings in self.options.read.items():
            names = self.layout.fields(field) or (self.layout.fields("rival") if field in NAME_FIELDS else [])
            by_cell = {"" if text in NULLS else text.strip().casefold(): meanings[text] for text in meanings}
            found += [(name, by_cell) for name in names]
        return sorted(found, key=lambda each: each[0] in ("winner", "loser"))  # Those may take a player's name.

    @cached_property
    def _numbers(self) -> list[str]:
        return [field for field in ("duration", "damage_a", "damage_b") if self.layout.fields(field)]


class TwoSides(MatchReader):
    """Columns for each of two sides: either first and second, or winners and losers."""

    def teams(self, rows: Sequence[Fields]) -> Teams:
        fields, (first, second) = rows[0], self._members
        if self._is_plain:
            return (fields[first[0]],), (fields[second[0]],)
        return self.names(fields, first) or [""], self.names(fields, second) or [""]

    def result(self, rows: Sequence[Fields], teams: Teams) -> Facts | None:
        fields, (a, b) = rows[0], teams
        if not (a[0] and b[0]):
            if fields.keys() & {"score_a", "score", "result"} and self.has_no_result(fields):
                return None
            raise BadInput(f"{'player_b' if a[0] else 'player_a'}: empty")
        verdict: int | None
        if self.layout.kind == "winners and losers":
            verdict, scores = self.verdicts.of_the_winners(fields)
        else:
            verdict, scores = self.verdicts.between(
                fields if self._is_plain else self._by_one_name(fields, teams), a, b
            )
        if verdict is None and not self._has_another_result(fields):
            if fields.keys() & {"score_a", "score", "result"}:
                return None
            raise BadInput(
                'winner: empty. Name the winner or write "draw", or remove a match that was not played. If it always '
                "means a draw, give --read winner:=draw."
            )
        facts: Facts = {} if verdict in (A, B, None) else {"ending": "draw" if verdict == DRAW else "aborted"}
        scores = scores if scores and max(map(abs, scores)) <= MAX_NUMBER else None
        if a[1:] or b[1:]:
            places = {A: (1, 2), B: (2, 1), DRAW: (1, 1), NO_CONTEST: (None, None), None: (None, None)}[verdict]
            sides = zip(teams, places, scores or (None, None), strict=True)
            return facts | {
                "sides": [{"players": team, "place": place, "score": score} for team, place, score in sides]
            }
        facts["player_a"], facts["player_b"] = a[0], b[0]
        if verdict in (A, B):
            facts["winner"] = a[0] if verdict == A else b[0]
        if scores:
            facts["score_a"], facts["score_b"] = scores
        return facts

    def _has_another_result(self, fields: Fields) -> bool:
        return any(fields.get(field, "").lower() not in BLANKS for field in ("ending", "damage_a"))

    def _by_one_name(self, fields: Fields, teams: Teams) -> Fields:
        """A winner that is a whole line-up, as one of its players."""
        for field in fields.keys() & {"winner", "loser"}:
            named = self.names(fields, self.layout.fields(field))
            if named[1:] and not any(set(named) <= set(team) for team in teams):
                raise BadInput(f"{field}: {quoted(', '.join(named))} is not one of the two sides.")
            fields = fields | {field: "".join(named[:1])}
        return fields

    @cached_property
    def _members(self) -> tuple[list[str], list[str]]:
        first, second = ("player_a", "player_b") if self.layout.kind == "two sides" else ("winner", "loser")
        return self.layout.fields(first), self.layout.fields(second)

    @cached_property
    def _is_plain(self) -> bool:
        """Whether each side is one cell that needs no work, as in nearly every large file."""
        return sum(map(len, self._members)) == 2 and not (self.layout.fields("split_at") or self.spellings.merged)


def verdict_in(facts: Facts) -> int:
    """Of what `TwoSides.result` gave."""
    if sides := facts.get("sides"):
        return int((sides[1]["place"] or 0) - (sides[0]["place"] or 0))
    return DRAW if "winner" not in facts else A if facts["winner"] == facts["player_a"] else B
