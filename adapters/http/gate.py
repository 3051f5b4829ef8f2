"""What every request passes through: the body limit, the deadline, metrics and the request log."""

from collections.abc import Awaitable, Callable
from http import HTTPMethod
from time import perf_counter

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rating_ledger.adapters.service import deadline
from rating_ledger.adapters.service.limits import MAX_BODY_BYTES, MAX_FORM_BYTES
from rating_ledger.adapters.service.telemetry import Metrics, log
from rating_ledger.domain.errors import LedgerError

_HOT_PATH = "/v1/events"


class Gate:
    """`shortcut` is the route for POST /v1/events. Calling it from here skips routing, which costs more than rating."""

    def __init__(
        self,
        app: ASGIApp,
        metrics: Metrics,
        shortcut: Callable[[Request], Awaitable[Response]],
        on_error: Callable[[Request, Exception], Awaitable[Response]],
    ) -> None:
        self._app, self._metrics, self._shortcut, self._on_error = app, metrics, shortcut, on_error

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status, received, is_answered = perf_counter(), 500, 0, False
        is_hot = scope["path"] == _HOT_PATH and scope["method"] == "POST"
        most_bytes = MAX_BODY_BYTES if scope["path"].startswith("/v1/") else MAX_FORM_BYTES

        async def limited() -> Message:
            nonlocal received
            message = await receive()
            _check_size(received := received + len(message.get("body", b"")), most_bytes)
            return message

        async def noted(message: Message) -> None:
            nonlocal status, is_answered
            status, is_answered = message.get("status", status), True
            await send(message)

        request = Request(scope, limited)
        try:
            _check_size(int(request.headers.get("content-length", 0)), most_bytes)
            async with deadline.running():
                if is_hot:
                    await (await self._shortcut(request))(scope, limited, noted)
                else:
                    await deadline.detached(self._app(scope, limited, noted))
        except (HTTPException, LedgerError) as error:
            if not is_answered:
                await (await self._on_error(request, error))(scope, limited, noted)
        except ClientDisconnect:
            status = 499
        finally:
            route = _HOT_PATH if is_hot else getattr(scope.get("route"), "path", "other")
            method, seconds = (
                scope["method"] if scope["method"] in HTTPMethod.__members__ else "other",
                perf_counter() - started,
            )
            self._metrics.requests.labels(method, route, status).observe(seconds)
            # Accepted events are logged by the commit, many to a line.
            if status >= 400 or not is_hot:
                fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 2)}
                log.info("request", extra={"fields": fields})
        return None


class UnderRoot:
    """Takes the root path off a request, unless a proxy has done so."""

    def __init__(self, app: ASGIApp, root_path: str) -> None:
        self._app, self._root_path = app, root_path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if f"{scope.get('path')}/".startswith(f"{self._root_path}/"):
            scope["path"] = scope["path"].removeprefix(self._root_path) or "/"
        await self._app(scope, receive, send)


def _check_size(size: int, most: int) -> None:
    if size > most:
        raise HTTPException(413, f"This request's body may be at most {most:,} bytes.")
