"""How a table lays out its matches, and where each fact is."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from shlex import quote
from typing import Literal

from rating_ledger.adapters.files.headings import Headings, columns_named, field_of, folded, listed, numbered
from rating_ledger.adapters.files.options import ReadOptions, each_of
from rating_ledger.domain.errors import BadInput, quoted

_SIDES = {"a": ("a", "1", "one", "home", "white"), "b": ("b", "2", "two", "away", "black")}
_PLAYER = "player# team# p# #team #player player#id player#name"
_OTHER_PLAYER = "model# fighter# agent# bot# name# user# side#"
_SCORE_OF = "score# #score goals# #goals player#score team#score p#score"


def for_side(side: str, patterns: str) -> str:
    return " ".join(patterns.replace("#", word) for word in _SIDES[side])


_ANY_LAYOUT = {
    "match_id": "matchid gameid id",
    "at": "at date timestamp datetime playedat endedat finishedat matchdate gamedate dateplayed utcdate",
    "time": "time utctime kickoff",
    "timezone": "timezone",
    "kit": "kit mode gamemode",
    "ending": "ending",
    "duration": "duration durations durationseconds",
    "neutral": "neutral neutralvenue neutralsite neutralground",
    "rated": "rated israted",
    "split_at": "splitat",
}
_OTHER_TIMES = "tstamp createdat startedat starttime endtime when day"
_TWO_SIDES = _ANY_LAYOUT | {
    "player_a": for_side("a", _PLAYER) + " home white player",
    "player_b": for_side("b", _PLAYER) + " away black opponent visitor",
    "winner": "winner winnerid winnername",
    "loser": "loser loserid losername",
    "score_a": for_side("a", _SCORE_OF) + " fthg",
    "score_b": for_side("b", _SCORE_OF) + " ftag",
    "score": "score ft finalscore fulltime",
    "result": "result outcome ftr",
    "damage_a": "damagea damage1",
    "damage_b": "damageb damage2",
    "winner_score": "winnerscore winningscore",
    "loser_score": "loserscore losingscore",
}
_ROW_FOR_EACH_PLAYER = _ANY_LAYOUT | {
    "match_id": "matchid gameid raceid | match game race matchno gameno gamenumber matchnumber | heat event round | id",
    "player": "player playerid playername | driver driverid name username user userid uuid",
    "team": "team teamid side",
    "place": "place position pos placement finish finishposition",
    "score": "score | points pts",
    "result": "result outcome | win won winner",
}
FIELDS = _ROW_FOR_EACH_PLAYER | _TWO_SIDES
NAME_FIELDS = ("player_a", "player_b", "winner", "loser", "player", "rival")
VERDICTS = ("winner", "loser", "score_a", "score_b", "score", "result", "place")
_PARTNERS = {"score_a": "score_b", "score_b": "score_a", "winner": "loser", "loser": "winner"}

# Numbered headings. The group of each is the number.
_MEMBER = (
    r"(?:player(?:{letter}|{word})|(?:team|side|t)(?:{letter}|{number})p(?:layer)?|(?:{word})player)(\d+)"
    + "(?:name|id)?"
)
_MEMBERS = {
    "player_a": _MEMBER.format(word="home|white", letter="a", number="1|one"),
    "player_b": _MEMBER.format(word="away|black", letter="b", number="2|two"),
    "winner": r"(?:winner|winningplayer)(\d+)(?:name|id)?",
    "loser": r"(?:loser|losingplayer)(\d+)(?:name|id)?",
}
_RIVAL = "(?:rival|player|p|team|name|seat)"
_OF_RIVALS = {
    "player": rf"{_RIVAL}(\d+|[a-z])(?:name|id)?",
    "score": rf"(?:score|points|pts)(\d+|[a-z])|{_RIVAL}(\d+|[a-z])(?:score|points|pts)",
    "place": rf"(?:place|position|pos|rank)(\d+|[a-z])|{_RIVAL}(\d+|[a-z])(?:place|position|pos|rank)",
}
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
_FINISHER = rf"(?:(\d+)(?:st|nd|rd|th)|({'|'.join(_ORDINALS)}))(?:place)?|place(\d+)"
IN_ORDER = "order"  # The `place` of every rival whose columns run from first to last.

Kind = Literal["two sides", "winners and losers", "a column for each rival", "a row for each player"]


@dataclass(frozen=True)
class Layout:
    kind: Kind
    header: Sequence[str]
    columns: dict[str, int]
    constants: dict[str, str]
    ignored: set[int]

    def fields(self, field: str) -> list[str]:
        """The field's name for each of its columns, or for its constant."""
        return [name for name in self.columns | self.constants if field_of(name) == field]

    def heading_of(self, field: str) -> str:
        return self.header[self.columns[field]].strip() if field in self.columns else field

    def unused(self) -> list[int]:
        used = {*self.columns.values(), *self.ignored}
        return [index for index, heading in enumerate(self.header) if heading.strip() and index not in used]


