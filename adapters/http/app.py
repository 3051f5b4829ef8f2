"""The ASGI application: routes, pages and error handling."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware

from rating_ledger.adapters import web
from rating_ledger.adapters.api import feeds, ingestion, line_ups, reads, rulings
from rating_ledger.adapters.http.gate import Gate, UnderRoot
from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.service import chores
from rating_ledger.adapters.service.answers import PROBLEMS, problem_of
from rating_ledger.adapters.service.context import Service, TheService
from rating_ledger.adapters.service.telemetry import log
from rating_ledger.adapters.web import boards, calculators, desk, pages, sessions
from rating_ledger.adapters.web import rulings as desk_rulings
from rating_ledger.adapters.web.rendering import error_page
from rating_ledger.adapters.web.site import Site
from rating_ledger.domain.errors import LedgerError, StoreError

PAGE_ROUTERS = [each.router for each in (boards, pages, calculators, sessions, desk, desk_rulings)]
_MACHINE_PATHS = ("/v1", "/healthz", "/metrics", "/openapi.json")


def create_app(ledger: Ledger, *, ticks: bool = True, processes: bool = False, site: Site | None = None) -> FastAPI:
    """With `processes`, writes and replays run in workers that import the main module: it needs a main guard."""
    service, site = Service(ledger, processes), site or Site()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        wanted = [service.health.keep_trying(service.writer), chores.end_seasons_on_schedule(service)]
        wanted += [chores.load_compiled_fold(service)] if processes else []
        wanted += [chores.tick_daily(service)] if ticks else []
        running = list(map(asyncio.create_task, wanted))
        yield
        for chore in running:
            chore.cancel()
        await asyncio.wait(running)
        await service.close()

    app = FastAPI(
        title="rating-ledger",
        version=version("rating-ledger"),
        lifespan=lifespan,
        servers=[{"url": site.root_path}] if site.root_path else None,
        redirect_slashes=not site.root_path,
        docs_url=None,  # These two load scripts from another host, so the service has a reference of its own.
        redoc_url=None,
    )
    app.state.service, app.state.site = service, site
    for router in (ingestion.router, feeds.router, line_ups.router, reads.router, rulings.router):
        app.include_router(router, responses=PROBLEMS)
    app.get("/healthz", responses={503: PROBLEMS[503]})(health)
    app.get("/metrics", response_class=Response)(prometheus_metrics)
    for router in PAGE_ROUTERS:
        app.include_router(router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(web.__file__).with_name("static")))
    for kind in (LedgerError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, on_error)
    app.add_middleware(Gate, metrics=service.metrics, shortcut=ingestion.post_event, on_error=on_error)
    if site.cors_origins:
        app.add_middleware(CORSMiddleware, allow_origins=site.cors_origins)  # Only GET, with no token or cookie.
    if site.root_path:
        app.add_middleware(UnderRoot, root_path=site.root_path)
    return app


async def health(service: TheService) -> dict[str, Any]:
    """Answers 200 while the ledger can be both read and written."""
    position = await service.watcher.position()
    service.health.check()
    return {"status": "ok", "position": position}


async def prometheus_metrics(service: TheService) -> Response:
    try:
        service.metrics.position.set(await service.watcher.position())
    except StoreError as error:
        log.error(str(error))
    return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)


async def on_error(request: Request, error: Exception) -> Response:
    if isinstance(error, StoreError):
        log.error(str(error))
        if request.method not in ("GET", "HEAD"):
            request.app.state.service.health.failed()
    problem = problem_of(error)
    response = problem.response(getattr(error, "headers", None))
    return (
        response if request.scope["path"].startswith(_MACHINE_PATHS) else error_page(request, problem, response.headers)
    )
