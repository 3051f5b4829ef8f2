"""The arguments that many of the ledger's methods share."""

from datetime import datetime
from os import PathLike
from typing import TYPE_CHECKING, TypedDict

from rating_ledger.adapters.files.rules import Rules, RulesSource
from rating_ledger.adapters.store.transaction import Transaction
from rating_ledger.adapters.work import Work
from rating_ledger.domain.calendar import Moment
from rating_ledger.domain.errors import BadInput
from rating_ledger.domain.timeline import END_OF_TIME, Timeline
from rating_ledger.domain.values import DAWN_US, DUSK_US, LAST_POSITION, to_us, utc

if TYPE_CHECKING:
    from rating_ledger.adapters.files.options import ReadOptions

File = str | PathLike[str]
When = datetime | str
"""An aware datetime, or an RFC 3339 string."""
KnownAt = int | When
"""A position in the log, or a time of recording."""


class RulingOptions(TypedDict, total=False):
    """`dry_run` works out the same effect and writes nothing.

    `previewed_at` is the `position` that a dry run gave: the ruling is refused if that preview no longer holds. With
    an `event_id`, a delayed retry cannot undo a later ruling. A retry appends nothing, and gives the first answer.
    """

    dry_run: bool
    previewed_at: int | None
    event_id: str | None
    actor: str | None


class ImportOptions(TypedDict, total=False):
    """Any bad line raises `RowsRefused`, unless `skip_invalid` sends it to a file in the folder `rejects`."""

    options: "ReadOptions"
    skip_invalid: bool
    rejects: File
    dry_run: bool
    work: Work


def time_of(value: When, name: str) -> datetime:
    try:
        return utc(value)
    except ValueError as error:
        raise BadInput(f"{name}: {error}") from None


def position_of(transaction: Transaction, known_at: KnownAt | None, name: str = "known_at") -> int:
    if known_at is None:
        return transaction.head
    if isinstance(known_at, int):
        if not 1 <= known_at <= transaction.head:
            raise BadInput(f"{name}: there is no position {known_at}. The log runs from 1 to {transaction.head}.")
        return known_at
    # Before the ledger existed nothing was known, which is what its opening rules alone give.
    return max(1, transaction.log.position_at(to_us(time_of(known_at, name))))


def timeline_of(
    transaction: Transaction, at: When | None = None, known_at: KnownAt | None = None, rules: RulesSource | None = None
) -> Timeline:
    until = END_OF_TIME if at is None else Moment(to_us(time_of(at, "at")), LAST_POSITION + 1)
    stand_in = None if rules is None else Rules.load(rules)
    return Timeline.of(transaction.calendar, position_of(transaction, known_at), until, stand_in)


def check_counts(**counts: int) -> None:
    if not all(0 <= count <= LAST_POSITION for count in counts.values()):
        raise BadInput(f"{', '.join(counts)}: give numbers from 0 to {LAST_POSITION}")


def span_of(since: When | None, until: When | None) -> tuple[int, int]:
    """Both times are inclusive."""
    since_us = DAWN_US if since is None else to_us(time_of(since, "since"))
    until_us = DUSK_US if until is None else to_us(time_of(until, "until"))
    if since_us > until_us:
        raise BadInput("since, until: the range ends before it starts. Swap them.")
    return since_us, until_us