def recognising(options: ReadOptions) -> Headings:
    headings = Headings(FIELDS, options.map)
    headings.check_fields("--constant", options.constant)
    headings.check_fields("--read", options.read)
    for field in options.constant.keys() & options.map.keys():
        raise BadInput(f"{field}: give either --map or --constant, not both.")
    return headings


def layout_of(name: str, header: Sequence[str], options: ReadOptions) -> Layout:
    ignored = {index for column in options.ignore for index in columns_named(name, header, column)}
    seen = ["" if index in ignored else cell for index, cell in enumerate(header)]
    constants = dict(options.constant) | ({"split_at": options.split} if options.split not in (None, "none") else {})
    finder = _Finder(name, seen, options, constants)
    kind: Kind
    if options.ffa or "rival2" in map(folded, seen) or len(each_of(options.map.get("player", ()))) > 1:
        kind, columns = "a column for each rival", finder.rivals()
    elif finder.has_a_row_for_each_player():
        kind, columns = "a row for each player", finder.players()
    else:
        columns = finder.two_sides()
        kind = "two sides" if "player_a" in columns | constants else "winners and losers"
    return Layout(kind, header, columns, constants, ignored)


def numbered_columns(header: Sequence[str], pattern: str) -> dict[int, list[int]]:
    """By the number, letter or ordinal in their headings, and in that order."""
    found = defaultdict(list)
    for index, heading in enumerate(header):
        if match := re.fullmatch(pattern, folded(heading)):
            label = next(filter(None, match.groups()))
            found[
                _ORDINALS.index(label) + 1 if label in _ORDINALS else int(label[:9], 10 if label.isdecimal() else 36)
            ].append(index)
    return dict(sorted(found.items()))


