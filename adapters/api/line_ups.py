"""Routes about matches that have not been played. They record nothing."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BeforeValidator, Field
from starlette.concurrency import run_in_threadpool

from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.ledger.pairing import Pairings
from rating_ledger.adapters.service.answers import answer
from rating_ledger.adapters.service.bodies import Body, BoundedRoute
from rating_ledger.adapters.service.context import Ingester, TheService
from rating_ledger.domain.balancing import EXACT_PLAYERS
from rating_ledger.domain.matchmaking import MAX_QUEUE, Waiting
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.sides import Players
from rating_ledger.domain.values import DEFAULT_KIT, MAX_PLAYERS, Count, Id, Switch, Time
from rating_ledger.projections.views.calculator import Calculation, Result, calculate
from rating_ledger.projections.views.prediction import Prediction

router = APIRouter(prefix="/v1", tags=["matches to come"], route_class=BoundedRoute)
Teams = Annotated[list[Players], Field(max_length=MAX_PLAYERS, fail_fast=True)]


class QueueRequest(Body):
    queue: list[Waiting] = Field(max_length=MAX_QUEUE, fail_fast=True)
    at: Time | None = None


@router.post("/pairings", response_model=Pairings)
def pairings(service: TheService, _: Ingester, request: QueueRequest) -> Response:
    """Form matches of the players who wait."""
    return answer(service.ledger.matchmake(request.queue, at=request.at))


class _Fixture(Body):
    kit: Id = DEFAULT_KIT
    neutral: Switch = False
    at: Time | None = None


class PredictRequest(_Fixture):
    sides: Teams


class BalanceRequest(_Fixture):
    players: Players = ()
    parties: Teams = Field(default_factory=list)
    sides: Count | None = Field(None, description="How many. By default, as the kit's rules say.")


async def _worked_out(service: TheService, job: Any, request: _Fixture, players: int) -> Response:
    """A small one takes milliseconds, and must not wait behind a moderator's replay. A large one gets a worker."""
    if players <= EXACT_PLAYERS:
        return answer(await run_in_threadpool(job, service.ledger, **dict(request)))
    return answer(await service.visitors.run(job, **dict(request)))


@router.post("/predict", response_model=Prediction)
async def predict(service: TheService, _: Ingester, request: PredictRequest) -> Response:
    """Each side's chances, and what each player stands to gain or lose."""
    return await _worked_out(service, Ledger.predict, request, sum(map(len, request.sides)))


@router.post("/balance", response_model=Prediction)
async def balance(service: TheService, _: Ingester, request: BalanceRequest) -> Response:
    """The fairest sides that keep each party together, with their prediction."""
    return await _worked_out(service, Ledger.balance, request, len(set(request.players).union(*request.parties)))


MaybeNumber = Annotated[float | None, BeforeValidator(lambda text: text or None)]  # A form sends what is empty too.
Preset = Literal["classic", "tiered", "glicko2", "openskill", "ladder"]


@router.get("/calculator", response_model=Calculation)
def calculator(
    service: TheService,
    rating: float,
    opponent: float,
    result: Result,
    k: MaybeNumber = None,
    rules: Annotated[Preset, Query(description='A preset, or "ladder" for the rules in force.')] = "classic",
    kit: str = "",
    games: int = 0,
    deviation: MaybeNumber = None,
    opponent_deviation: MaybeNumber = None,
) -> Response:
    """One duel between imagined players: by default, plain Elo. A `kit` means its rules on this ladder."""
    chosen = service.ledger.rules().of(kit) if rules == "ladder" or kit else RuleSet.preset(rules)
    deviations = {"deviation": deviation, "opponent_deviation": opponent_deviation}
    return answer(calculate(rating, opponent, result, k, rules=chosen, games=games, **deviations))
