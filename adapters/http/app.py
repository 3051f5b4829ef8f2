"""The ASGI application: routes, pages, error handling, and the daily tick."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from operator import attrgetter
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException

from rating_ledger.adapters import web
from rating_ledger.adapters.api import ingestion, line_ups, reads, rulings
from rating_ledger.adapters.engines import warm_up
from rating_ledger.adapters.http.gate import Gate
from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.service.answers import PROBLEMS, problem_of
from rating_ledger.adapters.service.committer import Committer
from rating_ledger.adapters.service.context import Service, TheService
from rating_ledger.adapters.service.health import WriteHealth
from rating_ledger.adapters.service.lanes import Lane
from rating_ledger.adapters.service.telemetry import Metrics, log
from rating_ledger.adapters.service.watcher import Watcher
from rating_ledger.adapters.service.workers import EVENTS_WORTH_COMPILING
from rating_ledger.adapters.store.recorder import now
from rating_ledger.adapters.web import desk, pages
from rating_ledger.adapters.web.rendering import error_page
from rating_ledger.domain.errors import LedgerError, StoreError

_TICK_CHECK_SECONDS = 30
_MACHINE_PATHS = ("/v1", "/healthz", "/metrics", "/openapi.json")


def create_app(ledger: Ledger, *, ticks: bool = True, processes: bool = False) -> FastAPI:
    """With `processes`, writes and replays run in workers that import the main module: it needs a main guard."""
    metrics, writer = Metrics(), Lane(ledger, processes, is_urgent=True)
    visitors, past, staff = (Lane(ledger, processes) for _ in range(3))
    writes, watcher = WriteHealth(), Watcher(ledger)
    committer = Committer(writer, metrics, writes, watcher)
    service = Service(ledger, metrics, committer, writes, watcher, writer, visitors, past, staff)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        chores = [asyncio.create_task(writes.keep_trying(writer))]
        chores += [asyncio.create_task(_warm_up(service))] if processes else []
        chores += [asyncio.create_task(_tick_daily(service.writer))] if ticks else []
        yield
        for chore in chores:
            chore.cancel()
        await asyncio.wait(chores)
        await committer.finish()
        await asyncio.gather(*(lane.close() for lane in (writer, visitors, past, staff)))

    # The interactive documentation is off because it loads scripts from another host.
    app = FastAPI(
        title="rating-ledger", version=version("rating-ledger"), lifespan=lifespan, docs_url=None, redoc_url=None
    )
    app.state.service = service
    for router in (ingestion.router, line_ups.router, reads.router, rulings.router):
        app.include_router(router, responses=PROBLEMS)
    app.get("/healthz", responses={503: PROBLEMS[503]})(health)
    app.get("/metrics", response_class=Response)(prometheus_metrics)
    for router in (pages.router, desk.router):
        app.include_router(router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(web.__file__).with_name("static")))
    for kind in (LedgerError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, on_error)
    app.add_middleware(Gate, metrics=metrics, shortcut=ingestion.post_event, on_error=on_error)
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


async def _warm_up(service: Service) -> None:
    """A replay lane compiles, if that is needed. The writer then only loads, and not while it holds the lock."""
    if await service.writer.run(attrgetter("position")) > EVENTS_WORTH_COMPILING:
        for lane in (service.visitors, service.writer):
            await lane.run(_load_compiled_fold)


def _load_compiled_fold(_: Ledger) -> None:
    warm_up()


async def _tick_daily(writer: Lane) -> None:
    """Every server ticks for the same midnight, so all but the first are duplicates."""
    ticked = None
    while True:
        midnight = now().replace(hour=0, minute=0, second=0, microsecond=0)
        if midnight != ticked:
            try:
                await writer.run(Ledger.tick, midnight, actor="daily tick")
                ticked = midnight
            except (LedgerError, HTTPException) as error:
                log.error("The daily tick failed, and will be tried again: %s", error)
        await asyncio.sleep(_TICK_CHECK_SECONDS)
