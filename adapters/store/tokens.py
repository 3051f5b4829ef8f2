"""Access tokens for the service, and the sessions of its pages. Only their hashes are stored."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from secrets import token_hex, token_urlsafe
from typing import Literal, get_args

from sqlalchemy import delete, select, update

from rating_ledger.adapters.database.schema import sessions, tokens
from rating_ledger.adapters.database.sql import Among, Session, given
from rating_ledger.adapters.store.recorder import now_us
from rating_ledger.domain.errors import BadInput, Conflict, NotFound, quoted, suggest
from rating_ledger.domain.values import SECOND_US, checked_id, from_us

Scope = Literal["read", "ingest", "admin"]
SESSION_SECONDS = 12 * 3600
_ALL = select(tokens).order_by(tokens.c.name)
_IS_LIVE = tokens.c.revoked_us.is_(None)
_LIVE_NAMES = select(tokens.c.hash, tokens.c.name).where(Among(tokens.c.hash, "hashes"), _IS_LIVE)
_REVOKE = update(tokens).where(tokens.c.name == given("who"), _IS_LIVE).values(revoked_us=given("now_us"))
_SIGNED_IN = select(sessions.c.token).where(sessions.c.hash == given("hash"), sessions.c.expires_us > given("now_us"))
_END = delete(sessions).where(sessions.c.hash == given("hash"))
_END_EXPIRED = delete(sessions).where(sessions.c.expires_us <= given("now_us"))


class Revoked(BadInput):
    """The token that an event came with is not live."""


@dataclass(frozen=True)
class Token:
    name: str
    scope: Scope
    created_at: datetime
    revoked_at: datetime | None


def hash_of(secret: str) -> str:
    # A secret is 256 random bits, so a fast hash is as safe as a slow one.
    return sha256(secret.encode(errors="replace")).hexdigest()


def all_tokens(session: Session) -> dict[str, Token]:
    """By `hash_of` their secrets."""
    return {
        digest: Token(name, scope, from_us(created), None if revoked is None else from_us(revoked))
        for name, digest, scope, created, revoked in session.rows(_ALL)
    }


def live_tokens(session: Session) -> dict[str, Token]:
    return {digest: token for digest, token in all_tokens(session).items() if token.revoked_at is None}


def live_names(session: Session, hashes: Iterable[str]) -> dict[str, str]:
    return dict(session.rows(_LIVE_NAMES, hashes=list(set(hashes))))


def create(session: Session, scope: Scope, name: str | None) -> tuple[str, str]:
    if scope not in get_args(Scope):
        raise BadInput(f"scope: {quoted(scope)} is not read, ingest or admin")
    name, secret = f"{scope}-{token_hex(4)}" if name is None else checked_id(name, "name"), f"rl_{token_urlsafe(32)}"
    if any(token.name == name for token in all_tokens(session).values()):
        raise Conflict(f"There has already been a token named {quoted(name)}. Choose another name.")
    session.insert(tokens, [(name, hash_of(secret), scope, now_us(), None)])
    return name, secret


def revoke(session: Session, name: str) -> None:
    names = [token.name for token in all_tokens(session).values()]
    if name not in names:
        raise NotFound(f"There is no token named {quoted(name)}.{suggest(name, names)}")
    session.rows(_REVOKE, who=name, now_us=now_us())


def start_session(session: Session, token_name: str) -> str:
    secret = token_urlsafe(32)
    session.rows(_END_EXPIRED, now_us=now_us())
    session.insert(sessions, [(hash_of(secret), token_name, now_us() + SESSION_SECONDS * SECOND_US)])
    return secret


def end_session(session: Session, secret: str) -> None:
    session.rows(_END, hash=hash_of(secret))


def signed_in(session: Session, secret: str) -> Token | None:
    name = session.value(_SIGNED_IN, hash=hash_of(secret), now_us=now_us())
    return next((token for token in live_tokens(session).values() if token.name == name), None)


def write_and_take_back(session: Session) -> None:
    """A full disk shows only when something is written."""
    session.insert(sessions, [("probe", "", 0)])
    session.rows(_END, hash="probe")
