"""Templates, the headers of every page, and who is signed in."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader

from rating_ledger.adapters.service.answers import Problem
from rating_ledger.adapters.service.context import TheService
from rating_ledger.adapters.store.tokens import Token, hash_of
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.values import plain
from rating_ledger.projections.views.receipts import plus_minus, points, rank_name
from rating_ledger.projections.views.wording import event_in_words, line_in_words, match_in_words

COOKIE = "rating_ledger_session"
_COLOURS = 8
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; "
        "base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def link(path: str, **query: Any) -> str:
    """Ids go in the query, where slashes, dots and spaces are all safe."""
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given)}" if given else path


def tier_colour(rules: RuleSet, tier: str | None) -> int:
    names = rules.tier_names
    return names.index(tier) * _COLOURS // len(names) if tier in names else 0


def _moment(at: datetime) -> str:
    return at.isoformat(" ", "minutes").removesuffix("+00:00")


_templates = Environment(
    loader=PackageLoader("rating_ledger.adapters.web"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_templates.filters |= {
    "points": points,
    "plus_minus": plus_minus,
    "plain": plain,
    "moment": _moment,
    "event": event_in_words,
}
_templates.filters |= {"match": match_in_words, "line": line_in_words}
_templates.globals |= {"link": link, "tier_colour": tier_colour, "rank_name": rank_name}


def form_key(request: Request) -> str:
    """Another site can make a browser send the cookie, but cannot work this out from it."""
    return hash_of("form " + request.cookies.get(COOKIE, ""))


def _signed_in(request: Request, service: TheService) -> Token | None:
    token = request.state.token = service.ledger.signed_in(secret) if (secret := request.cookies.get(COOKIE)) else None
    return token


SignedIn = Annotated[Token | None, Depends(_signed_in)]


def page(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    shared = {
        "token": getattr(request.state, "token", None),
        "form_key": form_key(request),
        "path": request.scope["path"],
    }
    return HTMLResponse(_templates.get_template(template).render(shared | values), status, _HEADERS)


def error_page(request: Request, problem: Problem, headers: Mapping[str, str]) -> HTMLResponse:
    response = page(request, "sign_in.html" if problem.status == 401 else "error.html", problem.status, problem=problem)
    response.headers.update({name: value for name, value in headers.items() if not name.startswith("content-")})
    return response
