"""Access tokens for the service, and the sessions of its pages. Only their hashes are stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from secrets import token_hex, token_urlsafe
from typing import Literal, get_args

from sqlalchemy import delete, select, update

from rating_ledger.adapters.ledger.writing import LedgerWriter
from rating_ledger.adapters.store.recorder import now_us
from rating_ledger.adapters.store.schema import sessions, tokens
from rating_ledger.adapters.store.sql import Among, given
from rating_ledger.domain.errors import BadInput, Conflict, NotFound, quoted, suggest
from rating_ledger.domain.events import Event
from rating_ledger.domain.values import SECOND_US, checked_id, from_us
from rating_ledger.projections.receipts import Receipt

Scope = Literal["read", "ingest", "admin"]
SESSION_SECONDS = 12 * 3600
_ALL = select(tokens).order_by(tokens.c.name)
_LIVE = select(tokens.c.hash, tokens.c.name).where(Among(tokens.c.hash, "hashes"), tokens.c.revoked_us.is_(None))
_SIGNED_IN = select(sessions.c.token).where(sessions.c.hash == given("hash"), sessions.c.expires_us > given("now_us"))
_END = delete(sessions).where(sessions.c.hash == given("hash"))
_END_EXPIRED = delete(sessions).where(sessions.c.expires_us <= given("now_us"))


@dataclass(frozen=True)
class Token:
    name: str
    scope: Scope
    created_at: datetime
    revoked_at: datetime | None


def hash_of(secret: str) -> str:
    # A secret is 256 random bits, so a fast hash is as safe as a slow one.
    return sha256(secret.encode(errors="replace")).hexdigest()


class LedgerTokens(LedgerWriter):
    def create_token(self, scope: Scope, name: str | None = None) -> tuple[str, str]:
        """The token's name, which is the actor of its events, and its secret, which is never shown again."""
        if scope not in get_args(Scope):
            raise BadInput(f"scope: {quoted(scope)} is not read, ingest or admin")
        name = f"{scope}-{token_hex(4)}" if name is None else checked_id(name, "name")
        secret = f"rl_{token_urlsafe(32)}"
        with self._database.writing() as session:
            if any(row[0] == name for row in session.rows(_ALL)):
                raise Conflict(f"There has already been a token named {quoted(name)}. Choose another name.")
            session.insert(tokens, [(name, hash_of(secret), scope, now_us(), None)])
        return name, secret

    def tokens(self) -> list[Token]:
        return list(self._tokens().values())

    def live_tokens(self) -> dict[str, Token]:
        """Those not revoked, by `hash_of` their secrets."""
        return {digest: token for digest, token in self._tokens().items() if token.revoked_at is None}

    def append_signed(self, events: Sequence[tuple[Event, str]]) -> list[Receipt | BadInput | None]:
        """Like `append_each`, with `hash_of` a token in place of each actor. None means that it is not live."""
        with self._writing() as snapshot:
            live = dict(snapshot.log.session.rows(_LIVE, hashes=list({digest for _, digest in events})))
            answers = iter(
                self._append(snapshot, [(event, live[digest]) for event, digest in events if digest in live])
            )
        return [next(answers) if digest in live else None for _, digest in events]

    def revoke_token(self, name: str) -> None:
        names = [token.name for token in self.tokens()]
        if name not in names:
            raise NotFound(f"There is no token named {quoted(name)}.{suggest(name, names)}")
        revoke = update(tokens).where(tokens.c.name == given("who"), tokens.c.revoked_us.is_(None))
        with self._database.writing() as session:
            session.rows(revoke.values(revoked_us=now_us()), who=name)

    def start_session(self, token_name: str) -> str:
        """The secret of a sign-in. It lasts until it is ended or runs out, or its token is revoked."""
        secret = token_urlsafe(32)
        with self._database.writing() as session:
            session.rows(_END_EXPIRED, now_us=now_us())
            session.insert(sessions, [(hash_of(secret), token_name, now_us() + SESSION_SECONDS * SECOND_US)])
        return secret

    def end_session(self, secret: str) -> None:
        with self._database.writing() as session:
            session.rows(_END, hash=hash_of(secret))

    def check_writable(self, to_disk: bool = False) -> None:
        """Take a turn at the write lock, and change nothing. It raises `StoreError` if that cannot be done."""
        with self._writing(catch_up=False) as snapshot:
            if to_disk:
                snapshot.log.session.insert(sessions, [("probe", "", 0)])
                snapshot.log.session.rows(_END, hash="probe")

    def signed_in(self, secret: str) -> Token | None:
        with self._database.reading() as session:
            name = session.value(_SIGNED_IN, hash=hash_of(secret), now_us=now_us())
        return next((token for token in self.live_tokens().values() if token.name == name), None)

    def _tokens(self) -> dict[str, Token]:
        with self._database.reading() as session:
            return {
                digest: Token(name, scope, from_us(created), None if revoked is None else from_us(revoked))
                for name, digest, scope, created, revoked in session.rows(_ALL)
            }
