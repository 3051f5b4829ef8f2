"""Display names. They are kept outside the log."""

from collections.abc import Iterable, Mapping
from unicodedata import normalize

from sqlalchemy import delete, select

from rating_ledger.adapters.database.schema import names
from rating_ledger.adapters.database.sql import Among, Session
from rating_ledger.adapters.store import search
from rating_ledger.domain.values import checked_id

_ALL = select(names).order_by(names.c.player)
_OF_PLAYERS = select(names).where(Among(names.c.player, "players"))
_REMOVE = delete(names).where(Among(names.c.player, "players"))


def all_names(session: Session) -> dict[str, str]:
    return dict(session.rows(_ALL))


def names_of(session: Session, players: Iterable[str]) -> dict[str, str]:
    return dict(session.rows(_OF_PLAYERS, players=list(players)))


def set_names(session: Session, display_names: Mapping[str, str | None]) -> None:
    for player, name in display_names.items():
        checked_id(player, "player")
        if name is not None:
            checked_id(name, "name")
    new = {player: name for player, name in display_names.items() if name is not None}
    search.rename(session, names_of(session, display_names), new)
    session.rows(_REMOVE, players=list(display_names))
    session.insert(names, new.items())


def players_named(session: Session, name: str) -> list[str]:
    """Those whose display name is exactly this, if they have played."""
    alike = names_of(session, search.named_like(session, name))
    return sorted(player for player, own in alike.items() if normalize("NFC", own) == normalize("NFC", name))
