"""The calculator of one duel, and that of a line-up of real players."""

from collections.abc import Mapping
from typing import Any, cast

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.service.context import TheService
from rating_ledger.adapters.store.recorder import now_us
from rating_ledger.adapters.web.forms import number_in
from rating_ledger.adapters.web.rendering import SignedIn, page
from rating_ledger.domain.errors import BadInput, quoted
from rating_ledger.domain.presets import PRESETS
from rating_ledger.domain.rules import RuleSet
from rating_ledger.projections.views.calculator import Calculation, Result, calculate
from rating_ledger.projections.views.prediction import Prediction
from rating_ledger.projections.views.wording import listed

router = APIRouter()

_MOST_PLAYERS = 32
_EXAMPLE = {"rating": "1500", "opponent": "1650", "result": "win"}


@router.get("/calculator")
async def calculator(request: Request, service: TheService, _: SignedIn, rules: str = "", kit: str = "") -> Response:
    ladder, form = await run_in_threadpool(service.ledger.rules), _EXAMPLE | dict(request.query_params)
    chosen = ladder.of(kit) if rules == "ladder" or kit else RuleSet.preset(rules if rules in PRESETS else "classic")
    values: dict[str, Any] = {
        "form": form,
        "rules": chosen,
        "kits": list(ladder.kits),
        "chosen": {"rules": rules, "kit": kit},
    }
    try:
        return await page(request, "calculator.html", answer=_calculation(chosen, form), **values)
    except BadInput as error:
        return await page(request, "calculator.html", 422, mistake=str(error), **values)


def _calculation(rules: RuleSet, form: Mapping[str, str]) -> Calculation:
    names = "rating", "opponent", "k", "games", "deviation", "opponent_deviation"
    rating, opponent, k, games, own, other = (number_in(form.get(name, ""), name) for name in names)
    if rating is None or opponent is None:
        raise BadInput("Give both ratings.")
    result = cast("Result", form["result"])
    return calculate(
        rating, opponent, result, k, rules=rules, games=int(games or 0), deviation=own, opponent_deviation=other
    )


@router.get("/line-up")
async def line_up(
    request: Request, service: TheService, token: SignedIn, sides: str = "", kit: str = "", fair: str = ""
) -> Response:
    kits = await run_in_threadpool(service.ledger.kits)
    values: dict[str, Any] = {"kits": kits, "kit": kit or next(iter(kits), "default"), "sides": sides}
    try:
        if kit and kit not in kits:
            raise BadInput(f"There is no kit {quoted(kit)}.")
        if sides.strip():
            values["prediction"] = await service.lane(token).run(_predict, sides, values["kit"], bool(fair), not token)
    except BadInput as error:
        return await page(request, "line_up.html", 422, mistake=str(error), **values)
    return await page(request, "line_up.html", **values)


def _predict(ledger: Ledger, text: str, kit: str, is_to_be_fair: bool, public: bool) -> Prediction:
    lines = [[name.strip() for name in line.split(",") if name.strip()] for line in text.splitlines()]
    if sum(map(len, lines)) > _MOST_PLAYERS:
        raise BadInput(f"This page takes at most {_MOST_PLAYERS} players.")
    sides = [list(map(ledger.player_id, line)) for line in lines if line]
    players = [player for side in sides for player in side]
    if public and (hidden := _hidden(ledger, players, kit)):
        names = ledger.names(hidden)
        raise BadInput(f"The chances would give away the hidden rating of {listed([names.get(p, p) for p in hidden])}.")
    if is_to_be_fair:
        return ledger.balance(players, kit, sides=len(sides) if sides[1:] else None)
    if len(sides) < 2:
        raise BadInput("Put each side on a line of its own.")
    return ledger.predict(sides, kit)


def _hidden(ledger: Ledger, players: list[str], kit: str) -> list[str]:
    visibility, profiles = ledger.visibility(players), ledger.players(*players).players
    has_rating = [player for player in players if any(each.kit == kit for each in profiles[player].kits)]
    return [player for player in has_rating if not visibility.shows(player, kit, now_us(), was_placed=True)]
