"""Pointing moderators to what deserves a look: flagged matches, and suspects."""

from typing import get_args

from rating_ledger.adapters.engines import each_kit
from rating_ledger.adapters.ledger.arguments import When, check_counts, span_of, timeline_of
from rating_ledger.adapters.ledger.reading import player_id
from rating_ledger.adapters.store.transaction import Transaction
from rating_ledger.domain.admission import DISMISSAL
from rating_ledger.domain.errors import BadInput, quoted
from rating_ledger.domain.events import FlagDismissed, FlagKind, Recorded
from rating_ledger.domain.timeline import Timeline
from rating_ledger.domain.values import DAWN_US, DUSK_US, HOUR_US, checked_id, to_us
from rating_ledger.projections.replay.engine import Engine
from rating_ledger.projections.tape.chunks import KitTape
from rating_ledger.projections.views.flags import Flag, Played, rematches
from rating_ledger.projections.views.slips import implausible_times, may_have_slips, misspelt_kits
from rating_ledger.projections.views.suspects import Suspect, suspects_in


def all_flags(transaction: Transaction, kind: FlagKind | None, since_us: int, until_us: int) -> list[Flag]:
    if kind not in (None, *get_args(FlagKind)):
        raise BadInput(f"kind: {quoted(kind)} is not one of {', '.join(get_args(FlagKind))}")
    timeline, tapes = timeline_of(transaction), transaction.load()

    def of_kit(engine: Engine, tape: KitTape) -> tuple[Played, list[Flag]]:
        played = Played(tape, timeline, since_us - HOUR_US, until_us)  # Rematches count over an hour.
        return played, played.own_flags(engine, transaction.names)

    by_kit = each_kit(tapes, of_kit)
    kits, found = [played for played, _ in by_kit], [flag for _, own in by_kit for flag in own]
    found += rematches(kits, timeline)
    if may_have_slips(tapes, transaction.log.head.recorded_us):
        kits = kits if (since_us, until_us) == (DAWN_US, DUSK_US) else [Played(tape, timeline) for tape in tapes]
        found += misspelt_kits(kits, timeline.rules)
        found += implausible_times(kits, transaction.log.recorded_us)
    return [flag for flag in found if kind in (None, flag.kind) and since_us <= to_us(flag.at) <= until_us]


def flags(
    transaction: Transaction,
    kind: FlagKind | None,
    player: str | None,
    kit: str | None,
    since: When | None,
    until: When | None,
    dismissed: bool | None,
    limit: int | None,
    offset: int,
) -> list[Flag]:
    check_counts(limit=limit or 0, offset=offset)
    (since_us, until_us), account = span_of(since, until), _account(transaction, player, kit)
    found, dismissals = [], _dismissals(transaction)
    for flag in all_flags(transaction, kind, since_us, until_us):
        flag.dismissal = dismissals.get((flag.position, flag.kind))
        if account in (None, *flag.players) and kit in (None, flag.kit) and dismissed in (None, bool(flag.dismissal)):
            found.append(flag)
    found = sorted(found, key=lambda flag: (flag.at, flag.position), reverse=True)[offset:][:limit]
    match_ids = _match_ids(transaction, [flag.position for flag in found])
    for flag in found:
        flag.match_id = match_ids[flag.position]
    return found


def all_suspects(
    transaction: Transaction, timeline: Timeline, kit: str | None, since_us: int, until_us: int
) -> list[Suspect]:
    kits = each_kit(
        transaction.load(kit),
        lambda engine, tape: suspects_in(engine, tape, timeline, since_us, until_us, transaction.names),
    )
    return sorted((each for own in kits for each in own), key=lambda each: (-each.points, each.player, each.kit))


def suspects(
    transaction: Transaction,
    player: str | None,
    kit: str | None,
    since: When | None,
    until: When | None,
    limit: int | None,
    offset: int,
) -> list[Suspect]:
    check_counts(limit=limit or 0, offset=offset)
    account = _account(transaction, player, kit)
    found = all_suspects(transaction, timeline_of(transaction), kit, *span_of(since, until))
    found = [each for each in found if account in (None, each.player, *each.partners)][offset:][:limit]
    match_ids = _match_ids(transaction, [position for each in found for position in each.positions])
    for each in found:
        each.matches = [match_ids[position] for position in each.positions]
    return found


def _account(transaction: Transaction, player: str | None, kit: str | None) -> str | None:
    """That of the player, once both they and the kit are seen to exist."""
    if kit is not None:
        transaction.tables.check_kit(checked_id(kit, "kit"))
    if player is None:
        return None
    return transaction.calendar.accounts.of(player_id(transaction, player))


def _dismissals(transaction: Transaction) -> dict[tuple[int, str], Recorded]:
    """Those in force, by the origin of the match and the kind of flag."""
    log, retracted = transaction.log, transaction.calendar.retracted
    records = log.records(position for _, position in log.about([DISMISSAL]) if position not in retracted)
    dismissals = [(record, record.event) for record in records if isinstance(record.event, FlagDismissed)]
    origins = log.origins(event.match_id for _, event in dismissals)
    return {(origins[event.match_id], event.kind): record for record, event in dismissals}


def _match_ids(transaction: Transaction, positions: list[int]) -> dict[int, str]:
    return {record.position: vars(record.event)["match_id"] for record in transaction.log.records(set(positions))}
