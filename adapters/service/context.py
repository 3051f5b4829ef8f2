"""What routes and pages share: the ledger, the workers, and who is asking."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from fastapi import Depends, Request, Security
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.exceptions import HTTPException

from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.service.answers import CHALLENGE
from rating_ledger.adapters.service.committer import Committer
from rating_ledger.adapters.service.health import WriteHealth
from rating_ledger.adapters.service.lanes import Lane
from rating_ledger.adapters.service.telemetry import Metrics
from rating_ledger.adapters.service.watcher import Watcher
from rating_ledger.adapters.store.tokens import Scope, Token, hash_of


@dataclass
class Service:
    ledger: Ledger
    metrics: Metrics
    committer: Committer
    health: WriteHealth
    watcher: Watcher
    writer: Lane
    # Three lanes for replays, so that old boards hold up no profile, and no visitor holds up a moderator.
    visitors: Lane
    past: Lane
    staff: Lane
    known_tokens: dict[str, Token] = field(default_factory=dict)  # By hash, as last looked up.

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

    return Depends(check)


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
