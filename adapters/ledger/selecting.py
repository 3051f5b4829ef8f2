"""Finding the matches that a bulk ruling is about."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_json

from rating_ledger.adapters.ledger import watching
from rating_ledger.adapters.ledger.arguments import When, span_of
from rating_ledger.adapters.ledger.drafts import Draft
from rating_ledger.adapters.store.batch import TooLong
from rating_ledger.adapters.store.past import Past
from rating_ledger.domain import kinds
from rating_ledger.domain.accounts import Accounts
from rating_ledger.domain.admission import MATCH, MatchStatus
from rating_ledger.domain.errors import BadInput, NotFound, quoted
from rating_ledger.domain.events import MatchRuling
from rating_ledger.domain.matches import MatchFacts
from rating_ledger.domain.timeline import Timeline
from rating_ledger.domain.values import checked_id
from rating_ledger.projections.tape.chunks import KitTape
from rating_ledger.projections.tape.sizes import BLOCK_EVENTS, slices_of


@dataclass(frozen=True)
class Selection:
    """Matches that meet every condition given, by their present facts. Both times are inclusive."""

    player: str | None
    kit: str | None
    since_us: int
    until_us: int
    meta: Mapping[str, Any]
    vs: str | None
    suspect: str | None  # Their matches with the partners that `suspects` names, over the same span.

    @classmethod
    def of(
        cls,
        player: str | None,
        kit: str | None = None,
        since: When | None = None,
        until: When | None = None,
        meta: Mapping[str, Any] | None = None,
        vs: str | None = None,
        suspect: str | None = None,
    ) -> "Selection | None":
        """None if no condition is given."""
        if vs is not None and player is None:
            raise BadInput("vs: also give the player whose opponent this is.")
        if not meta and all(given is None for given in (player, kit, since, until, suspect)):
            return None
        return cls(player, kit, *span_of(since, until), meta or {}, vs, suspect)

    def identity(self) -> list[object]:
        """Stored ids are made from this, so a later condition adds to it only when it is given."""
        later = [self.vs, self.suspect] if self.vs or self.suspect else []
        return [self.player, self.kit, self.since_us, self.until_us, sorted(self.meta.items()), *later]

    def matches(self, draft: Draft) -> Iterator[MatchStatus]:
        """In the order they were recorded. A kit can have millions, so rule on each before asking for the next."""
        for player in (self.player, self.vs, self.suspect):
            if player is not None:
                draft.check_player(player)
        if self.kit is not None:
            draft.transaction.tables.check_kit(checked_id(self.kit, "kit"))
        past = draft.batch.past
        tapes, after = draft.transaction.load(self.kit), draft.selected_up_to
        origins = {origin for tape in tapes for origin in self._origins(tape, past, after)}
        if self.suspect is not None:
            origins &= self._suspected(draft, draft.accounts.of(self.suspect))
        is_many = draft.is_by_filter and not after and len(origins) > draft.transaction.sizes.few_edits
        if is_many and draft.transaction.is_hurried:
            raise TooLong

        if self.meta and len(origins) > 5000:
            origins &= self._mentioning_meta(past, origins)
        ordered = sorted(origins)
        for part in slices_of(ordered, BLOCK_EVENTS):
            yield from (match for match in statuses(past, ordered[part]) if self._fits(match.facts, draft.accounts))
            past.forget_matches()

    def _fits(self, facts: MatchFacts, accounts: Accounts) -> bool:
        """The conditions that the tape cannot answer."""
        if self.player and self.vs and not _were_opponents(facts, accounts.ids(self.player), accounts.ids(self.vs)):
            return False
        return all(_has(facts, key, value) for key, value in self.meta.items())

    def _mentioning_meta(self, past: Past, origins: set[int]) -> set[int]:
        """Searching the log's text beats decoding every match."""
        key, value = next(iter(self.meta.items()))
        spellings = {f"{_json(key)}:{text}" for text in (_json(value), str(value), _json(str(value)))}
        positions = {position for text in spellings for position in past.log.mentioning(text)}
        return positions | {match.origin for match in statuses(past, positions - origins)}

    def _suspected(self, draft: Draft, account: str) -> set[int]:
        timeline = Timeline.of(draft.transaction.calendar, draft.batch.start)
        found = watching.all_suspects(draft.transaction, timeline, self.kit, self.since_us, self.until_us)
        if not (origins := {origin for each in found if each.player == account for origin in each.positions}):
            raise NotFound(
                f"{quoted(self.suspect)} is not a suspect there. Give the same kit and times as to `suspects`."
            )
        return origins

    def _origins(self, tape: KitTape, past: Past, after: int) -> list[int]:
        named = (past.calendar.accounts.ids(player) for player in (self.player, self.vs) if player is not None)
        accounts = [list(tape.roster.slots_of(ids).values()) for ids in named]
        if not all(accounts):
            return []
        origins = []
        for chunk in tape.chunks:
            if chunk.changed > after and chunk.last.at_us >= self.since_us and chunk.first.at_us <= self.until_us:
                part = chunk.read()
                chosen = part.known_at(past.start) & kinds.is_match(part.rows.kind) & (part.rows.origin > after)
                chosen &= (part.rows.at_us >= self.since_us) & (part.rows.at_us <= self.until_us)
                for slots in accounts:
                    chosen &= part.involving(slots)
                origins += part.rows.origin[chosen].tolist()
        return origins


def statuses(past: Past, positions: Iterable[int]) -> list[MatchStatus]:
    """The matches that the events at `positions` are about, in the order they were recorded."""
    events = [record.event for record in past.records(positions)]
    ids = {event.match_id for event in events if isinstance(event, MatchFacts | MatchRuling)}
    past.fetch(MATCH + match_id for match_id in ids)
    return sorted(map(past.match, ids), key=lambda match: match.origin)


def _were_opponents(facts: MatchFacts, one: Collection[str], other: Collection[str]) -> bool:
    def sides_with(ids: Collection[str]) -> list[int]:
        return [index for index, side in enumerate(facts.line_up) if any(player in ids for player in side.players)]

    return any(a != b for a in sides_with(one) for b in sides_with(other))


def _json(value: Any) -> str:
    return to_json(value).decode()


def _has(facts: MatchFacts, key: str, value: Any) -> bool:
    """A command line cannot say whether 7 is a number or text, so either matches."""
    if facts.meta is None or key not in facts.meta:
        return False
    stored = facts.meta[key]
    return (stored if isinstance(stored, str) else _json(stored)) == (value if isinstance(value, str) else _json(value))
