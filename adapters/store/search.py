"""Finding players by a part of their id or display name, in any script."""

from collections.abc import Iterable, Mapping
from unicodedata import normalize

from sqlalchemy import delete, exists, or_, select

from rating_ledger.adapters.database.schema import search, standings
from rating_ledger.adapters.database.sql import Among, Session, given, literally

Entry = tuple[str, str, bool]
_s = search.c
_HAS_PLAYED = exists().where(standings.c.player == _s.player)
_IN_ORDER = select(_s.player).where(_HAS_PLAYED).order_by(_s.folded, _s.player).limit(given("limit"))
# An exact match sorts before everything else that starts with it.
_STARTING = _IN_ORDER.where(_s.folded >= given("text"), _s.folded <= given("last"))
_CONTAINING = _IN_ORDER.where(_s.folded.contains(given("pattern"), escape="/"))
_NAMED = select(_s.player).where(_s.folded == given("text"), _s.is_name, _HAS_PLAYED)
_IDS = select(_s.player).where(~_s.is_name)
_SPELT = _IDS.where(Among(_s.folded, "texts"))
_ODDLY_SPACED = _IDS.where(or_(*map(_s.folded.like, ["%  %", " %", "% "])))
_FORGET_NAME = delete(search).where(_s.folded == given("text"), _s.player == given("player"), _s.is_name)
_UNSEEN = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))  # Spaces of no width, and marks of direction.
_LAST_CHARACTER = "\U0010ffff"


def folded(text: str) -> str:
    """The same for every case and Unicode form of a text. Turkish has four letters i, and they all count as one."""
    if text.isascii():
        return text.lower()
    return normalize("NFKC", normalize("NFKD", text).casefold()).replace("i\u0307", "i").replace("ı", "i")


def spelling_key(name: str) -> str:
    """The same for spellings that differ only in case or spaces."""
    return " ".join(folded(name).translate(_UNSEEN).split())


def spelt_like(session: Session, names: Iterable[str]) -> set[str]:
    """The players whose ids have the same `spelling_key` as any of `names`."""
    keys = set(map(spelling_key, names))
    found = session.rows(_SPELT, texts=list(keys)) + session.rows(_ODDLY_SPACED)
    return {player for (player,) in found if spelling_key(player) in keys}


def named_like(session: Session, name: str) -> list[str]:
    return [player for (player,) in session.rows(_NAMED, text=folded(name))]


def id_entries(players: Iterable[str]) -> list[Entry]:
    return sorted((folded(player), player, False) for player in players)


def name_entries(display_names: Mapping[str, str]) -> list[Entry]:
    return sorted((folded(name), player, True) for player, name in display_names.items())


def rename(session: Session, old: Mapping[str, str], new: Mapping[str, str]) -> None:
    before, after = set(name_entries(old)), set(name_entries(new))
    for text, player, _ in before - after:
        session.rows(_FORGET_NAME, text=text, player=player)
    session.upsert(search, after - before)


def find(session: Session, text: str, most: int) -> list[str]:
    """Exact matches, then those that start with `text`, then the rest."""
    text, found = folded(text), dict[str, None]()
    values = {"text": text, "last": text + _LAST_CHARACTER, "pattern": literally(text)}
    for query in (_STARTING, _CONTAINING):
        if len(found) < most:
            # A player can match twice, by id and by name.
            found |= dict.fromkeys(player for (player,) in session.rows(query, limit=2 * most, **values))
    return list(found)[:most]
