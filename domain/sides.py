"""The sides of a match, and the order in which they finished."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from rating_ledger.domain.errors import BadInput, quoted, suggest
from rating_ledger.domain.values import MAX_NUMBER, MAX_PLAYERS, Frozen, Id, Points, if_given

Players = Annotated[tuple[Id, ...], Field(max_length=MAX_PLAYERS, fail_fast=True)]


class Side(Frozen):
    """Players who share a result. A lower `place` is better; without places, a higher `score` is."""

    players: Players
    place: Annotated[int, Field(strict=True, ge=-MAX_NUMBER, le=MAX_NUMBER)] | None = if_given()
    score: Points | None = if_given()
    left: Players | None = if_given()  # Those of `players` who left before the end.

    @model_validator(mode="after")
    def _check_leavers(self) -> Self:
        for player in self.left or ():
            if player not in self.players:
                hint = suggest(player, self.players) or " List them in players too."
                raise ValueError(f"left: {quoted(player)} is not one of this side's players.{hint}")
        self.__dict__["left"] = tuple(p for p in self.players if p in self.left) if self.left else None
        return self


def check_line_up(sides: Sequence[Sequence[str]]) -> None:
    if len(sides) < 2:
        raise BadInput(f"sides: a match needs two or more, not {len(sides)}. Add the opponents")
    if not all(sides):
        raise BadInput("sides: one of them has no players. Name them, or remove the side")
    check_players([player for side in sides for player in side], "sides")


def check_players(players: Sequence[str], field: str) -> None:
    if len(players) > MAX_PLAYERS:
        raise BadInput(f"{field}: {len(players):,} players are too many. A match has at most {MAX_PLAYERS:,}")
    if len(set(players)) < len(players):
        ((player, _),) = Counter(players).most_common(1)
        raise BadInput(f"{field}: {quoted(player)} is named twice. Name each player once")


def check_sides(sides: Sequence[Side], ending: str | None) -> str:
    """The match's ending, once the sides are seen to agree with any that is stated."""
    check_line_up([side.players for side in sides])
    for field in ("place", "score"):
        given = sum(getattr(side, field) is not None for side in sides)
        if 0 < given < len(sides):
            raise ValueError(f"sides: only {given} of {len(sides)} have a {field}. Give one to every side, or to none")
    if ending == "aborted":
        return ending
    if ending == "draw":
        if len({side.place for side in sides}) > 1:
            raise ValueError("ending: a draw has equal places. Make them equal, or leave the ending out")
        return ending
    if sides[0].place is None and sides[0].score is None:
        raise ValueError('sides: no result. Give every side a place or a score, or give an ending such as "draw"')
    is_level = max(places_of(sides, ending)) == 1
    if is_level and ending == "win":
        raise ValueError('ending: all sides are level, so nobody won. Leave the ending out, or write "draw"')
    return ending or ("draw" if is_level else "win")


def places_of(sides: Sequence[Side], ending: str | None) -> list[int]:
    """Counted as on a podium: 1, 2, 2, 4."""
    if ending == "draw":
        return [1] * len(sides)
    return _counted([-(side.score or 0) if side.place is None else side.place for side in sides])


def amended_sides(sides: Sequence[Side], changes: Mapping[str, Any]) -> list[dict[str, Any]]:
    """With a correction's `winner`, `places`, `scores` and `left`, or its duel's fields. They are not yet checked."""
    if changes.get("winner") is not None:
        sides = _with_winner(sides, changes["winner"])
    amended = [side.model_dump() for side in sides]
    for name in changes.keys() & {"places", "scores"}:
        if not isinstance(changes[name], list | tuple) or len(changes[name]) != len(sides):
            raise BadInput(
                f"{name}: give a list of {len(sides)}, one for each side in the order that they were reported."
            )
        amended = [side | {name[:-1]: value} for side, value in zip(amended, changes[name], strict=True)]
    for name in changes.keys() & {"player_a", "player_b", "score_a", "score_b"}:
        side = amended[name.endswith("b")]
        if len(sides) > 2 or (name.startswith("player") and side["players"][1:]):
            raise BadInput(f"{name}: only a duel has it. Give the sides anew, or their scores.")
        side |= (
            {"score": changes[name]}
            if name.startswith("score")
            else {"players": [changes[name]], "left": side.get("left") and [changes[name]]}
        )
    if "left" in changes:
        left, everyone = changes["left"] or [], [player for side in amended for player in side["players"]]
        if not isinstance(left, list | tuple) or any(player not in everyone for player in left):
            raise BadInput(f"left: give a list of players who were in this match, not {quoted(left)}.")
        amended = [side | {"left": [player for player in side["players"] if player in left]} for side in amended]
    return amended


def _with_winner(sides: Sequence[Side], winner: object) -> list[Side]:
    """The winner's side is first alone, and the others keep their order."""
    if not any(winner in side.players for side in sides):
        raise BadInput(f"winner: {quoted(winner)} did not play in this match.")
    order = [0 if winner in s.players else place for s, place in zip(sides, places_of(sides, None), strict=True)]
    return with_places(sides, _counted(order))


def with_places(sides: Sequence[Side], places: Iterable[int | None]) -> list[Side]:
    return [side.model_copy(update={"place": place}) for side, place in zip(sides, places, strict=True)]


def _counted(order: Sequence[float]) -> list[int]:
    ranked = sorted(order)
    return [1 + bisect_left(ranked, each) for each in order]
