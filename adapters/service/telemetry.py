"""Structured logs and Prometheus metrics. Neither ever sees a header, a query string or a body."""

import logging
from datetime import UTC, datetime

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from pydantic_core import to_json

log = logging.getLogger("rating_ledger")


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {"time": datetime.fromtimestamp(record.created, UTC), "level": record.levelname.lower()}
        line |= {"message": record.getMessage(), **getattr(record, "fields", {})}
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return to_json(line).decode()


class Metrics:
    def __init__(self) -> None:
        registry = self.registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Histogram(
            "rating_ledger_request_seconds", "Time to answer.", ["method", "route", "status"], registry=registry
        )
        self.events = Counter("rating_ledger_events", "Events offered.", ["outcome"], registry=registry)
        self.commits = Histogram("rating_ledger_commit_seconds", "Time of a shared commit.", registry=registry)
        self.queued = Gauge("rating_ledger_queued_events", "Events waiting for a commit.", registry=registry)
        self.position = Gauge("rating_ledger_position", "The last position in the log.", registry=registry)
