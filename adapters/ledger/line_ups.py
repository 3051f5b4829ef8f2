"""Matches that have not been played: predicting a line-up, and finding the fairest one. Nothing here writes."""

from collections.abc import Sequence

from rating_ledger.adapters.engines import engine_for
from rating_ledger.adapters.store.tables import Tables
from rating_ledger.adapters.store.transaction import Transaction
from rating_ledger.domain import standing
from rating_ledger.domain.balancing import Group, fairest
from rating_ledger.domain.errors import BadInput, quoted
from rating_ledger.domain.settings import settings_of
from rating_ledger.domain.sides import check_line_up, check_players
from rating_ledger.domain.standing import State
from rating_ledger.domain.values import checked_id
from rating_ledger.projections.standing_rows import StandingRow
from rating_ledger.projections.tape.tape import effort_of_a_match
from rating_ledger.projections.views.prediction import Fixture, Prediction, chances


def predict(
    transaction: Transaction, sides: Sequence[Sequence[str]], kit: str, at_us: int, neutral: bool
) -> Prediction:
    sides = [_ids(side, "sides") for side in sides]
    check_line_up(sides)
    players, tables = [player for side in sides for player in side], transaction.tables
    rows = _standings(tables, checked_id(kit, "kit"), players)
    rivals = tables.rivals(kit, at_us, [row.slot for row in rows.values()])
    states = [rows.get(player, State()) for player in players] + list[State](rivals)
    engine = engine_for((len(sides) + 2) * effort_of_a_match(len(players)))
    fixture = Fixture.among(engine, tables.rules.of(kit), states, list(map(len, sides)), at_us, neutral)
    return Prediction(kit, chances(fixture, players), tables.position)


def balance(
    transaction: Transaction,
    players: Sequence[str],
    parties: Sequence[Sequence[str]],
    sides: int | None,
    kit: str,
    at_us: int,
    neutral: bool,
) -> Prediction:
    rules = transaction.tables.rules.of(checked_id(kit, "kit"))
    settings, sides = settings_of(rules), rules.sides if sides is None else sides
    together = [_ids(party, "parties") for party in parties if party]
    check_players(_ids(players, "players"), "players")
    check_players(in_parties := [player for party in together for player in party], "parties")
    together += [[player] for player in players if player not in in_parties]
    check_players(everyone := [player for party in together for player in party], "players")
    if not isinstance(sides, int) or not 2 <= sides <= len(everyone):
        raise BadInput(f"sides: give 2 or more, and a player for each. There are {sides} for {len(everyone)} players.")

    rows = _standings(transaction.tables, kit, everyone)
    ratings = {player: standing.decayed(settings, row, at_us) for player, row in rows.items() if row.begun}
    groups = [Group(len(party), sum(ratings.get(player, rules.start) for player in party)) for party in together]
    split = fairest(settings.model, groups, sides, rules.head_start(sides, neutral))
    if split is None:
        sizes = quoted(sorted((group.size for group in groups if group.size > 1), reverse=True))
        raise BadInput(
            f"parties: no way was found to fit parties of {sizes} into {sides} even sides of {len(everyone)} players "
            "in all. Split a party, or add players."
        )
    line_up = [[player for index in sorted(side) for player in together[index]] for side in split]
    return predict(transaction, line_up, kit, at_us, neutral)


def _standings(tables: Tables, kit: str, players: Sequence[str]) -> dict[str, StandingRow]:
    """By the ids given, for those whose accounts have one."""
    given: dict[str, str] = {}
    for player in players:
        if (other := given.setdefault(tables.accounts.of(player), player)) != player:
            raise BadInput(f"{quoted(other)} and {quoted(player)} are one account, so their match would not be rated.")
    return {given[row.player]: row for row in tables.rows_in(kit, given)}


def _ids(players: Sequence[str], field: str) -> list[str]:
    if isinstance(players, str):
        raise BadInput(f"{field}: give a list of players, not the text {quoted(players)}.")
    return [checked_id(player, field) for player in players]
