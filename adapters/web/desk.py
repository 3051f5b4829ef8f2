"""The dispute desk: signing in, finding things, and previewing a ruling before it is committed."""

import asyncio
from contextvars import Context
from hmac import compare_digest
from typing import Annotated, Any
from urllib.parse import unquote

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import RedirectResponse
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from rating_ledger.adapters.api.rulings import Ban, Correct, Reinstate, Ruling, Unban, Void, rule
from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.service.answers import CHALLENGE
from rating_ledger.adapters.service.context import Service, TheService, allowed
from rating_ledger.adapters.store.tokens import SESSION_SECONDS
from rating_ledger.adapters.web.pages import PAGE_SIZE, PageNumber, search_page
from rating_ledger.adapters.web.rendering import COOKIE, SignedIn, form_key, link, page
from rating_ledger.domain.errors import BadInput, StalePreview
from rating_ledger.domain.events import checked
from rating_ledger.domain.values import LAST_POSITION

router = APIRouter()
_MOST_FLAGS = 200
_SIGN_OUT_SECONDS = 2


async def _own_form(request: Request) -> dict[str, str]:
    """A posted form, unless another site sent it."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    is_foreign = site != "same-origin" if site else origin and origin.partition("://")[2] != request.headers.get("host")
    async with request.form(max_files=0) as posted:
        form = {name: value for name, value in posted.items() if isinstance(value, str)}
    has_key = compare_digest(form.pop("key", "").encode(), form_key(request).encode())
    if is_foreign or not (has_key or request.scope["path"] == "/sign-in"):
        raise HTTPException(403, "That form did not come from this site. Reload the page and try again.")
    return form


Form = Annotated[dict[str, str], Depends(_own_form)]


@router.get("/sign-in")
async def sign_in_page(request: Request) -> Response:
    return page(request, "sign_in.html")


@router.post("/sign-in")
async def sign_in(request: Request, service: TheService, form: Form) -> Response:
    token = await run_in_threadpool(service.token_of, form.get("token", "").strip())
    if token is None or token.scope == "ingest":
        refusal = page(request, "sign_in.html", 401, refused=True)
        refusal.headers["WWW-Authenticate"] = CHALLENGE
        return refusal
    await _end_session(request, service)
    secret = await service.writer.run(Ledger.start_session, token.name)
    response, is_https = (
        RedirectResponse("/desk", 303),
        "https" in request.headers.get("x-forwarded-proto", request.url.scheme),
    )
    # Lax, so that a link in a ticket opens signed in. It still keeps the cookie off other sites' posts.
    response.set_cookie(COOKIE, secret, SESSION_SECONDS, secure=is_https, httponly=True, samesite="lax")
    return response


@router.post("/sign-out")
async def sign_out(request: Request, service: TheService, _: Form) -> Response:
    await _end_session(request, service)
    response = RedirectResponse("/", 303)
    response.delete_cookie(COOKIE)
    return response


async def _end_session(request: Request, service: Service) -> None:
    secret = request.cookies.get(COOKIE, "")
    if await run_in_threadpool(service.ledger.signed_in, secret):
        # If another program holds the write lock, the browser is signed out now and the session ends after it.
        ending = asyncio.create_task(service.writer.run(Ledger.end_session, secret), context=Context())
        await asyncio.wait([ending], timeout=_SIGN_OUT_SECONDS)
        if ending.done():
            ending.result()


@router.get("/desk")
async def desk(request: Request, service: TheService, token: SignedIn, q: str = "", number: PageNumber = 1) -> Response:
    allowed(token, "read")
    as_typed = await run_in_threadpool(service.ledger.match_history, q) if q else []
    q = q if as_typed else q.strip()
    search = await search_page(service, token, q, number)
    is_match = bool(q and await run_in_threadpool(service.ledger.match_history, q))
    if is_match and q not in search["found"] and number == 1:
        return RedirectResponse(link("/match", id=q), 303)
    return page(request, "desk.html", is_match=is_match, **search)


@router.get("/desk/flags")
async def flags(request: Request, service: TheService, token: SignedIn) -> Response:
    allowed(token, "read")
    return page(request, "flags.html", flags=await service.staff.run(Ledger.flags, limit=_MOST_FLAGS))


@router.get("/desk/log")
def log(
    request: Request, service: TheService, token: SignedIn, until: Annotated[int, Query(ge=1)] = LAST_POSITION
) -> Response:
    allowed(token, "read")
    head = service.ledger.position
    until = min(until, head)
    records = service.ledger.events(max(0, until - PAGE_SIZE), min(until, PAGE_SIZE))
    return page(request, "log.html", records=records[::-1], until=until, head=head, size=PAGE_SIZE)


@router.post("/desk/ruling")
async def ruling(request: Request, service: TheService, token: SignedIn, form: Form) -> Response:
    """Without `previewed_at` this previews. With it, it commits, or previews afresh if that no longer holds."""
    admin, previewed_at, stale = allowed(token, "admin"), form.pop("previewed_at", ""), None
    # The id travels percent-encoded, because browsers rewrite line breaks in forms.
    shown: dict[str, Any] = {"form": form, "id": unquote(form.get("id", ""))}
    if previewed_at.isdecimal():
        try:
            effect = await rule(service, admin, _ruling(form, previewed_at=int(previewed_at[:12])))
            newer = effect.appended and effect.position - effect.appended > int(previewed_at[:12])
            return page(request, "ruling.html", effect=effect, newer=newer, **shown)
        except StalePreview as error:
            stale = str(error).removesuffix(" Preview again.")
    effect = await rule(service, admin, _ruling(form, dry_run=True))
    return page(request, "ruling.html", 409 if stale else 200, effect=effect, stale=stale, **shown)


def _ruling(form: dict[str, str], **how: Any) -> Ruling:
    action, subject = form.get("action"), unquote(form.get("id", ""))
    how["reason"] = form.get("reason", "").strip()
    if action in ("void", "reinstate"):
        return checked(Void if action == "void" else Reinstate, how | {"match_ids": [subject]})
    if action == "unban":
        return checked(Unban, how | {"player": subject, "reinstate": "reinstate" in form})
    if action == "ban":
        since = f"{form['void_since']}T00:00:00Z" if form.get("void_since") else None
        return checked(Ban, how | {"player": subject, "void_since": since, "all_matches": "all_matches" in form})
    if action != "correct":
        raise BadInput("That is not a ruling.")
    facts: dict[str, Any] = {name: form[name] for name in ("winner", "ending", "kit") if form.get(name)}
    try:
        facts |= {name: float(form[name]) for name in ("duration", "damage_a", "damage_b") if form.get(name)}
    except ValueError:
        raise BadInput("Duration and damage are numbers.") from None
    return checked(Correct, how | {"match_id": subject, "facts": facts})
