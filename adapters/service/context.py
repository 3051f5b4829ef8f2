"""What routes and pages share: the ledger, the workers, and who is asking."""

import asyncio
from typing import Annotated, Any

from fastapi import Depends, Request, Security
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.exceptions import HTTPException

from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.service.answers import CHALLENGE
from rating_ledger.adapters.service.committer import Committer, Outcome
from rating_ledger.adapters.service.health import WriteHealth
from rating_ledger.adapters.service.lanes import Lane, YieldingLane
from rating_ledger.adapters.service.telemetry import Metrics
from rating_ledger.adapters.service.watcher import Watcher
from rating_ledger.adapters.store.tokens import Scope, Token, hash_of
from rating_ledger.domain.events import Event, MatchFinished


class Service:
    """With `processes`, each lane is a process, which starts when it is first needed."""

    def __init__(self, ledger: Ledger, processes: bool) -> None:
        self.ledger, self.metrics, self.health, self.watcher = ledger, Metrics(), WriteHealth(), Watcher(ledger)
        # Results have a writer to themselves, and a ruling on one match does not wait for a season end.
        self.writer, self.rulings, self.jobs = (Lane(ledger, processes, is_urgent=True) for _ in range(3))
        # Old boards hold up no profile, no visitor holds up a moderator, and nor does a check of the whole log.
        self.visitors, self.staff, self.audits = (Lane(ledger, processes) for _ in range(3))
        self.past = YieldingLane(ledger, processes, lambda: self.committer.queued > 0)
        self.committer, self.other_events = (
            Committer(lane, self.metrics, self.health, self.watcher) for lane in (self.writer, self.jobs)
        )
        self.metrics.queued.set_function(lambda: self.committer.queued + self.other_events.queued)
        self.known_tokens: dict[str, Token] = {}  # By hash, as last looked up.

    async def close(self) -> None:
        await asyncio.gather(self.committer.finish(), self.other_events.finish())
        await asyncio.gather(*(lane.close() for lane in vars(self).values() if isinstance(lane, Lane)))

    def submit(self, events: list[Event], token_hash: str) -> "asyncio.Future[list[Outcome]]":
        are_results = all(type(event) is MatchFinished for event in events)
        return (self.committer if are_results else self.other_events).submit(events, token_hash)

    def token_of(self, secret: str) -> Token | None:
        return self.ledger.live_tokens().get(hash_of(secret))

    def lane(self, token: Token | None, is_past: bool = False) -> Lane:
        return self.staff if token else self.past if is_past else self.visitors


async def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(service_of)]
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Security(HTTPBearer(auto_error=False))]


def allowed(token: Token | None, scope: Scope) -> Token:
    if token is None:
        raise HTTPException(401, "This needs a valid token. Send Authorization: Bearer TOKEN.")
    if token.scope not in (scope, "admin"):
        challenge = {"WWW-Authenticate": f'{CHALLENGE}, error="insufficient_scope", scope="{scope}"'}
        raise HTTPException(403, f"This needs the {scope} scope, and the token has {token.scope}.", challenge)
    return token


def _needs(scope: Scope) -> Any:
    def check(service: TheService, bearer: _Bearer) -> Token:
        return allowed(service.token_of(bearer.credentials) if bearer else None, scope)

    return Security(check, scopes=[scope])  # So that OpenAPI names it.


def _viewer(service: TheService, bearer: _Bearer) -> Token | None:
    if bearer is None:
        return None
    token = service.token_of(bearer.credentials)
    return None if token and token.scope == "ingest" else allowed(token, "read")


Reader = Annotated[Token, _needs("read")]
Ingester = Annotated[Token, _needs("ingest")]
Admin = Annotated[Token, _needs("admin")]
Viewer = Annotated[Token | None, Depends(_viewer)]
"""On an open route: the token, if there is one that may see what the public may not."""
TOKEN_OPTIONAL: dict[str, Any] = {"security": [{}]}
"""For the OpenAPI entry of a route with a `Viewer`."""
