"""A hash of the log that outlasts a forgetting. It numbers players and actors, and leaves out other ids and text."""

import json
from collections import defaultdict
from collections.abc import Iterable
from hashlib import sha256
from itertools import count, islice

from pydantic_core import from_json

from rating_ledger.adapters.ledger.scrubbing import FREE_TEXT, ID_FIELDS, rename
from rating_ledger.adapters.store.log import Log
from rating_ledger.adapters.store.recorder import LogRow
from rating_ledger.projections.tape.sizes import BLOCK_EVENTS

_LEFT_OUT = (*ID_FIELDS, *FREE_TEXT, "stand_ins")


def results_hash(log: Log, rows: Iterable[LogRow]) -> str:
    """Checkpoints that users keep hold this, so the text that is hashed can never change."""
    digest, rows = sha256(), iter(rows)
    players, actors = (defaultdict[str, int](count().__next__) for _ in range(2))
    while block := list(islice(rows, BLOCK_EVENTS)):
        events = [from_json(row.payload) for row in block]
        rulings = [event for event in events if "match_id" in event and "reason" in event]
        origins = log.origins(event["match_id"] for event in rulings) if rulings else {}
        for event in rulings:
            event["match"] = origins.get(event["match_id"])
        for event in events:
            rename(event, players.__getitem__)
            for field in _LEFT_OUT:
                event.pop(field, None)
        lines = [(row.topic, row.recorded_us, actors[row.actor], e) for row, e in zip(block, events, strict=True)]
        digest.update(json.dumps(lines, separators=(",", ":"), check_circular=False)[1:-1].encode() + b",")
    return digest.hexdigest()
