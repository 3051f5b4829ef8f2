"""Rewriting a log so that some players are no longer named in it."""

import re
from collections.abc import Callable, Iterable, Iterator
from secrets import token_hex
from typing import Any, get_args

from pydantic_core import from_json, to_json

from rating_ledger.adapters.store.log import Log
from rating_ledger.adapters.store.recorder import Head, LogRow, link
from rating_ledger.domain.admission import DISMISSAL, MATCH, RETRACTION
from rating_ledger.domain.events import FlagKind

PLAYER_FIELDS = ("player", "player_a", "player_b", "winner", "into")
ID_FIELDS = ("match_id", "adjustment_id", "event_id")
FREE_TEXT = ("reason", "meta")
_UUID_LENGTH = 36
_LETTER = (
    "[A-Za-z\u00c0-\u052f]"  # Latin, Greek and Cyrillic. In many other scripts, a name runs into the words around it.
)


def _stand_in() -> str:
    return f"forgotten-{token_hex(8)}"


def _any_of(words: Iterable[str], inflected: bool = False) -> re.Pattern[str]:
    """As whole words. With `inflected`, a longer one may have an ending of two letters, as in many languages."""
    options = [
        re.escape(word) + (f"{_LETTER}{{0,2}}" if inflected and len(word) > 4 and word[-1].isalpha() else "")
        for word in sorted(words, key=len, reverse=True)
    ]
    return re.compile(rf"(?<!{_LETTER}|\d)(?:{'|'.join(options) or '(?!)'})(?!{_LETTER}|\d)", re.IGNORECASE)


def rename(event: dict[str, Any], new_id: Callable[[str], Any]) -> None:
    """Wherever a stored event names a player."""
    for field in PLAYER_FIELDS:
        if field in event:
            event[field] = new_id(event[field])
    for side in event.get("sides", ()):
        for field in ("players", "left"):
            if field in side:
                side[field] = list(map(new_id, side[field]))


class Scrubber:
    def __init__(self, log: Log, players: Iterable[str], names: Iterable[str]) -> None:
        self.stand_ins, self._ids = {player: _stand_in() for player in players}, dict[str, str]()
        self._actors = {name: _stand_in() for name in names} | self.stand_ins
        words = {*self._actors, *(player.replace("-", "") for player in self.stand_ins if len(player) == _UUID_LENGTH)}
        self._word, self._in_text = _any_of(words), _any_of(words, inflected=True)
        self._needles = [to_json(word).decode()[1:-1].lower() for word in words]
        # A short or numeric word turns up in other people's match ids by chance, and gives nothing away.
        self._telling_word = _any_of(word for word in words if len(word) > 2 and not word.isdecimal())

        mentions = {position for player in self.stand_ins for position in log.mentioning(to_json(player).decode())}
        about = {row.position: event for row in log.stored(mentions) if self._is_in(event := from_json(row.payload))}
        matches = {event["match_id"] for event in about.values() if "match_id" in event}
        subjects = [MATCH + match for match in matches]
        subjects += [f"{DISMISSAL}{kind} {match}" for match in matches for kind in get_args(FlagKind)]
        self.positions = {*about, *(position for _, position in log.about(subjects))}
        self.positions |= {position for _, position in log.about([f"{RETRACTION}{p}" for p in self.positions])}

    def rewrite(self, rows: Iterable[LogRow]) -> Iterator[LogRow]:
        """The same positions and times, under a new chain."""
        last = Head().hash
        for position, stream, version, topic, recorded_us, actor, _, payload in rows:
            if position in self.positions:
                payload = to_json(self._about_them(from_json(payload))).decode()
            elif any(needle in payload.lower() for needle in self._needles):
                event = from_json(payload)
                mentions = {key: self._scrubbed(event[key]) for key in FREE_TEXT if key in event}
                mentions |= self._new_ids(event, self._telling_word)
                if any(event[key] != value for key, value in mentions.items()):
                    payload = to_json(event | mentions).decode()
            actor = self.actor_for(actor)
            last = link(last, position, topic, recorded_us, actor, payload.encode())
            yield LogRow(position, stream, version, topic, recorded_us, actor, last, payload)

    def actor_for(self, actor: str) -> str:
        return self._actors.get(actor, actor)

    def _is_in(self, event: dict[str, Any]) -> bool:
        in_sides = [player for side in event.get("sides", ()) for player in side["players"]]
        return not self.stand_ins.keys().isdisjoint([*in_sides, *map(event.get, PLAYER_FIELDS)])

    def _about_them(self, event: dict[str, Any]) -> dict[str, Any]:
        event.pop("meta", None)
        rename(event, lambda player: self.stand_ins.get(player, player))
        return event | self._new_ids(event, self._word) | ({"reason": "(removed)"} if "reason" in event else {})

    def _new_ids(self, event: dict[str, Any], word: re.Pattern[str]) -> dict[str, str]:
        telling = [field for field in ID_FIELDS if word.search(event.get(field, ""))]
        return {field: self._ids.setdefault(event[field], _stand_in()) for field in telling}

    def _scrubbed(self, value: Any) -> Any:
        """Text in other people's events can name them too. The mark is no longer than any name."""
        if isinstance(value, dict):
            return {self._scrubbed(key): self._scrubbed(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._scrubbed(item) for item in value]
        is_their_number = isinstance(value, int) and str(value) in self.stand_ins and len(str(value)) > 4
        return self._in_text.sub("?", str(value)) if isinstance(value, str) or is_their_number else value
