"""Finding the matches that a bulk ruling is about."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pydantic_core import to_json

from rating_ledger.adapters.store.batch import Batch
from rating_ledger.domain.admission import MATCH, MatchStatus
from rating_ledger.domain.events import MatchFacts, MatchRuling
from rating_ledger.domain.match import IMPORT, VOIDED
from rating_ledger.domain.values import DAWN_US, DUSK_US
from rating_ledger.projections.chunks import KitTape


@dataclass(frozen=True)
class Selection:
    """Matches that meet every condition given, by their present facts. Both times are inclusive."""

    player: str | None = None
    since_us: int = DAWN_US
    until_us: int = DUSK_US
    meta: Mapping[str, Any] = field(default_factory=dict)

    def matches(self, batch: Batch, tapes: Iterable[KitTape]) -> list[MatchStatus]:
        origins = {origin for tape in tapes for origin in self._origins(tape, batch.position)}
        positions: Iterable[int] = origins
        if self.meta and len(origins) > 5000:
            # The tape does not hold meta, and searching the text beats decoding every match.
            key, value = next(iter(self.meta.items()))
            spellings = {f"{_json(key)}:{text}" for text in (_json(value), str(value), _json(str(value)))}
            positions = {position for text in spellings for position in batch.log.mentioning(text)}
        found = [match for match in statuses(batch, positions) if match.origin in origins]
        return [match for match in found if all(_has(match.facts, *item) for item in self.meta.items())]

    def _origins(self, tape: KitTape, position: int) -> list[int]:
        slot = None if self.player is None else tape.roster.slot_of(self.player)
        if self.player is not None and slot is None:
            return []
        origins = []
        for chunk in tape.chunks:
            if chunk.last[0] >= self.since_us and chunk.first[0] <= self.until_us:
                rows = chunk.read()
                chosen = rows.standing_at(position) & (rows.kind % VOIDED < IMPORT)
                chosen &= (rows.at_us >= self.since_us) & (rows.at_us <= self.until_us)
                if slot is not None:
                    chosen &= (rows.a == slot) | (rows.b == slot)
                origins += rows.origin[np.flatnonzero(chosen)].tolist()
        return origins


def statuses(batch: Batch, positions: Iterable[int]) -> list[MatchStatus]:
    """The matches that the events at `positions` are about, in the order they were recorded."""
    events = [record.event for record in batch.log.records(p for p in positions if p <= batch.start)]
    ids = {event.match_id for event in events if isinstance(event, MatchFacts | MatchRuling)}
    batch.fetch(MATCH + match_id for match_id in ids)
    return sorted(map(batch.match, ids), key=lambda match: match.origin)


def _json(value: Any) -> str:
    return to_json(value).decode()


def _has(facts: MatchFacts, key: str, value: Any) -> bool:
    """A command line cannot say whether 7 is a number or text, so either matches."""
    if facts.meta is None or key not in facts.meta:
        return False
    stored = facts.meta[key]
    return (stored if isinstance(stored, str) else _json(stored)) == (value if isinstance(value, str) else _json(value))
