"""Gathering the events of each kind of ruling. What they are is decided in `domain.rulings`."""

from collections.abc import Mapping, Sequence
from typing import Any

from rating_ledger.adapters.files.rules import Rules
from rating_ledger.adapters.ledger.arguments import When, time_of
from rating_ledger.adapters.ledger.drafts import Draft, random_id
from rating_ledger.adapters.ledger.selecting import Selection, statuses
from rating_ledger.domain import rulings
from rating_ledger.domain.admission import ADJUSTMENT, BAN
from rating_ledger.domain.errors import BadInput
from rating_ledger.domain.events import (
    EventRetracted,
    MatchReinstated,
    PlayerBanned,
    PlayerUnbanned,
    RatingAdjusted,
    RulesChanged,
    SeasonEnded,
    checked,
)
from rating_ledger.domain.values import checked_id, from_us


def void(draft: Draft, match_ids: Sequence[str], selection: Selection | None, reason: str) -> None:
    if bool(match_ids) == bool(selection):
        raise BadInput("Name the matches to void, or choose them by player, kit, time or meta, but not both.")
    if selection:
        draft.mark(
            "void",
            selection.player,
            selection.kit,
            selection.since_us,
            selection.until_us,
            sorted(selection.meta.items()),
        )
    for match in selection.matches(draft) if selection else draft.named(match_ids):
        draft.rule_on(match, rulings.void(match, reason, random_id))


def reinstate(draft: Draft, match_ids: Sequence[str], reason: str) -> None:
    for match in draft.named(match_ids):
        draft.rule_on(match, rulings.reinstatement(match, reason))


def correct(draft: Draft, match_id: str, facts: Mapping[str, Any], reason: str) -> None:
    (match,) = draft.named([match_id])
    draft.rule_on(match, rulings.correction(match, facts, reason))


def adjust(
    draft: Draft, player: str, kit: str, delta: float, reason: str, at: When | None, adjustment_id: str | None
) -> None:
    draft.check_player(player)
    draft.transaction.tables.check_kit(kit)
    identity = draft.id_for() if adjustment_id is None else checked_id(adjustment_id, "adjustment_id")
    earlier = [getattr(record.event, "at", None) for record in draft.batch.past.about(ADJUSTMENT + identity)]
    when = [draft.now, *earlier][-1] if at is None else time_of(at, "at")
    fields = {"adjustment_id": identity, "at": when, "player": player, "kit": kit, "delta": delta, "reason": reason}
    draft.offer(checked(RatingAdjusted, fields))


def retract(draft: Draft, position: int, reason: str) -> None:
    draft.offer(checked(EventRetracted, {"target_position": position, "reason": reason}))


def ban(draft: Draft, player: str, reason: str, void_since: When | None, all_matches: bool) -> None:
    if all_matches and void_since is None:
        raise BadInput("To void all their matches, also give the time from which to void them.")
    draft.check_player(player)
    draft.about = player
    position = draft.offer(checked(PlayerBanned, {"player": player, "reason": reason}))
    if void_since is not None and (selection := Selection.of(player, since=time_of(void_since, "void_since"))):
        for match in rulings.voided_by_ban(player, selection.matches(draft), all_matches):
            draft.rule_on(match, rulings.void(match, reason, random_id, position))


def unban(draft: Draft, player: str, reason: str, reinstate: bool) -> None:
    draft.check_player(player)
    draft.about, past = player, draft.batch.past
    draft.offer(checked(PlayerUnbanned, {"player": player, "reason": reason}))
    if not (reinstate and player in past.calendar.ban_spells):
        return
    ban = past.calendar.ban_spells[player][-1].ban.position
    for match in statuses(past, [position for _, position in past.log.about([f"{BAN}{ban}"])]):
        events = rulings.after_unban(match, ban, reason, random_id)
        for event in events:
            draft.offer(event)
        if events and isinstance(events[-1], MatchReinstated):
            draft.selected.append(match)
            draft.ruled_on.append(match.facts.match_id)


def end_season(draft: Draft, season: str, at: When | None) -> None:
    ended = {name: from_us(end.at_us) for end, name in draft.batch.past.calendar.seasons.items()}
    draft.offer(checked(SeasonEnded, {"season": season, "at": ended.get(season) or time_of(at or draft.now, "at")}))


def apply_rules(draft: Draft, rules: Rules, at: When | None, retroactive: bool, reason: str | None) -> None:
    draft.offer(checked(RulesChanged, {"rules": rules, "at": at, "retroactive": retroactive, "reason": reason}))
