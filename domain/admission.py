"""What may be appended: each event is new, a duplicate, or refused."""

from collections.abc import Container, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from rating_ledger.domain.calendar import Calendar, CalendarEvent, Era, with_change
from rating_ledger.domain.errors import BadInput, Conflict, NotFound, StoreError, quoted
from rating_ledger.domain.events import (
    DecayTick,
    Event,
    EventRetracted,
    FlagDismissed,
    Identified,
    MatchCorrected,
    MatchFinished,
    MatchRuling,
    MatchVoided,
    PlayerBanned,
    PlayerRuling,
    PlayersForgotten,
    PlayersMerged,
    PlayerUnbanned,
    RatingAdjusted,
    RatingImported,
    Recorded,
    RulesChanged,
    SeasonEnded,
    SeasonScheduled,
    StateChange,
)
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.values import LAST_POSITION, SECOND_US, iso, to_us

CLOCK_ALLOWANCE_US = 300 * SECOND_US
_LATER_DETAILS = ("score_a", "score_b", "neutral", "last_played")
Retractable = SeasonEnded | DecayTick | RatingImported | RatingAdjusted | PlayersMerged | FlagDismissed
_ABOUT_A_MATCH = MatchFinished | MatchCorrected | MatchRuling

# A subject is one of these letters and an id. Events are looked up by the subjects that they concern.
MATCH, PLAYER, ADJUSTMENT, EVENT_ID, RETRACTION, BAN, CALENDAR = "m", "p", "a", "e", "x", "b", "c"
MERGE, DISMISSAL, SEASON = "g", "d", "s"


class Clash(Conflict):
    """A conflict with the event at `position`."""

    name: str
    position: int
    details: str


class Past(Protocol):
    """What the log already holds."""

    eras: Sequence[Era]
    calendar: Calendar

    def about(self, subject: str) -> Sequence[Recorded]: ...

    def at(self, position: int) -> Recorded | None: ...


def subject_of(event: Event) -> str:
    if isinstance(event, _ABOUT_A_MATCH):
        return MATCH + event.match_id
    if isinstance(event, PlayerRuling):
        return PLAYER + event.player
    if isinstance(event, EventRetracted):
        return f"{RETRACTION}{event.target_position}"
    if isinstance(event, RatingImported):
        return f"i{to_us(event.at)} {len(event.kit)} {event.kit}{event.player}"
    if isinstance(event, RatingAdjusted):
        return ADJUSTMENT + event.adjustment_id
    if isinstance(event, FlagDismissed):
        return f"{DISMISSAL}{event.kind} {event.match_id}"
    if isinstance(event, PlayersForgotten):
        return f"f{event.stand_ins[0]}"
    if isinstance(event, PlayersMerged):
        return MERGE + event.player
    if isinstance(event, SeasonEnded | SeasonScheduled):
        return SEASON + event.season
    return f"t{to_us(event.at)}" if isinstance(event, DecayTick) else "r"


def further_subjects_of(event: Event) -> list[str]:
    """What else an event must be found by. A new match has none."""
    subjects = []
    if isinstance(event, Identified) and event.event_id is not None:
        subjects.append(EVENT_ID + event.event_id)
    if isinstance(event, MatchVoided) and event.ban_position is not None:
        subjects.append(f"{BAN}{event.ban_position}")
    if isinstance(event, FlagDismissed):
        subjects.append(DISMISSAL)
    if isinstance(event, CalendarEvent):
        subjects.append(CALENDAR)
    return subjects


class MatchStatus(NamedTuple):
    """Where a match stands after all the events about it."""

    origin: int
    facts: MatchFinished | MatchCorrected
    facts_position: int
    voids: tuple[MatchVoided, ...]  # Those since it was last reinstated.
    voids_position: int

    @classmethod
    def of(cls, records: Sequence[Recorded]) -> "MatchStatus":
        if not records or not isinstance(records[0].event, MatchFinished):
            raise StoreError("The log, or its index, has a ruling on a match that was never recorded.")
        origin = records[0].position
        status = cls(origin, records[0].event, origin, (), origin)
        for record in records[1:]:
            position, event = record.position, record.event
            if isinstance(event, MatchCorrected):
                status = status._replace(facts=event, facts_position=position)
            elif isinstance(event, MatchVoided):
                since = status.voids_position if status.voids else position
                status = status._replace(voids=(*status.voids, event), voids_position=since)
            elif status.voids:
                status = status._replace(voids=(), voids_position=position)
        return status


