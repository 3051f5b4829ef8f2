"""What a ruling decides: from the matches that it is about, the events that carry it out."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from rating_ledger.domain.admission import MatchStatus
from rating_ledger.domain.errors import StalePreview
from rating_ledger.domain.events import (
    EVENT_TYPES,
    DecayTick,
    MatchCorrected,
    MatchFinished,
    MatchReinstated,
    MatchVoided,
    RatingImported,
    Recorded,
    checked,
)

NewId = Callable[[], str]
# Results, ticks and opening balances keep coming, so they cannot be allowed to spoil a preview.
SPOIL_A_PREVIEW = [model for model in EVENT_TYPES.values() if model not in (MatchFinished, DecayTick, RatingImported)]


def void(match: MatchStatus, reason: str, new_id: NewId, ban: int | None = None) -> MatchVoided:
    """A void on further grounds moves nothing, but is recorded all the same, so that an unban spares the match."""
    is_further = match.voids and all(earlier.ban_position != ban for earlier in match.voids)
    fields = {"match_id": match.facts.match_id, "reason": reason, "ban_position": ban}
    return checked(MatchVoided, fields | {"event_id": new_id() if is_further else None})


def reinstatement(match: MatchStatus, reason: str, ban: int | None = None) -> MatchReinstated:
    return checked(MatchReinstated, {"match_id": match.facts.match_id, "reason": reason, "ban_position": ban})


def correction(match: MatchStatus, changes: Mapping[str, Any], reason: str) -> MatchCorrected:
    return checked(MatchCorrected, match.facts.amended(changes) | {"reason": reason})


def voided_by_ban(player: str, their_matches: Iterable[MatchStatus], all_matches: bool) -> list[MatchStatus]:
    """Only their side's wins, unless all are asked for: those who beat a cheater earned it."""
    return [match for match in their_matches if all_matches or player in match.facts.winners]


def after_unban(match: MatchStatus, ban: int | None, reason: str, new_id: NewId) -> list[MatchReinstated | MatchVoided]:
    """What lifting the ban at a position does to a match that it voided.

    A match that was also voided by itself stays so. Where other bans hold it too, this one lets go, and those are
    put back. So the match counts again exactly if the last event is its reinstatement.
    """
    grounds = {each.ban_position: each for each in match.voids}
    if grounds.pop(ban, None) is None or None in grounds:
        return []
    others = [each.model_copy(update={"event_id": new_id()}) for each in grounds.values()]
    return [reinstatement(match, reason, ban), *others]


def check_preview(position: int, spoilers: Iterable[Recorded], selected: Iterable[MatchStatus]) -> None:
    """`spoilers` are the events since the preview that `SPOIL_A_PREVIEW`."""
    causes = [f"{record.event.type} was recorded at position {record.position}" for record in spoilers]
    causes += [f"match {match.facts.match_id!r} is now selected too" for match in selected if match.origin > position]
    if causes:
        raise StalePreview(f"The preview at position {position} no longer holds: {causes[0]}. Preview again.")
