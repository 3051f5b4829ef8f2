"""Events in."""

import json
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic_core import to_json
from starlette.exceptions import HTTPException

from rating_ledger.adapters.service.answers import Problem, problem_of
from rating_ledger.adapters.service.bodies import parsed
from rating_ledger.adapters.service.committer import Outcome
from rating_ledger.adapters.service.context import Service, TheService, allowed
from rating_ledger.adapters.service.limits import MAX_BATCH, MAX_EVENT_BYTES
from rating_ledger.adapters.store.tokens import Token, hash_of
from rating_ledger.domain.errors import BadInput, NotFound
from rating_ledger.domain.events import EVENT_TYPES, Event, MatchFinished, parse_event, parse_event_json
from rating_ledger.projections.views.receipts import Receipt

router = APIRouter(prefix="/v1", tags=["events"])
_EVENT = {"anyOf": [{"$ref": f"#/components/schemas/{name}"} for name in EVENT_TYPES]}
_compact_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


@dataclass(frozen=True)
class BatchAnswer:
    """`status` is what the event would have got by itself."""

    status: int
    receipt: Receipt | None = None
    problem: Problem | None = None


def _documented(schema: dict[str, Any]) -> dict[str, Any]:
    """These routes read their own bodies, to answer for each event and to be quick."""
    body = {"required": True, "content": {"application/json": {"schema": schema}}}
    return {"requestBody": body, "security": [{"HTTPBearer": ["ingest"]}]}


@router.post(
    "/events",
    status_code=201,
    response_model=Receipt,
    responses={200: {"model": Receipt, "description": "A duplicate: it was already stored."}},
    openapi_extra=_documented(_EVENT),
)
async def post_event(request: Request) -> Response:
    """Append one event. A success means that it is durable and rated, and sending it again is harmless."""
    service: Service = request.app.state.service
    token_hash, token = await _sender(service, request, trusting=True)
    try:
        body = await request.body()
        _check_event_size(len(body))
        event = _permitted(parse_event_json(body), token)
    except (BadInput, HTTPException):
        await _sender(service, request)
        raise
    (outcome,) = await service.submit([event], token_hash)
    if isinstance(outcome, Exception):
        return _problem(outcome).response()
    return Response(outcome[1], 200 if outcome[0] else 201, media_type="application/json")


@router.post(
    "/events/batch",
    response_model=list[BatchAnswer],
    openapi_extra=_documented({"type": "array", "items": _EVENT, "maxItems": MAX_BATCH}),
)
async def post_batch(request: Request, service: TheService) -> Response:
    """Append a list of events, and answer for each in order. A bad one does not hold up the rest."""
    token_hash, token = await _sender(service, request)
    try:
        items = parsed(await request.body())
    except (ValueError, RecursionError) as error:
        raise BadInput(f"not valid JSON: {error}") from None
    if not isinstance(items, list):
        raise BadInput("A batch is a JSON list of events.")
    if len(items) > MAX_BATCH:
        raise HTTPException(413, f"A batch is at most {MAX_BATCH:,} events. Split it.")
    events, refused = [], dict[int, bytes]()
    for index, item in enumerate(items):
        try:
            _check_event_size(len(_compact_json(item)))
            events.append(_permitted(parse_event(item), token))
        except (BadInput, HTTPException) as error:
            refused[index] = _batch_answer(error)
    outcomes = iter(await service.submit(events, token_hash) if events else ())
    answers = [refused.get(index) or _batch_answer(next(outcomes)) for index in range(len(items))]
    return Response(b"[%b]" % b",".join(answers), media_type="application/json")


async def _sender(service: Service, request: Request, trusting: bool = False) -> tuple[str, Token]:
    """When `trusting`, a token that was live before will do, since the commit checks it again."""
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    token_hash = hash_of(secret.strip()) if scheme.lower() == "bearer" else ""
    token = service.known_tokens.get(token_hash)
    if token_hash and not (trusting and token and token.scope != "read"):
        service.known_tokens = await service.watcher.shared("tokens", service.ledger.live_tokens)
        token = service.known_tokens.get(token_hash)
    return token_hash, allowed(token, "ingest")


def _check_event_size(size: int) -> None:
    if size > MAX_EVENT_BYTES:
        raise HTTPException(413, f"An event is at most {MAX_EVENT_BYTES:,} bytes.")


def _permitted(event: Event, token: Token) -> Event:
    if type(event) is not MatchFinished:
        allowed(token, "admin")
    return event


def _batch_answer(outcome: Outcome | Exception) -> bytes:
    if isinstance(outcome, Exception):
        problem = _problem(outcome)
        return to_json(BatchAnswer(problem.status, problem=problem))
    return b'{"status":%d,"receipt":%b,"problem":null}' % (200 if outcome[0] else 201, outcome[1])


def _problem(refusal: Exception) -> Problem:
    # A void of an unknown match is a bad event, not a missing route.
    return problem_of(BadInput(str(refusal)) if isinstance(refusal, NotFound) else refusal)
