"""Rows of a table as matches: where each fact is, and the many ways to say who won."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from hashlib import blake2b
from typing import Any

from rating_ledger.adapters.files.cells import BLANKS, number, seconds
from rating_ledger.adapters.files.dates import Dates, zone_named
from rating_ledger.adapters.files.headings import Headings, listed
from rating_ledger.domain.errors import BadInput, quoted, suggest
from rating_ledger.domain.events import MatchFinished, checked
from rating_ledger.domain.values import DEFAULT_KIT, to_us

_SIDES = {"a": ("a", "1", "one", "home", "white"), "b": ("b", "2", "two", "away", "black")}
_PLAYER = "player# team# p# #team #player player#id player#name"
_SCORE_OF = "score# #score goals# #goals player#score team#score p#score"


def _for_side(side: str, patterns: str) -> str:
    return " ".join(patterns.replace("#", word) for word in _SIDES[side])


HEADINGS = {
    "match_id": "matchid gameid id",
    "at": "at date timestamp datetime playedat endedat finishedat matchdate gamedate dateplayed utcdate",
    "time": "time utctime kickoff",
    "timezone": "timezone",
    "kit": "kit mode gamemode",
    "player_a": _for_side("a", _PLAYER) + " home white player",
    "player_b": _for_side("b", _PLAYER) + " away black opponent visitor",
    "winner": "winner winnerid winnername",
    "loser": "loser loserid losername",
    "score_a": _for_side("a", _SCORE_OF) + " fthg",
    "score_b": _for_side("b", _SCORE_OF) + " ftag",
    "score": "score ft finalscore fulltime",
    "result": "result outcome ftr",
    "ending": "ending",
    "duration": "duration durations durationseconds",
    "damage_a": "damagea damage1",
    "damage_b": "damageb damage2",
}
_VERDICTS = ("winner", "loser", "score_a", "score_b", "score", "result")
_A, _DRAW, _B = 1, 0, -1
_DRAWS = ("draw", "drawn", "tie", "tied", "d", "x")
_WINNERS = {
    **dict.fromkeys(["h", *_for_side("a", "# player# team#").split()], _A),
    **dict.fromkeys(_for_side("b", "# player# team#").split(), _B),
    **dict.fromkeys(_DRAWS, _DRAW),
}
_WORDED_WINNERS = {word: side for word, side in _WINNERS.items() if not word.isdecimal()}
_RESULTS = {
    **dict.fromkeys(("w", "win", "won", "h", "home", "white", "1", "1.0", "1.00"), _A),
    **dict.fromkeys(("l", "loss", "lose", "lost", "a", "away", "black", "0", "0.0", "0.00"), _B),
    **dict.fromkeys((*_DRAWS, "t", "0.5", "0.50", ".5", "½", "1/2"), _DRAW),
}
_UNPLAYED = BLANKS | {"?", "*", "v", "vs", "tbd", "p-p", "postponed", "cancelled", "-:-"}
_MIDNIGHT = re.compile(r"[T ]0?0:00(:00(\.0+)?)?$")
_MADE = re.compile(r"(\d{8}|row)-[0-9a-f]{16}")
_SCORE = re.compile(r"(\d+(?:[.,]\d+)?|½|1/2)\s*[-–—−:]\s*(\d+(?:[.,]\d+)?|½|1/2)")


def locate(name: str, header: Sequence[str], headings: Headings) -> dict[str, int]:
    # A result that the user maps is the result: other columns that look like one are left alone.
    chosen = headings.mapped.keys() & _VERDICTS
    partners = {"score_a": "score_b", "score_b": "score_a", "winner": "loser", "loser": "winner"}
    ignore = set(_VERDICTS) - {partners.get(field) for field in chosen} if chosen else set()
    columns = headings.locate(name, header, ignore)
    if "at" not in columns and "time" in columns:
        columns["at"] = columns.pop("time")
    if {"winner", "loser"} <= columns.keys() and not {"player_a", "player_b"} <= columns.keys():
        needed = ["at"]
        columns = {f: i for f, i in columns.items() if f not in ("player_a", "player_b", "score_a", "score_b")}
    else:
        needed = ["at", "player_a", "player_b"]
        needed += [partners[field] for field in ("score_a", "score_b") if field in columns]
        needed += [] if columns.keys() & {*_VERDICTS, "ending", "damage_a"} else ["winner"]
    if missing := [field for field in needed if field not in columns]:
        flags = " ".join(f"--map {field}=COLUMN" for field in missing)
        also = " (or a score, result or loser column)" if "winner" in missing else ""
        raise BadInput(f"{name}: no column for {', '.join(missing)}. It has {listed(header)}. Give {flags}{also}.")
    return columns


@dataclass(frozen=True)
class MatchReader:
    dates: Dates
    kit: str | None
    source: str | None
    decimal_comma: bool

    def time(self, fields: Mapping[str, str]) -> datetime:
        day, clock, zone = fields["at"], fields.get("time"), fields.get("timezone")
        if clock and clock.lower() not in BLANKS and ":" not in (date := _MIDNIGHT.sub("", day)):
            if not re.search(r"\d:\d\d|\d ?[ap]\.?m", clock, re.IGNORECASE):
                raise BadInput(f"time: {quoted(clock)} is not a time of day. Write it like 18:30.")
            day = f"{date} {clock}"
        return (replace(self.dates, zone=zone_named(zone)) if zone else self.dates).read(day)

    def given_id(self, fields: Mapping[str, str]) -> str:
        """The row's own id, set apart by `source` unless the ledger made it or that is already done."""
        given = fields.get("match_id", "")
        if given and self.source and not (given.startswith(f"{self.source}:") or _MADE.match(given)):
            return f"{self.source}:{given}"
        return given

    def row_id(self, fields: Mapping[str, str], at: datetime) -> tuple[str, int]:
        """An id from the time, kit and players, never the result, and a number that is as unique."""
        kit = fields.get("kit") or self.kit or DEFAULT_KIT
        key = "\0".join([self.source or "", str(to_us(at)), kit, *sorted(_players(fields))])
        digest = blake2b(key.encode(), digest_size=8).digest()
        return f"{at.year:04}{at.month:02}{at.day:02}-{digest.hex()}", int.from_bytes(digest, signed=True)

    def match(self, fields: Mapping[str, str], match_id: str, at: datetime) -> MatchFinished | None:
        """None for a fixture that has not been played."""
        a, b = _players(fields)
        facts: dict[str, Any] = {"match_id": match_id, "at": at, "player_a": a, "player_b": b}
        if kit := fields.get("kit") or self.kit:
            facts["kit"] = kit
        for field in ("duration", "damage_a", "damage_b"):
            if (cell := fields.get(field, "")) and cell.lower() not in BLANKS:
                try:
                    facts[field] = float(cell) if "_" not in cell else number(field, cell)
                except ValueError:
                    is_duration = field == "duration"
                    facts[field] = (
                        seconds(cell, self.decimal_comma) if is_duration else number(field, cell, self.decimal_comma)
                    )
        verdict = self._verdict(fields, a, b)
        if (ending := fields.get("ending", "").lower()) not in BLANKS:
            facts["ending"] = ending
        elif verdict == _DRAW:
            facts["ending"] = "draw"
        elif verdict is None and "damage_a" not in facts:
            if fields.keys() & _VERDICTS[2:]:
                return None
            raise BadInput('winner: empty. Name the winner or write "draw", or remove a match that was not played.')
        if verdict and ending != "aborted":
            facts["winner"] = a if verdict == _A else b
        return checked(MatchFinished, facts)

    def _verdict(self, fields: Mapping[str, str], a: str, b: str) -> int | None:
        if "player_a" not in fields:
            return self._named_verdict(fields)
        # Where ids are numbers, a 1 or a 2 could be a player as well as a side.
        sides = _WORDED_WINNERS if a.isdecimal() or b.isdecimal() else _WINNERS
        said: dict[str, int] = {}
        for field, sign in (("winner", 1), ("loser", -1)):
            if cell := fields.get(field, ""):
                side = _A if cell == a else _B if cell == b else sides.get(re.sub(r"[ _]|\.0+$", "", cell.lower()))
                if side is not None:
                    said[field] = sign * side
                elif cell.lower() not in BLANKS:
                    if not (a and b):
                        raise BadInput(f"{'player_b' if a else 'player_a'}: empty")
                    hint = suggest(cell, (a, b)) or ' Name one of them, a side (a or b), or "draw".'
                    raise BadInput(f"{field}: {quoted(cell)} is neither {quoted(a)} nor {quoted(b)}.{hint}")
        if "score_a" in fields and not {fields["score_a"].lower(), fields["score_b"].lower()} <= _UNPLAYED:
            said["the scores"] = self._compare(fields["score_a"], fields["score_b"], "score_a", "score_b")
        for field in ("score", "result"):
            if field in fields and (cell := fields[field]).lower() not in _UNPLAYED:
                if field == "result" and (word := cell.lower().replace(",", ".")) in _RESULTS:
                    said[field] = _RESULTS[word]
                elif score := _SCORE.fullmatch(cell):
                    said[field] = self._compare(score[1], score[2], field, field)
                else:
                    forms = "2-1" if field == "score" else "W/L/D, H/D/A, 1/0/0.5 or 1-0"
                    raise BadInput(f"{field}: {quoted(cell)} is not a {field}. Write it like {forms}.")
        if len(said) > 1 and len(set(said.values())) > 1:
            raise BadInput(f"{' and '.join(said)} disagree about who won. Mend one, or choose one with --map.")
        return next(iter(said.values()), None)

    def _named_verdict(self, fields: Mapping[str, str]) -> int | None:
        """For a table whose only players are its winner and loser."""
        result, score = fields.get("result", "").lower(), _SCORE.fullmatch(fields.get("score", ""))
        for field in ("winner", "loser"):
            if fields[field].lower() in _DRAWS[:4]:
                raise BadInput(f"{field}: {quoted(fields[field])} is not a player. Name both, with the ending draw.")
        if _RESULTS.get(result) == _DRAW or fields.get("ending", "").lower() == "draw":
            return _DRAW
        if result in _UNPLAYED - BLANKS or _RESULTS.get(result) == _B or (score and score[1] == score[2]):
            raise BadInput(
                "the result or score disagrees with the winner. Mend one, or choose with --map winner=COLUMN."
            )
        return _A

    def _compare(self, first: str, second: str, *names: str) -> int:
        a, b = (
            int(cell)
            if cell.isdecimal() and len(cell) < 20
            else 0.5
            if cell in ("½", "1/2")
            else number(name, cell, self.decimal_comma)
            for name, cell in zip(names, (first, second), strict=True)
        )
        return (a > b) - (a < b)


def _players(fields: Mapping[str, str]) -> tuple[str, str]:
    return (fields["player_a"], fields["player_b"]) if "player_a" in fields else (fields["winner"], fields["loser"])
