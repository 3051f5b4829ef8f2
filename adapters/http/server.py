"""Running the application on uvicorn."""

import gc
import logging
import os
import signal
import socket
import threading
from types import FrameType

import uvicorn

from rating_ledger.adapters.http.app import create_app
from rating_ledger.adapters.http.protocol import Protocol
from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.service.telemetry import JsonLines, log
from rating_ledger.adapters.web.site import Site
from rating_ledger.domain.errors import BadInput

_SHUTDOWN_SECONDS = 90  # Longer than a request may wait, and then sit with a stuck worker.
_LEAVING_SECONDS = 5


def serve(ledger: Ledger, host: str, port: int, ticks: bool, site: Site) -> None:
    """Until SIGTERM or Ctrl-C; then it stops listening, and answers every request that it has accepted."""
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address[:2], family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        raise BadInput(f"Cannot listen on {host}:{port}: {error}. Choose another --host or --port.") from None
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    log.setLevel(logging.INFO)
    ledger.rules()  # Any rebuild after an upgrade happens now, not under some request's deadline.
    app = create_app(ledger, ticks=ticks, processes=True, site=site)

    class Server(uvicorn.Server):
        def handle_exit(self, sig: int, frame: FrameType | None) -> None:
            if self.should_exit and sig == signal.SIGINT:
                os._exit(128 + sig)  # A second Ctrl-C. Commits are all or nothing, and the workers follow.
            super().handle_exit(sig, frame)

        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            app.state.service.watcher.close()  # Long polls return at once.
            await super().shutdown(sockets)
            # Every request has its answer, but Python would wait for a thread that a hung database holds.
            last_resort = threading.Timer(_LEAVING_SECONDS, os._exit, [0])
            last_resort.daemon = True
            last_resort.start()

    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        http=Protocol,
        ws="none",
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    server = Server(config)
    # uvicorn raises the signal again once it has stopped, and a clean stop should exit with 0.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    log.info("listening", extra={"fields": {"url": url, "ledger": ledger.location}})
    if ledger.created:
        log.warning("Created a new ledger at %s, with tiered rules.", ledger.location)
    gc.freeze()
    gc.set_threshold(50_000)
    server.run([listener])
    log.info("stopped")
