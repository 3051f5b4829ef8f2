"""Finding the matches that a bulk ruling is about."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_json

from rating_ledger.adapters.ledger.arguments import When, time_of
from rating_ledger.adapters.ledger.drafts import Draft
from rating_ledger.adapters.store.past import Past
from rating_ledger.domain import kinds
from rating_ledger.domain.admission import MATCH, MatchStatus
from rating_ledger.domain.errors import BadInput
from rating_ledger.domain.events import MatchRuling
from rating_ledger.domain.matches import MatchFacts
from rating_ledger.domain.values import DAWN_US, DUSK_US, checked_id, to_us
from rating_ledger.projections.tape.chunks import KitTape


@dataclass(frozen=True)
class Selection:
    """Matches that meet every condition given, by their present facts. Both times are inclusive."""

    player: str | None
    kit: str | None
    since_us: int
    until_us: int
    meta: Mapping[str, Any]

    @classmethod
    def of(
        cls,
        player: str | None,
        kit: str | None = None,
        since: When | None = None,
        until: When | None = None,
        meta: Mapping[str, Any] | None = None,
    ) -> "Selection | None":
        """None if no condition is given."""
        if not meta and all(given is None for given in (player, kit, since, until)):
            return None
        since_us = DAWN_US if since is None else to_us(time_of(since, "since"))
        until_us = DUSK_US if until is None else to_us(time_of(until, "until"))
        if since_us > until_us:
            raise BadInput("since, until: the range ends before it starts. Swap them.")
        return cls(player, kit, since_us, until_us, meta or {})

    def matches(self, draft: Draft) -> list[MatchStatus]:
        if self.player is not None:
            draft.check_player(self.player)
        if self.kit is not None:
            draft.transaction.tables.check_kit(checked_id(self.kit, "kit"))
        past = draft.batch.past
        origins = {origin for tape in draft.transaction.load(self.kit) for origin in self._origins(tape, past.start)}
        positions: Iterable[int] = origins
        if self.meta and len(origins) > 5000:
            # The tape does not hold meta, and searching the text beats decoding every match.
            key, value = next(iter(self.meta.items()))
            spellings = {f"{_json(key)}:{text}" for text in (_json(value), str(value), _json(str(value)))}
            positions = {position for text in spellings for position in past.log.mentioning(text)}
        found = [match for match in statuses(past, positions) if match.origin in origins]
        return [match for match in found if all(_has(match.facts, *item) for item in self.meta.items())]

    def _origins(self, tape: KitTape, position: int) -> list[int]:
        slot = None if self.player is None else tape.roster.slot_of(self.player)
        if self.player is not None and slot is None:
            return []
        origins = []
        for chunk in tape.chunks:
            if chunk.last.at_us >= self.since_us and chunk.first.at_us <= self.until_us:
                part = chunk.read()
                chosen = part.known_at(position) & kinds.is_match(part.rows.kind)
                chosen &= (part.rows.at_us >= self.since_us) & (part.rows.at_us <= self.until_us)
                if slot is not None:
                    chosen &= part.involving([slot])
                origins += part.rows.origin[chosen].tolist()
        return origins


def statuses(past: Past, positions: Iterable[int]) -> list[MatchStatus]:
    """The matches that the events at `positions` are about, in the order they were recorded."""
    events = [record.event for record in past.log.records(p for p in positions if p <= past.start)]
    ids = {event.match_id for event in events if isinstance(event, MatchFacts | MatchRuling)}
    past.fetch(MATCH + match_id for match_id in ids)
    return sorted(map(past.match, ids), key=lambda match: match.origin)


def _json(value: Any) -> str:
    return to_json(value).decode()


def _has(facts: MatchFacts, key: str, value: Any) -> bool:
    """A command line cannot say whether 7 is a number or text, so either matches."""
    if facts.meta is None or key not in facts.meta:
        return False
    stored = facts.meta[key]
    return (stored if isinstance(stored, str) else _json(stored)) == (value if isinstance(value, str) else _json(value))
