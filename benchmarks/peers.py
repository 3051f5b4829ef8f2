"""The eventsourcing library doing the nearest thing to each job. Each prints the seconds that it took.

python benchmarks/peers.py save|read|save-each DATABASE [HISTORY.jsonl]
"""

import json
import sys
import time
from collections import defaultdict
from itertools import islice
from pathlib import Path
from uuid import uuid4

from eventsourcing.application import Application
from eventsourcing.domain import DomainEvent


class Reported(DomainEvent):
    facts: dict


def reported(line):
    """One stream to a match, with the library's usual id."""
    return Reported(uuid4(), 1, Reported.create_timestamp(), json.loads(line))


def save(app, history, at_a_time=1000, most=None):
    with Path(history).open() as file:
        rest = islice(file, most)
        while lines := list(islice(rest, at_a_time)):
            app.events.put(list(map(reported, lines)))


def save_each(app, history):
    save(app, history, at_a_time=1, most=5000)


def read(app):
    ratings, start = defaultdict(lambda: 1500.0), 1
    while notifications := app.notification_log.select(start, 1000):
        for notification in notifications:
            facts = app.mapper.to_domain_event(notification).facts
            if "player_a" in facts:
                a, b = facts["player_a"], facts["player_b"]
                score = 0.5 if "winner" not in facts else facts["winner"] == a
                change = 32 * (score - 1 / (1 + 10 ** ((ratings[b] - ratings[a]) / 400)))
                ratings[a] += change
                ratings[b] -= change
        start = notifications[-1].id + 1


class Matches(Application):
    log_section_size = 1000


if __name__ == "__main__":
    job, database, *files = sys.argv[1:]
    settings = {"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": database}
    if job == "save-each":
        settings = {"PERSISTENCE_MODULE": "eventsourcing_sqlalchemy", "SQLALCHEMY_URL": database}
    application, started = Matches(settings), time.perf_counter()
    {"save": save, "read": read, "save-each": save_each}[job](application, *files)
    print(time.perf_counter() - started)