def is_refused(at_us: Any, now_us: int) -> Any:
    """Every ground for refusing a match that nothing is recorded about. It takes one match, or columns of them."""
    return at_us > now_us + CLOCK_ALLOWANCE_US


def needs_judging(is_new_match: Any, is_on_record: Any, at_us: Any, now_us: int) -> Any:
    """For columns of events, which of them `duplicate_of` might call anything but new."""
    return ~is_new_match | is_on_record | is_refused(at_us, now_us)


def duplicate_of(event: Event, past: Past, now_us: int, retracted_later: Container[int] | None = None) -> int | None:
    """The position that already holds `event`, or None if it is new. Raises if it is refused.

    An event of a file comes with `retracted_later`, the positions that the rest of that file retracts. Their events
    are the file's own, imported before, and must not come back because their identity is free.
    """
    if player := past.calendar.forgotten.brought_back_by(event, is_from_a_file=retracted_later is not None):
        for stored in past.about(subject_of(event)) if isinstance(event, MatchFinished | RatingAdjusted) else ():
            return stored.position
        raise BadInput(f"{quoted(player)} has been forgotten, and this would bring the id back. Leave it out.")
    if isinstance(event, RulesChanged):
        event = _as_stored_before(event, past)
    if isinstance(event, Identified) and event.event_id is not None:
        for first in past.about(EVENT_ID + event.event_id):
            return _same_or_conflict(event, first, f"event_id {quoted(event.event_id)}")
    records = past.about(subject_of(event))
    if isinstance(event, StateChange):
        position = _already_so(event, records, past)
        if position is not None and event.event_id is None:
            return position
    else:
        records = [record for record in records if not isinstance(record.event, SeasonScheduled)]
        for record in records:
            if record.position in (retracted_later or ()) and record.event == event:
                return record.position
        for record in records:
            if not (isinstance(event, Retractable) and past.about(f"{RETRACTION}{record.position}")):
                is_fuller = retracted_later is not None and _only_adds_details(event, record.event)
                return record.position if is_fuller else _same_or_conflict(event, record, _name(event))
    _check_new(event, past, now_us)
    return None


def _as_stored_before(change: RulesChanged, past: Past) -> RulesChanged:
    """A change that names a preset is still the one that is stored, though the preset has since gained a setting."""
    by_id = past.about(EVENT_ID + change.event_id) if change.event_id else ()
    stored = [record.event.rules for record in by_id if isinstance(record.event, RulesChanged)]
    start = with_change([], change, 0)[0].start
    stored += [era.rules for era in past.eras if era.start.at_us == start.at_us]
    meant = next((rules for rules in stored if rules.is_meant_by(change.rules)), change.rules)
    return change.model_copy(update={"rules": meant})


def differences(event: Event, other: Event) -> list[str]:
    """The fields in which two events say different things. An `event_id` only names an event."""
    if event.type != other.type:
        return ["type"]
    return [name for name, value in vars(event).items() if name != "event_id" and value != vars(other)[name]]


def _only_adds_details(event: Event, stored: Event) -> bool:
    """A file that is imported again adds nothing, although more of its columns are stored than when it first was."""
    fields = set(differences(event, stored))
    details = {*_LATER_DETAILS, *(["meta"] if "score_a" in fields else [])}  # JSON with scores was read as a table.
    return fields <= details and all(getattr(stored, field) is None for field in fields)


def _same_or_conflict(event: Event, first: Recorded, name: str) -> int:
    # Sent again for another reason, a retraction, merge or dismissal has nothing left to change.
    sent, stored, fields = vars(event), vars(first.event), differences(event, first.event)
    if not fields or (isinstance(event, EventRetracted | PlayersMerged | FlagDismissed) and fields == ["reason"]):
        return first.position
    # What is stored in meta is for moderators, and the sender may not be one. Sides and rules are too long to quote.
    details = ", ".join(
        f if f in ("meta", "sides", "rules") else f"{f} ({_shown(stored, f)} there, {_shown(sent, f)} here)"
        for f in fields
    )
    remedy = "Give this event an id of its own."
    if isinstance(event, MatchFinished):
        remedy = "To change the stored match, use `correct`; a different game needs another id, or --source."
    elif isinstance(event, Retractable) and not name.startswith("event_id"):
        remedy = f"To replace it, first use `retract {first.position}`."
    clash = Clash(f"{name} is at position {first.position} with a different {details}. {remedy}")
    clash.name, clash.position, clash.details = name, first.position, details
    raise clash


