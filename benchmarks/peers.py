"""The eventsourcing library doing the nearest thing to each job. Each prints the seconds that it took.

python benchmarks/peers.py save|read|save-each DATABASE [HISTORY.jsonl]
"""

import json
import sys
import time
from collections import defaultdict
from itertools import islice
from pathlib import Path

from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event


class Match(Aggregate):
    @event("Finished")
    def __init__(self, facts):
        self.facts = facts


def save(app, history):
    with Path(history).open() as file:
        while lines := list(islice(file, 1000)):
            app.save(*(Match(json.loads(line)) for line in lines))


def save_each(app, history):
    with Path(history).open() as file:
        for line in islice(file, 5000):
            app.save(Match(json.loads(line)))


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