@dataclass(frozen=True)
class _Finder:
    name: str
    header: Sequence[str]
    options: ReadOptions
    constants: dict[str, str]

    def has_a_row_for_each_player(self) -> bool:
        given, cells = {*self.options.map, *self.constants}, set(map(folded, self.header))
        if given & {"player", "team", "place"}:
            return True

        def has(field: str, usual: Mapping[str, str] = _TWO_SIDES) -> bool:
            return field in given or not cells.isdisjoint(usual[field].split())

        has_a_player = any(has(field, _ROW_FOR_EACH_PLAYER) for field in ("player", "team"))
        has_a_result = any(has(field, _ROW_FOR_EACH_PLAYER) for field in ("place", "score", "result"))
        has_opponents = has("player_b") or has("loser") or "player_a" in given or self._numbered(_MEMBERS["loser"])
        return has_a_player and has("match_id", _ROW_FOR_EACH_PLAYER) and has_a_result and not has_opponents

    def two_sides(self) -> dict[str, int]:
        # A result that the user maps is the result: other columns that look like one are left alone.
        chosen = {*self.options.map, *self.constants} & set(VERDICTS)
        ignore = set(VERDICTS) - {_PARTNERS.get(field) for field in chosen} if chosen else set()
        columns = self._located(_TWO_SIDES, ignore, repeatable=list(_MEMBERS))
        columns |= self._members(columns, "player_a", "player_b")
        if not self._has(columns, "player_a", "player_b"):
            columns |= self._members(columns, "winner", "loser")
        if self._has(columns, "winner", "loser") and not self._has(columns, "player_a", "player_b"):
            if "loser 2" in columns and "winner 2" not in columns and "loser" not in self.options.map:
                flags = " ".join(
                    f"--map loser={shell(self.header[i])}" for f, i in columns.items() if field_of(f) == "loser"
                )
                raise BadInput(
                    f"{self.name} has one winner and several losers. If each played alone, give --ffa. If the losers "
                    f"were a team, give {flags}."
                )
            self._need(columns, "at")
            return {
                f: i for f, i in columns.items() if field_of(f) not in ("player_a", "player_b", "score_a", "score_b")
            }
        others = {
            f"player_{side}": for_side(side, _OTHER_PLAYER) for side in "ab" if not self._has(columns, f"player_{side}")
        }
        columns |= Headings(others, {}).locate(self.name, self.header)
        needed = ["at", "player_a", "player_b", *(_PARTNERS[f] for f in ("score_a", "score_b") if f in columns)]
        has_a_result = {*columns, *self.constants} & {*VERDICTS, "ending", "damage_a"}
        self._need(columns, *needed, *([] if has_a_result else ["winner"]))
        return {field: index for field, index in columns.items() if field not in ("winner_score", "loser_score")}

    def rivals(self) -> dict[str, int]:
        usual = _ANY_LAYOUT | {"winner": _TWO_SIDES["winner"], "player": "players", "score": "", "place": ""}
        columns = self._located(usual, repeatable=list(_OF_RIVALS))
        has_a_mapped_result = not self.options.map.keys().isdisjoint(VERDICTS)
        if "player" not in self.options.map:
            columns |= numbered("player", self._rivals_by_heading(columns))
        for field in {"score", "place"} - self.constants.keys() if not has_a_mapped_result else ():
            columns |= numbered(field, self._numbered(_OF_RIVALS[field], first=field))
        counts = {field: sum(field_of(name) == field for name in columns) for field in _OF_RIVALS}
        if counts["player"] < (1 if "split_at" in columns | self.constants else 2):
            raise BadInput(
                f"{self.name}: --ffa found no players among {listed(self.header)}. Give --map player=COLUMN for each, "
                "and --split if a cell holds several."
            )
        for field in ("score", "place"):
            if counts[field] not in (0, 1, counts["player"]):
                raise BadInput(
                    f"{self.name} has {counts['player']} players and {counts[field]} of {field}. Give --map "
                    f"player=COLUMN and --map {field}=COLUMN for each, in the same order."
                )
        if not {*columns, *self.constants} & {"winner", "score", "place"}:
            raise BadInput(
                f"{self.name} has no result. Give --map score=COLUMN or --map place=COLUMN for each player, or --map "
                f"winner=COLUMN; or if the players are listed from first to last, --constant place={IN_ORDER}."
            )
        self._need(columns, "at")
        return {name.replace("player", "rival"): index for name, index in columns.items()}

    def players(self) -> dict[str, int]:
        chosen = self.options.map.keys() & set(VERDICTS)
        columns = self._located(_ROW_FOR_EACH_PLAYER, VERDICTS if chosen else ())
        if "player" not in columns and "team" in columns:
            columns["player"] = columns.pop("team")
        if not columns.keys() & set(VERDICTS):
            columns |= Headings({"place": "rank ranking"}, {}).locate(self.name, self.header)
        if columns.keys() >= {"place", "result"} and "result" not in chosen:
            del columns["result"]
        self._need(columns, "match_id", "at", "player", *([] if columns.keys() & set(VERDICTS) else ["place"]))
        return columns

    def _rivals_by_heading(self, columns: Mapping[str, int]) -> list[int]:
        if players := self._numbered(_OF_RIVALS["player"], first="rival"):
            return players
        winner = [columns["winner"]] if "winner" in columns else []
        if finishers := self._numbered(_FINISHER):
            self.constants["place"] = IN_ORDER
            return finishers if 1 in numbered_columns(self.header, _FINISHER) else winner + finishers
        losers = self._numbered(_MEMBERS["loser"], first="loser")
        return winner + losers if losers else []

    def _located(
        self, usual: Mapping[str, str], ignore: Sequence[str] | set[str] = (), repeatable: Sequence[str] = ()
    ) -> dict[str, int]:
        for field in self.options.map.keys() - usual.keys():
            raise BadInput(f"--map: {quoted(field)} does not go with this layout, whose fields are {', '.join(usual)}.")
        # A file with no dates may still have a `time`, but that is seldom a time of day.
        unwanted = {*ignore, *self.constants, *(["time"] if "at" in self.constants else [])}
        columns = Headings(usual, self.options.map, repeatable).locate(self.name, self.header, unwanted)
        if not self._has(columns, "at"):
            columns |= (
                {"at": columns.pop("time")}
                if "time" in columns
                else Headings({"at": _OTHER_TIMES}, {}).locate(self.name, self.header)
            )
        return columns

    def _members(self, columns: Mapping[str, int], *fields: str) -> dict[str, int]:
        """Headings such as Winner and Winner 2, or Loser 1 and Loser 2."""
        found: dict[str, int] = {}
        for field in set(fields) - {*self.options.map, *self.constants}:
            if field not in columns or 1 not in numbered_columns(self.header, _MEMBERS[field]):
                found |= numbered(
                    field, [*([columns[field]] if field in columns else []), *self._numbered(_MEMBERS[field])]
                )
        return dict(sorted(found.items(), key=lambda item: item[1]))

    def _numbered(self, pattern: str, first: str | None = None) -> list[int]:
        """`first` is a heading that needs no number."""
        found = numbered_columns(self.header, pattern).values()
        for indexes in found:
            if indexes[1:]:
                raise BadInput(
                    f"{self.name}: {listed(self.header[i] for i in indexes)} could be the same thing. Choose with "
                    "--map, or give --ignore COLUMN."
                )
        return [i for i, cell in enumerate(self.header) if folded(cell) == first] + [index for (index,) in found]

    def _has(self, columns: Mapping[str, int], *fields: str) -> bool:
        return all(field in columns or field in self.constants for field in fields)

    def _need(self, columns: Mapping[str, int], *fields: str) -> None:
        if not (missing := [field for field in fields if not self._has(columns, field)]):
            return
        advice = "Give " + " ".join(f"--map {field}=COLUMN" for field in missing)
        advice += " (or a score, result or loser column)." if "winner" in missing else "."
        if not columns and not self.options.no_header:
            advice += " If the first line is a match, give --no-header, and map the columns by number."
        elif "at" in missing:
            advice += " If there are no dates, give one for all with --constant at=2025-03-01."
        if "player_a" in missing and "player_b" not in missing:
            advice += " For one player's own history, give --constant player_a=NAME."
        if self._numbered(_FINISHER)[1:]:
            advice += " If these are the finishers of a free-for-all, give --ffa."
        raise BadInput(f"{self.name}: no column for {', '.join(missing)}. It has {listed(self.header)}. {advice}")


def shell(text: str) -> str:
    """As it would be typed in an option."""
    return quote(text.strip())
