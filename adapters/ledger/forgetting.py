"""Rewriting a log so that one player is no longer named in it."""

import re
from collections.abc import Iterable, Iterator
from secrets import token_hex
from typing import Any

from pydantic_core import from_json, to_json

from rating_ledger.adapters.store.log import Log
from rating_ledger.adapters.store.recorder import Head, LogRow, link
from rating_ledger.domain.admission import MATCH, RETRACTION

_PLAYER_FIELDS = ("player", "player_a", "player_b", "winner")
_ID_FIELDS = ("match_id", "adjustment_id", "event_id")


class Forgetter:
    def __init__(self, log: Log, player: str, name: str | None) -> None:
        self._player, self._token, self._ids = player, f"forgotten-{token_hex(8)}", dict[str, str]()
        words = sorted({player, name or player}, key=len, reverse=True)
        self._word = re.compile(rf"(?<![^\W_])(?:{'|'.join(map(re.escape, words))})(?![^\W_])", re.IGNORECASE)
        self._needles = [to_json(word).decode()[1:-1].lower() for word in words]
        named = [(row.position, from_json(row.payload)) for row in log.stored(log.mentioning(to_json(player).decode()))]
        about = [(position, event) for position, event in named if self._is_in(event)]
        self._positions = {position for position, _ in about}
        self._matches = {event["match_id"] for _, event in about if "match_id" in event}
        self._positions |= {position for _, position in log.about([MATCH + match for match in self._matches])}
        self._positions |= {position for _, position in log.about([f"{RETRACTION}{p}" for p in self._positions])}

    def rewrite(self, rows: Iterable[LogRow]) -> Iterator[LogRow]:
        """The same positions and times, under a new chain."""
        last = Head().hash
        for position, stream, version, topic, recorded_us, actor, _, payload in rows:
            if position in self._positions:
                payload = to_json(self._about_them(from_json(payload))).decode()
            elif any(needle in payload.lower() for needle in self._needles):
                event = from_json(payload)
                mentions = {key: self._scrubbed(event[key]) for key in ("reason", "meta") if key in event}
                # A short or numeric id turns up in other people's match ids by chance, and gives nothing away.
                mentions |= self._new_ids(event) if len(self._player) > 2 and not self._player.isdecimal() else {}
                if mentions:
                    payload = to_json(event | mentions).decode()
            actor = self._token if actor == self._player else actor
            last = link(last, position, topic, recorded_us, actor, payload.encode())
            yield LogRow(position, stream, version, topic, recorded_us, actor, last, payload)

    def _is_in(self, event: dict[str, Any]) -> bool:
        in_sides = any(self._player in side["players"] for side in event.get("sides", ()))
        return in_sides or any(event.get(field) == self._player for field in _PLAYER_FIELDS)

    def _about_them(self, event: dict[str, Any]) -> dict[str, Any]:
        event.pop("meta", None)
        event |= {field: self._token for field in _PLAYER_FIELDS if event.get(field) == self._player}
        for side in event.get("sides", ()):
            for field in side.keys() & {"players", "left"}:
                side[field] = [self._token if player == self._player else player for player in side[field]]
        return event | self._new_ids(event) | ({"reason": "(removed)"} if "reason" in event else {})

    def _new_ids(self, event: dict[str, Any]) -> dict[str, str]:
        telling = [field for field in _ID_FIELDS if self._word.search(event.get(field, ""))]
        return {field: self._ids.setdefault(event[field], f"forgotten-{token_hex(8)}") for field in telling}

    def _scrubbed(self, value: Any) -> Any:
        """Text in other people's events can name them too. The mark is no longer than any name."""
        if isinstance(value, dict):
            return {self._scrubbed(key): self._scrubbed(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._scrubbed(item) for item in value]
        return self._word.sub("?", value) if isinstance(value, str) else value
