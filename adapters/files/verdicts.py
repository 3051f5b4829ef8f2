"""The many ways in which a row says which of two sides won."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rating_ledger.adapters.files.cells import BLANKS, number
from rating_ledger.adapters.files.headings import folded
from rating_ledger.adapters.files.layouts import for_side
from rating_ledger.domain.errors import BadInput, quoted, suggest

A, DRAW, B, NO_CONTEST = 1, 0, -1, 2
DRAWS = ("draw", "drawn", "tie", "tied")
_DRAW_SIGNS = (*DRAWS, "d", "x")
_NO_CONTEST = dict.fromkeys(("nc", "nocontest", "no contest", "aborted"), NO_CONTEST)
_WINNERS = {
    **dict.fromkeys(["h", *for_side("a", "# player# team#").split()], A),
    **dict.fromkeys(for_side("b", "# player# team#").split(), B),
    **dict.fromkeys(_DRAW_SIGNS, DRAW),
    **_NO_CONTEST,
}
_WORDED_WINNERS = {word: side for word, side in _WINNERS.items() if not word.isdecimal()}
RESULTS = {
    **dict.fromkeys(("w", "win", "won", "h", "home", "white", "1", "1.0", "1.00", "true", "yes"), A),
    **dict.fromkeys(("l", "loss", "lose", "lost", "a", "away", "black", "0", "0.0", "0.00", "false", "no"), B),
    **dict.fromkeys((*_DRAW_SIGNS, "t", "0.5", "0.50", ".5", "½", "1/2"), DRAW),
    **_NO_CONTEST,
}
UNPLAYED = BLANKS | {"?", "*", "v", "vs", "tbd", "p-p", "postponed", "cancelled", "-:-"}
_POINTS = r"(\d+(?:[.,]\d+)?|½|1/2)"
_SCORE = re.compile(rf"{_POINTS}\s*[-–—−:]\s*{_POINTS}")
_SET = re.compile(r"(\d+)\s*[-–—−:]\s*(\d+)")
_SETS = re.compile(rf"{_SET.pattern}(?:[\s,;/]+{_SET.pattern})+")
_MATCH_TIE_BREAK = re.compile(rf"\s\[{_SET.pattern}\]$")
_REMARK = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\ba\.?e\.?t\b\.?", re.IGNORECASE)
_SHOOT_OUT = re.compile(r"(?<![a-z])(p|pens?|penalties|pso|so)(?![a-z])", re.IGNORECASE)

Scores = tuple[float, float]


def _sign(scores: Scores) -> int:
    return (scores[0] > scores[1]) - (scores[0] < scores[1])


def _sets_won(field: str, cell: str, bare: str) -> Scores:
    """A last score in square brackets is a match tie-break, and counts as a set."""
    sets = _SET.findall(bare) + _MATCH_TIE_BREAK.findall(cell)
    signs = [_sign((int(a[:9]), int(b[:9]))) for a, b in sets]
    if signs.count(A) == signs.count(B) and cell.endswith(")") and _SET.search(cell.rpartition("(")[2]):
        raise BadInput(f"{field}: {quoted(cell)} is level in sets. If the last score decided it, write it like [10-8].")
    return signs.count(A), signs.count(B)


def _had_a_shoot_out(cell: str, goals: float) -> bool:
    """Numbers in brackets are the score at half-time, unless they are above the final one."""
    numbers = re.findall(r"\d{1,9}", " ".join(re.findall(r"[(\[][\d\s:–—−-]+[)\]]", cell)))
    return bool(_SHOOT_OUT.search(cell)) or any(int(each) > goals for each in numbers)


@dataclass(frozen=True)
class Verdicts:
    headings: Mapping[str, int]  # The side of each player's column, by its folded heading.
    decimal_comma: bool

    def between(
        self, fields: Mapping[str, str], a: Sequence[str], b: Sequence[str]
    ) -> tuple[int | None, Scores | None]:
        """The verdict, which is None if the row gives none, and any scores."""
        said: dict[str, int] = {}
        scores = None
        for field, sign in (("winner", 1), ("loser", -1)):
            if (cell := fields.get(field, "")) and (side := self.side_named(field, cell, a, b)) is not None:
                said[field] = side if side == NO_CONTEST else sign * side
        if "score_a" in fields and not {fields["score_a"].lower(), fields["score_b"].lower()} <= UNPLAYED:
            scores = self.points("score_a", fields["score_a"]), self.points("score_b", fields["score_b"])
            said["the scores"] = _sign(scores)
        if "score" in fields and fields["score"].lower() not in UNPLAYED:
            scores = self._score("score", fields["score"], "2-1")
            said["score"] = _sign(scores)
        if "result" in fields and (word := fields["result"].lower().replace(",", ".")) not in UNPLAYED:
            if word in RESULTS:
                said["result"] = RESULTS[word]
            else:
                given = self._score("result", fields["result"], "W/L/D, H/D/A, 1/0/0.5 or 1-0")
                said["result"] = _sign(given)
                scores = scores or (None if sum(given) == 1 else given)  # 1-0 and ½-½ only say who won.
        if len(said) > 1 and len(set(said.values())) > 1:
            raise BadInput(f"{' and '.join(said)} disagree about who won. Mend one, or choose one with --map.")
        return next(iter(said.values()), None), scores

    def of_the_winners(self, fields: Mapping[str, str]) -> tuple[int, Scores | None]:
        """For a table whose only players are its winners and losers."""
        result, scores = fields.get("result", "").lower(), self._scores_of_the_winners(fields)
        for field in ("winner", "loser"):
            if fields[field].lower() in DRAWS:
                raise BadInput(f"{field}: {quoted(fields[field])} is not a player. Name both, with the ending draw.")
        if RESULTS.get(result) == NO_CONTEST:
            return NO_CONTEST, None
        if RESULTS.get(result) == DRAW or fields.get("ending", "").lower() == "draw":
            return DRAW, scores
        is_level = (score := _SCORE.fullmatch(fields.get("score", ""))) and score[1] == score[2]
        if result in UNPLAYED - BLANKS or RESULTS.get(result) == B or is_level:
            raise BadInput(
                "the result or score disagrees with the winner. Mend one, or choose with --map winner=COLUMN."
            )
        return A, scores

    def side_named(self, field: str, cell: str, a: Sequence[str], b: Sequence[str]) -> int | None:
        """By a player, a word for a side, or the heading of a player's column."""
        if cell in a or cell in b:
            return A if cell in a else B
        # Where ids are numbers, a 1 or a 2 could be a player as well as a side.
        sides = _WORDED_WINNERS if any(map(str.isdecimal, (*a, *b))) else _WINNERS
        word = re.sub(r"[ _]|(\.0+)?(e\+0+)?$", "", _REMARK.sub("", cell).lower())
        side = sides.get(word, None if word.isdecimal() else self.headings.get(folded(cell)))
        if side is None and cell.lower() not in BLANKS:
            one, other = (quoted(", ".join(players)) for players in (a, b))
            hint = suggest(cell, (*a, *b)) or ' Name one of them, a side (a or b), or "draw".'
            raise BadInput(f"{field}: {quoted(cell)} is neither {one} nor {other}.{hint}")
        return side

    def points(self, field: str, cell: str) -> float:
        if cell.isdecimal() and len(cell) < 20:
            return int(cell)
        return 0.5 if cell in ("½", "1/2") else number(field, cell, self.decimal_comma)

    def _score(self, field: str, cell: str, forms: str) -> Scores:
        """Such as 2-1, perhaps with a remark in brackets. Of several sets, it is how many each side won."""
        if not (score := _SCORE.fullmatch(cell)):
            bare = _REMARK.sub(" ", cell).strip()
            if _SETS.fullmatch(bare):
                return _sets_won(field, cell, bare)
            if not (score := _SCORE.fullmatch(bare)):
                raise BadInput(f"{field}: {quoted(cell)} is not a {field}. Write it like {forms}.")
            if score[1] == score[2] and _had_a_shoot_out(cell, self.points(field, score[1])):
                raise BadInput(
                    f"{field}: {quoted(cell)} is level, but had a shoot-out. Write the score that should count."
                )
        return self.points(field, score[1]), self.points(field, score[2])

    def _scores_of_the_winners(self, fields: Mapping[str, str]) -> Scores | None:
        """They decide nothing here, so any that cannot be read are left out."""
        try:
            if "winner_score" in fields and "loser_score" in fields:
                return self.points("", fields["winner_score"]), self.points("", fields["loser_score"])
            scores = self._score("", fields["score"], "") if fields.get("score") else None
        except BadInput:
            return None
        return scores and (max(scores), min(scores))
