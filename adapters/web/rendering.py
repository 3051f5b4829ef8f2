"""Templates, the headers of every page, and who is signed in."""

from collections.abc import Mapping
from datetime import datetime
from functools import partial
from typing import Annotated, Any
from unicodedata import bidirectional
from urllib.parse import urlencode
from uuid import uuid4

from fastapi import Depends, Request
from jinja2 import Environment, PackageLoader
from starlette.concurrency import run_in_threadpool
from starlette.responses import HTMLResponse, RedirectResponse

from rating_ledger.adapters.service.answers import Problem
from rating_ledger.adapters.service.context import TheService
from rating_ledger.adapters.store.tokens import Token, hash_of
from rating_ledger.adapters.web.forms import in_plain_words
from rating_ledger.domain.rule_tables import settings_in_words
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.values import plain
from rating_ledger.projections.views.boards import division_starts, next_steps
from rating_ledger.projections.views.naming import Names, count, for_chat
from rating_ledger.projections.views.receipts import plus_minus, points, rank_name
from rating_ledger.projections.views.wording import event_in_words, match_in_words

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


def link(request: Request, path: str, /, **query: Any) -> str:
    """Ids go in the query, where slashes, dots and spaces are all safe."""
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{request.app.state.site.root_path}{path}{'?' if given else ''}{urlencode(given)}"


def redirect(request: Request, path: str, /, fragment: str = "", **query: Any) -> RedirectResponse:
    return RedirectResponse(link(request, path, **query) + fragment, 303)


def tier_colour(rules: RuleSet, tier: str | None) -> int:
    names = rules.tier_names
    return names.index(tier) * _COLOURS // len(names) if tier in names else 0


def _moment(at: datetime) -> str:
    return at.isoformat(" ", "minutes").removesuffix("+00:00")


_templates = Environment(loader=PackageLoader("rating_ledger.adapters.web"), autoescape=True, lstrip_blocks=True)
_templates.filters |= {"points": points, "plus_minus": plus_minus, "plain": plain, "moment": _moment, "counted": count}
_templates.filters |= {"event": event_in_words, "match": match_in_words, "settings": settings_in_words}
_templates.filters |= {"next_steps": next_steps, "plain_words": in_plain_words}
_templates.globals |= {"tier_colour": tier_colour, "rank_name": rank_name, "division_starts": division_starts}
_templates.globals["nonce"] = lambda: uuid4().hex


class _PageNames(Names):
    """Within a sentence, a name that is written from the right would pull the numbers beside it into itself."""

    def __call__(self, player: str) -> str:
        name = for_chat(super().__call__(player))
        return f"\u2068{name}\u2069" if any(bidirectional(letter) in ("R", "AL") for letter in name) else name


def form_key(secret: str) -> str:
    """Another site can make a browser send the cookie, but cannot work this out from it."""
    return hash_of(f"form {secret}")


def _signed_in(request: Request, service: TheService) -> Token | None:
    secret = request.state.secret = request.cookies.get(COOKIE, "")
    token = request.state.token = service.ledger.signed_in(secret) if secret else None
    return token


SignedIn = Annotated[Token | None, Depends(_signed_in)]


async def page(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    """In a thread, since a template looks up the names that it shows."""
    return await run_in_threadpool(_rendered, request, template, status, values)


def error_page(request: Request, problem: Problem, headers: Mapping[str, str]) -> HTMLResponse:
    template = "sign_in.html" if problem.status == 401 else "error.html"
    response = _rendered(request, template, problem.status, {"problem": problem})
    response.headers.update({name: value for name, value in headers.items() if not name.startswith("content-")})
    return response


def _rendered(request: Request, template: str, status: int, values: dict[str, Any]) -> HTMLResponse:
    path, query = request.scope["path"], request.scope["query_string"].decode(errors="replace")
    token = getattr(request.state, "token", None)
    shared = {
        "token": token,
        "is_admin": bool(token and token.scope == "admin"),
        "form_key": form_key(getattr(request.state, "secret", "")),
        "path": path,
        "here": f"{path}{'?' if query else ''}{query}" if request.method == "GET" else "",
        "asked": request.query_params,
        "site": request.app.state.site,
        "link": partial(link, request),
        "names": _PageNames(request.app.state.service.ledger.names),
    }
    return HTMLResponse(_templates.get_template(template).render(shared | values), status, _HEADERS)
