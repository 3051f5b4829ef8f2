"""Gathering the events of each kind of ruling. What they are is decided in `domain.rulings`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rating_ledger.adapters.files.rules import Rules
from rating_ledger.adapters.ledger import watching
from rating_ledger.adapters.ledger.arguments import When, time_of
from rating_ledger.adapters.ledger.drafts import Draft, random_id
from rating_ledger.adapters.ledger.selecting import Selection, statuses
from rating_ledger.adapters.store.past import Past
from rating_ledger.domain import rulings
from rating_ledger.domain.admission import ADJUSTMENT, BAN, CLOCK_ALLOWANCE_US, SEASON, MatchStatus, is_refused
from rating_ledger.domain.calendar import BanSpell
from rating_ledger.domain.errors import BadInput, NotFound, quoted, suggest
from rating_ledger.domain.events import (
    EventRetracted,
    FlagDismissed,
    FlagKind,
    PlayerBanned,
    PlayersMerged,
    PlayerUnbanned,
    RatingAdjusted,
    RulesChanged,
    SeasonEnded,
    SeasonScheduled,
    checked,
)
from rating_ledger.domain.values import checked_id, from_us, iso, to_us


def void(draft: Draft, match_ids: Sequence[str], selection: Selection | None, reason: str) -> None:
    for match in _chosen(draft, "void", match_ids, selection):
        draft.rule_on(match, rulings.void(match, reason, random_id))


def reinstate(draft: Draft, match_ids: Sequence[str], reason: str) -> None:
    for match in draft.named(match_ids):
        draft.rule_on(match, rulings.reinstatement(match, reason))


def correct(
    draft: Draft, match_ids: Sequence[str], selection: Selection | None, facts: Mapping[str, Any], reason: str
) -> None:
    for match in _chosen(draft, "correct", match_ids, selection):
        try:
            draft.rule_on(match, rulings.correction(match, facts, reason, draft.accounts))
        except BadInput as error:
            error.args = (f"match {quoted(match.facts.match_id)}: {error}",) if selection else error.args
            raise


def _chosen(draft: Draft, verb: str, match_ids: Sequence[str], selection: Selection | None) -> Iterable[MatchStatus]:
    if bool(match_ids) == bool(selection):
        raise BadInput(f"Name the matches to {verb}, or choose them by player, kit, time or meta, but not both.")
    if not selection:
        return draft.named(match_ids)
    draft.mark(verb, *selection.identity())
    draft.is_by_filter = True
    return selection.matches(draft)


def dismiss(draft: Draft, match_ids: Sequence[str], kind: FlagKind | None, reason: str) -> None:
    matches = draft.named(match_ids)
    wanted, times = {m.origin: m.facts.match_id for m in matches}, [to_us(m.facts.at) for m in matches] or [0]
    flags = watching.all_flags(draft.transaction, kind, min(times), max(times))
    found = [flag for flag in flags if flag.position in wanted]
    for origin in sorted(wanted.keys() - {flag.position for flag in found}):
        raise NotFound(f"Match {quoted(wanted[origin])} has no {f'{kind} ' if kind else ''}flag.")
    for origin, each in sorted({(flag.position, flag.kind) for flag in found}):
        draft.offer(checked(FlagDismissed, {"match_id": wanted[origin], "kind": each, "reason": reason}))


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
    if void_since is not None and is_refused(to_us(time_of(void_since, "void_since")), to_us(draft.now)):
        raise BadInput("void_since: that is in the future, so it would void nothing.")
    draft.check_player(player)
    draft.about = player
    position = draft.offer(checked(PlayerBanned, {"player": player, "reason": reason}))
    if void_since is not None and (selection := Selection.of(player, since=time_of(void_since, "void_since"))):
        for match in rulings.voided_by_ban(draft.accounts.ids(player), selection.matches(draft), all_matches):
            draft.rule_on(match, rulings.void(match, reason, random_id, position))


def unban(draft: Draft, player: str, reason: str, reinstate: bool, ban: int | None) -> None:
    draft.check_player(player)
    draft.about, past = player, draft.batch.past
    calendar, spells = past.calendar, past.calendar.spells_of(player)
    if ban is not None and not (reinstate and any(spell.ban.position == ban for spell in spells)):
        raise BadInput(f"ban: give it with reinstate, as the position of a ban of {quoted(player)}. `log` shows those.")
    ids = [each for each in draft.accounts.ids(player) if each in calendar.ban_spells] or [player]
    voids = {each: _last_voids(past, calendar.ban_spells.get(each, []) if reinstate else [], ban) for each in ids}
    bans, restored = {position for position, _ in voids.values()}, dict[int, tuple[MatchStatus, int]]()
    for each, (position, voided) in voids.items():
        free = {match.origin: (match, position) for match in voided if rulings.is_pardoned(match, calendar, bans)}
        restored |= free
        # A pardon is recorded only if a later one will need to know of it.
        pardons = position if len(free) < len(voided) else None
        draft.offer(checked(PlayerUnbanned, {"player": each, "reason": reason, "pardons": pardons}))
    for _, (match, position) in sorted(restored.items()):
        draft.rule_on(match, rulings.reinstatement(match, reason, position))


def _last_voids(past: Past, spells: Sequence[BanSpell], wanted: int | None) -> tuple[int, list[MatchStatus]]:
    """The position of the latest ban that voided anything, and those of its matches that it still holds."""
    for ban in (spell.ban.position for spell in reversed(spells) if wanted in (None, spell.ban.position)):
        if voided := statuses(past, [position for _, position in past.log.about([f"{BAN}{ban}"])]):
            return ban, [match for match in voided if any(each.ban_position == ban for each in match.voids)]
    return 0, []


def merge(draft: Draft, player: str, into: str, reason: str) -> None:
    draft.check_player(player)
    draft.check_player(into)
    draft.offer(checked(PlayersMerged, {"player": player, "into": into, "reason": reason}))


def end_season(draft: Draft, season: str, at: When | None) -> None:
    calendar = draft.batch.past.calendar
    ended = {name: from_us(end.at_us) for end, name in calendar.seasons.items()}
    due = min(calendar.schedule.get(season, draft.now), draft.now)
    draft.offer(checked(SeasonEnded, {"season": season, "at": ended.get(season) or time_of(at or due, "at")}))


def schedule_season(draft: Draft, season: str, at: When | None) -> None:
    ends_at = None if at is None else time_of(at, "at")
    if at is None and not draft.batch.past.about(SEASON + checked_id(season, "season")):
        raise NotFound(
            f"No season named {quoted(season)} is set to end.{suggest(season, draft.batch.past.calendar.schedule)}"
        )
    draft.offer(checked(SeasonScheduled, {"season": season, "ends_at": ends_at}))
    if draft.batch.size and ends_at and to_us(ends_at) < to_us(draft.now) - CLOCK_ALLOWANCE_US:
        raise BadInput(f"at: {iso(ends_at)} has passed. Give a time to come, or end the season instead.")


def end_due_seasons(draft: Draft) -> None:
    for season, at in draft.batch.past.calendar.schedule.items():
        if at <= draft.now:
            draft.offer(SeasonEnded(season=season, at=at))


def apply_rules(draft: Draft, rules: Rules, at: When | None, retroactive: bool, reason: str | None) -> None:
    draft.offer(checked(RulesChanged, {"rules": rules, "at": at, "retroactive": retroactive, "reason": reason}))
