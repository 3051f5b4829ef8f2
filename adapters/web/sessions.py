"""Signing in and out, and telling this site's own forms from another's."""

import asyncio
import re
from contextvars import Context
from hmac import compare_digest
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from starlette.concurrency import run_in_threadpool

from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.service.answers import CHALLENGE
from rating_ledger.adapters.service.context import Service, TheService
from rating_ledger.adapters.store.tokens import SESSION_SECONDS
from rating_ledger.adapters.web.rendering import COOKIE, SignedIn, form_key, link, page, redirect

router = APIRouter()

_SIGN_OUT_SECONDS = 2
_KEPT = "kept."  # Before the name of each field of a form that was sent once its session had ended.


async def _own_form(request: Request, token: SignedIn) -> dict[str, str]:
    """A posted form, unless another site sent it. Without a session it can do nothing, and so needs no key."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    is_foreign = site != "same-origin" if site else origin and origin.partition("://")[2] != request.headers.get("host")
    async with request.form(max_files=0) as posted:
        form = {name: value for name, value in posted.items() if isinstance(value, str)}
    has_key = compare_digest(form.pop("key", "").encode(), form_key(request.state.secret).encode())
    if token and not has_key:
        # The browser vouches for a page that is left over from an earlier session, but its preview is made again.
        form.pop("previewed_at", None)
        is_foreign = is_foreign or not (site or request.scope["path"] == "/sign-in")
    if is_foreign:
        raise HTTPException(403, "That form did not come from this site. Reload the page and try again.")
    return form


Form = Annotated[dict[str, str], Depends(_own_form)]


async def ask_to_sign_in(request: Request, form: dict[str, str]) -> Response:
    """The form is kept, and is offered again once they have."""
    kept = {_KEPT + name: value for name, value in form.items() if name != "previewed_at"}
    return await _refusal(request, {"next": request.scope["path"]} | kept)


@router.get("/sign-in")
async def sign_in_page(request: Request, next: str = "") -> Response:
    return await page(request, "sign_in.html", carried={"next": next})


@router.post("/sign-in")
async def sign_in(request: Request, service: TheService, form: Form) -> Response:
    token = await run_in_threadpool(service.token_of, form.pop("token", "").strip())
    if token is None or token.scope == "ingest":
        return await _refusal(request, form, is_refused=True)
    await _end_session(request, service)
    secret = request.state.secret = await service.writer.run(Ledger.start_session, token.name)
    request.state.token = token
    # Only a path of this site, so that a link cannot send a moderator elsewhere.
    path = form["next"] if re.fullmatch(r"/(?![/\\])[!-~]*", form.get("next", "")) else "/desk"
    response: Response = redirect(request, path)
    if kept := {name.removeprefix(_KEPT): value for name, value in form.items() if name.startswith(_KEPT)}:
        response = await page(request, "resume.html", action=path, form=kept)
    is_https, root = "https" in request.headers.get("x-forwarded-proto", request.url.scheme), link(request, "") or "/"
    # Lax, so that a link in a ticket opens signed in. It still keeps the cookie off other sites' posts.
    response.set_cookie(COOKIE, secret, SESSION_SECONDS, path=root, secure=is_https, httponly=True, samesite="lax")
    return response


@router.post("/sign-out")
async def sign_out(request: Request, service: TheService, _: Form) -> Response:
    await _end_session(request, service)
    response = redirect(request, "/")
    response.delete_cookie(COOKIE, link(request, "") or "/")
    return response


async def _refusal(request: Request, carried: dict[str, str], is_refused: bool = False) -> Response:
    response = await page(request, "sign_in.html", 401, carried=carried, is_refused=is_refused)
    response.headers["WWW-Authenticate"] = CHALLENGE
    return response


async def _end_session(request: Request, service: Service) -> None:
    if request.state.token:
        # If another program holds the write lock, the browser is signed out now and the session ends after it.
        ending = asyncio.create_task(service.writer.run(Ledger.end_session, request.state.secret), context=Context())
        await asyncio.wait([ending], timeout=_SIGN_OUT_SECONDS)
        if ending.done():
            ending.result()
