"""The layouts that rank any number of sides: a column for each rival, and a row for each player."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cached_property
from itertools import groupby

import numpy as np

from rating_ledger.adapters.files.cells import number
from rating_ledger.adapters.files.headings import folded
from rating_ledger.adapters.files.layouts import IN_ORDER, shell
from rating_ledger.adapters.files.matches import Facts, Fields, MatchReader, Teams
from rating_ledger.adapters.files.tables import Row, Rows, cell_at
from rating_ledger.adapters.files.verdicts import DRAW, DRAWS, NO_CONTEST, RESULTS, UNPLAYED, A
from rating_ledger.domain.errors import BadInput, quoted, suggest
from rating_ledger.domain.values import MAX_PLAYERS

_BEST = "best"  # What 0 means in a file that counts places from there.
_PLACE = re.compile(r"(?:=|t-?|#)?(\d{1,9})(?:st|nd|rd|th|\.0*|=|t)?", re.IGNORECASE)


def _place(cell: str) -> int:
    if cell == _BEST:
        return 0
    place = -1.0
    with suppress(BadInput):
        place = number("place", found[1] if (found := _PLACE.fullmatch(cell)) else cell, decimal_comma=True)
    if place == 0:
        raise BadInput(f"place: 0 is unclear. Give --read place:0={_BEST}, or for no finish --read place:0=99.")
    if not (0 < place < 1e9 and place.is_integer()):
        raise BadInput(f"place: {quoted(cell)} is not a place. Write a number, or give its meaning with --read.")
    return int(place)


class Rivals(MatchReader):
    """A column for each side. Matches may be of different sizes, so an empty one is passed over."""

    def teams(self, rows: Sequence[Fields]) -> Teams:
        return [team for team in self._by_column(rows[0]) if team]

    def result(self, rows: Sequence[Fields], teams: Teams) -> Facts | None:
        fields = rows[0]
        if self.has_no_result(fields):
            return None
        columns = self._by_column(fields)
        sides: list[Facts] = [{"players": team} for team in columns]
        for field in ("score", "place"):
            cells = self._cells(fields, field, len(columns))
            for side, cell in zip(sides, cells, strict=False):
                if side["players"]:
                    side[field] = _place(cell) if field == "place" else self.verdicts.points(field, cell)
        sides = [side for side in sides if side["players"]]
        winner = fields.get("winner", "")
        return self._with_winner(fields, sides) if winner else {"sides": sides}

    def _by_column(self, fields: Fields) -> list[list[str]]:
        teams = [self.names(fields, [name]) if fields[name] not in "-–—" else [] for name in self._rivals]
        return [[player] for player in teams[0]] if len(teams) == 1 else teams

    def _cells(self, fields: Fields, field: str, count: int) -> list[str]:
        cells = [fields[name] for name in self._of[field]]
        if cells == [IN_ORDER]:
            return [str(place) for place in range(1, count + 1)]
        if len(cells) == 1 and "split_at" in fields:
            cells = [part.strip() for part in cells[0].split(fields["split_at"])]
        if len(cells) not in (0, count):
            raise BadInput(f"{field}: there are {len(cells)} for {count} players. Give one for each.")
        return cells

    def _with_winner(self, fields: Fields, sides: list[Facts]) -> Facts:
        """With nothing else to go by, the others tie."""
        if fields["winner"].lower() in DRAWS:
            return {"sides": sides, "ending": "draw"}
        named = self.names(fields, [self._headings.get(folded(fields["winner"]), "winner")])
        everyone = [player for side in sides for player in side["players"]]
        if fields["winner"] in everyone:
            named = [fields["winner"]]
        if not named or not set(named) <= set(everyone):
            raise BadInput(f"winner: {quoted(fields['winner'])} did not play.{suggest(fields['winner'], everyone)}")
        has_won = [not set(named).isdisjoint(side["players"]) for side in sides]
        order = [side.get("place", -side.get("score", 0)) for side in sides]
        if any(won and rank > min(order) for won, rank in zip(has_won, order, strict=True)):
            raise BadInput(
                "winner and the scores or places disagree about who won. Mend one, or choose with --map. If the "
                "lowest score wins, map the scores as places."
            )
        ranks = sorted({(not won, rank) for won, rank in zip(has_won, order, strict=True)})
        places = [1 + ranks.index((not won, rank)) for won, rank in zip(has_won, order, strict=True)]
        return {"sides": [side | {"place": place} for side, place in zip(sides, places, strict=True)]}

    @cached_property
    def _rivals(self) -> list[str]:
        return self.layout.fields("rival")

    @cached_property
    def _of(self) -> dict[str, list[str]]:
        return {field: self.layout.fields(field) for field in ("score", "place")}

    @cached_property
    def _headings(self) -> dict[str, str]:
        return {folded(self.layout.header[self.layout.columns[name]]): name for name in self._rivals}


class Players(MatchReader):
    """A row for each player, with the rows of a match given together."""

    def time_of_match(self, rows: Sequence[Fields]) -> datetime:
        """If each player has their own, it is the last."""
        times = [self.time(fields) for fields in {(each["at"], each.get("time")): each for each in rows}.values()]
        if max(times) - min(times) >= timedelta(days=1):
            raise BadInput(
                "match_id: its rows are days apart. If ids start again each day, give --map match_id=COLUMN for both "
                "the date and the id."
            )
        return max(times)

    def teams(self, rows: Sequence[Fields]) -> Teams:
        if not self._needs_grouping:
            return [(fields["player"],) for fields in rows]
        return [
            [name for fields in side for name in self.names(fields, ["player"]) or [""]] for side in self._sides(rows)
        ]

    def result(self, rows: Sequence[Fields], teams: Teams) -> Facts | None:
        if all(map(self.has_no_result, rows)):
            return None
        if len(teams) < 2:
            raise BadInput("match_id: no other side has it. Every row of a match needs the same id.")
        if any(fields.get("kit") != rows[0].get("kit") for fields in rows):
            raise BadInput("kit: it differs between the rows of one match.")
        if not all(map(all, teams)):
            raise BadInput("player: empty")
        by_side = self._sides(rows)
        sides = [self._side(team, own) for team, own in zip(teams, by_side, strict=True)]
        if "result" in rows[0]:
            return self._by_results(sides, [{fields["result"] for fields in own} for own in by_side])
        if not all("score" in side for side in sides):
            sides = [{"players": side["players"], "place": side.get("place")} for side in sides]
        return {"sides": sides}

    def _sides(self, rows: Sequence[Fields]) -> list[list[Fields]]:
        if "team" not in rows[0]:
            return [[fields] for fields in rows]
        sides = defaultdict(list)
        for index, fields in enumerate(rows):
            sides[fields["team"] or index].append(fields)
        return list(sides.values())

    def _side(self, players: Sequence[str], rows: Sequence[Fields]) -> Facts:
        side: Facts = {"players": players}
        decider = "place" if "place" in rows[0] else "result" if "result" in rows[0] else "score"
        if rows[1:] and len({fields[decider] for fields in rows}) > 1:
            team, other = (shell(self.layout.heading_of(field)) for field in ("team", decider))
            raise BadInput(
                f"team: {quoted(rows[0]['team'])} has players with different {decider}s. If they play for themselves, "
                f"give --ignore {team}. If that is not the team's result, give --ignore {other}."
            )
        if decider == "place":
            side["place"] = _place(rows[0]["place"])
        # Beside a place or result, scores are kept only if they are the side's, and not each player's own.
        is_shared = "score" in rows[0] and all(fields["score"] == rows[0]["score"] for fields in rows)
        if is_shared and (decider == "score" or rows[0]["score"].lower() not in UNPLAYED):
            side["score"] = self.verdicts.points("score", rows[0]["score"])
        return side

    def _by_results(self, sides: list[Facts], cells: Sequence[set[str]]) -> Facts:
        for (cell,) in cells:
            if cell.lower() not in RESULTS:
                raise BadInput(f"result: {quoted(cell)} is not a result. Write it like W/L/D or 1/0/0.5.")
        results = [RESULTS[cell.lower()] for (cell,) in cells]
        if NO_CONTEST in results:
            return {"sides": [{"players": side["players"]} for side in sides], "ending": "aborted"}
        if results.count(A) > 1:
            raise BadInput(
                "result: several sides won. If they are one team, give --map team=COLUMN, which may be this one."
            )
        if (A in results) == (DRAW in results) or results.count(DRAW) == 1:
            raise BadInput("result: the rows of this match disagree about who won.")
        kept = ("players", "score") if all("score" in side for side in sides) else ("players",)
        ranked = zip(sides, results, strict=True)
        return {
            "sides": [
                {key: side[key] for key in kept} | {"place": 2 if result < DRAW else 1} for side, result in ranked
            ]
        }

    @cached_property
    def _needs_grouping(self) -> bool:
        return bool(self.layout.fields("team") or self.layout.fields("split_at") or self.spellings.merged)


def grouped(name: str, rows: Callable[[], Rows], column: int) -> Iterator[list[Row]]:
    """The rows of each match. Only the matches whose rows are scattered are held until they are whole."""

    def runs() -> Iterator[tuple[str, Iterator[Row]]]:
        filled = (row for row in rows() if any(row[1]))
        return groupby(filled, key=lambda row: cell_at(row[1], column))

    hashes = np.sort(array("q", (hash(match_id) for match_id, _ in runs())))
    runs_to_come = Counter(hashes[1:][hashes[1:] == hashes[:-1]].tolist())
    held: defaultdict[str, list[Row]] = defaultdict(list)
    for match_id, run in runs():
        if not match_id:
            yield from ([row] for row in run)
            continue
        for row in run:
            held[match_id].append(row)
            if len(held[match_id]) > 2 * MAX_PLAYERS:
                raise BadInput(
                    f"{name}:{row[0]}: match {quoted(match_id)} has over {MAX_PLAYERS:,} players. Name the column of "
                    "match ids with --map match_id=COLUMN."
                )
        if runs_to_come[hash(match_id)]:
            runs_to_come[hash(match_id)] -= 1
        else:
            yield held.pop(match_id)
    yield from held.values()