def _shown(fields: Mapping[str, Any], name: str) -> str:
    return iso(fields[name]) if name == "at" and fields[name] else quoted(fields[name])


def _name(event: Event) -> str:
    if isinstance(event, RatingImported):
        return f"the import of {quoted(event.player)} in {quoted(event.kit)}"
    if isinstance(event, PlayersMerged):
        return f"the merge of {quoted(event.player)}"
    if isinstance(event, PlayersForgotten):
        return f"the forgetting of {quoted(event.stand_ins[0])}"
    noun = "season" if isinstance(event, SeasonEnded) else "match"
    return f"{'adjustment' if isinstance(event, RatingAdjusted) else noun} {quoted(subject_of(event)[1:])}"


def _already_so(event: StateChange, records: Sequence[Recorded], past: Past) -> int | None:
    """The position since which the state is what `event` would make it."""
    if isinstance(event, RulesChanged):
        after = _spans(with_change(past.eras, event, LAST_POSITION))
        if after != _spans(past.eras):
            return None
        return next(era.start.position for era in past.eras if era.start.at_us == max(after))
    if isinstance(event, SeasonScheduled):
        last, position = (records[-1].event, records[-1].position) if records else (None, 1)
        return position if event.ends_at == getattr(last, "ends_at", None) else None
    if isinstance(event, PlayerRuling):
        if isinstance(event, PlayerUnbanned) and event.pardons not in (
            None,
            *(vars(r.event).get("pardons") for r in records),
        ):
            return None
        banned, since = False, 1
        for record in records:
            if isinstance(record.event, PlayerBanned) != banned:
                banned, since = not banned, record.position
        return since if banned == isinstance(event, PlayerBanned) else None
    assert isinstance(event, MatchCorrected | MatchRuling)
    if not records:
        raise NotFound(f"match_id: there is no match {quoted(event.match_id)}. Record it first.")
    match = MatchStatus.of(records)
    if isinstance(event, MatchCorrected):
        return match.facts_position if event.facts() == match.facts.facts() else None
    return match.voids_position if bool(match.voids) == isinstance(event, MatchVoided) else None


def _spans(eras: Sequence[Era]) -> dict[int, RuleSet]:
    """Which rules apply from when, however many events it took to say so."""
    return {era.start.at_us: era.rules for i, era in enumerate(eras) if not i or era.rules != eras[i - 1].rules}


def _check_new(event: Event, past: Past, now_us: int) -> None:
    at = getattr(event, "at", None)
    if at is not None and is_refused(to_us(at), now_us):
        raise BadInput(f"at: {iso(at)} is over 5 minutes in the future. Check the sender's clock and zone.")
    if isinstance(event, EventRetracted):
        target = past.at(event.target_position)
        if target is None or not isinstance(target.event, Retractable):
            raise BadInput(
                f"target_position: {event.target_position} holds no season end, tick, import, adjustment, merge or "
                "dismissal. Only those can be retracted; a match is voided."
            )
    elif isinstance(event, SeasonScheduled):
        for end in (record for record in past.about(SEASON + event.season) if isinstance(record.event, SeasonEnded)):
            if not past.about(f"{RETRACTION}{end.position}"):
                raise Conflict(
                    f"season {quoted(event.season)} ended at position {end.position}. Give the next a name of its own."
                )
    elif isinstance(event, FlagDismissed):
        if not past.about(MATCH + event.match_id):
            raise NotFound(f"match_id: there is no match {quoted(event.match_id)}.")
    elif isinstance(event, PlayersMerged):
        if event.player == _account_of(event.into, past):
            raise BadInput(f"into: {quoted(event.into)} and {quoted(event.player)} are one account already.")
    elif isinstance(event, MatchRuling) and event.ban_position is not None:
        ban = past.at(event.ban_position)
        if ban is None or not isinstance(ban.event, PlayerBanned):
            raise BadInput(f"ban_position: {event.ban_position} does not hold a ban. Leave it out.")


def _account_of(player: str, past: Past) -> str:
    while merges := [r.event for r in past.about(MERGE + player) if not past.about(f"{RETRACTION}{r.position}")]:
        player = vars(merges[0])["into"]
    return player
