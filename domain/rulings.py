"""What a ruling decides: from the matches that it is about, the events that carry it out."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from rating_ledger.domain.accounts import Accounts
from rating_ledger.domain.admission import MatchStatus
from rating_ledger.domain.calendar import Calendar
from rating_ledger.domain.errors import StalePreview
from rating_ledger.domain.events import (
    EVENT_TYPES,
    DecayTick,
    EventRetracted,
    FlagDismissed,
    MatchCorrected,
    MatchFinished,
    MatchReinstated,
    MatchVoided,
    PlayersMerged,
    RatingImported,
    Recorded,
    SeasonScheduled,
    checked,
)

NewId = Callable[[], str]
# Results, ticks and opening balances keep coming, so they must not spoil a preview. The last two move nothing.
_HARMLESS = (MatchFinished, DecayTick, RatingImported, FlagDismissed, SeasonScheduled)
SPOIL_A_PREVIEW = [model for model in EVENT_TYPES.values() if model not in _HARMLESS]
# These can change which of the earlier matches a filter selects, or what a ruling on one of them has to say.
SPOIL_A_SELECTION = [MatchVoided, MatchReinstated, MatchCorrected, PlayersMerged, EventRetracted]


def void(match: MatchStatus, reason: str, new_id: NewId, ban: int | None = None) -> MatchVoided:
    """A void on further grounds moves nothing, but is recorded all the same, so that an unban spares the match."""
    is_further = match.voids and all(earlier.ban_position != ban for earlier in match.voids)
    fields = {"match_id": match.facts.match_id, "reason": reason, "ban_position": ban}
    return checked(MatchVoided, fields | {"event_id": new_id() if is_further else None})


def reinstatement(match: MatchStatus, reason: str, ban: int | None = None) -> MatchReinstated:
    return checked(MatchReinstated, {"match_id": match.facts.match_id, "reason": reason, "ban_position": ban})


def correction(match: MatchStatus, changes: Mapping[str, Any], reason: str, accounts: Accounts) -> MatchCorrected:
    """A winner may be named by any id of their account."""
    winner, has_same_players = changes.get("winner"), changes.keys().isdisjoint(("player_a", "player_b", "sides"))
    if isinstance(winner, str) and has_same_players and winner not in match.facts.players:
        played_as = (player for player in match.facts.players if player in accounts.ids(winner))
        changes = {**changes, "winner": next(played_as, winner)}
    return checked(MatchCorrected, match.facts.amended(changes) | {"reason": reason})


def voided_by_ban(ids: Iterable[str], their_matches: Iterable[MatchStatus], all_matches: bool) -> Iterator[MatchStatus]:
    """Only their side's wins, unless all are asked for: those who beat a cheater earned it."""
    return (match for match in their_matches if all_matches or not set(ids).isdisjoint(match.facts.winners))


def is_pardoned(match: MatchStatus, calendar: Calendar, bans: Iterable[int]) -> bool:
    """Whether a match counts again once the bans at some positions are pardoned.

    One that was also voided by itself stays so, as does one that another player's ban still holds. Of several bans of
    one account, the latest speaks for all.
    """
    banned = {spell.ban.position: player for player, spells in calendar.ban_spells.items() for spell in spells}
    grounds = {each.ban_position or 0 for each in match.voids}
    if not grounds or not grounds <= banned.keys():
        return False
    latest = {calendar.accounts.of(banned[position]): position for position in sorted(grounds)}
    return set(latest.values()) <= {*bans, *calendar.pardoned}


def check_preview(position: int, spoilers: Iterable[Recorded], newest: MatchStatus | None) -> None:
    """`spoilers` are the events since the preview that `SPOIL_A_PREVIEW`. `newest` is of the matches now selected."""
    causes = [f"{record.event.type} was recorded at position {record.position}" for record in spoilers]
    if newest and newest.origin > position:
        causes.append(f"match {newest.facts.match_id!r} is now selected too")
    if causes:
        raise StalePreview(f"The preview at position {position} no longer holds: {causes[0]}. Preview again.")
