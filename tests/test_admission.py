"""Given what the log holds, when an event comes, then it is new, a duplicate or refused. No database is used."""

from datetime import timedelta

import pytest

from rating_ledger import (
    BadInput,
    Conflict,
    DecayTick,
    EventRetracted,
    MatchCorrected,
    MatchReinstated,
    MatchVoided,
    NotFound,
    PlayerBanned,
    PlayerUnbanned,
    Recorded,
    Rules,
    RulesChanged,
    SeasonEnded,
    StalePreview,
)
from rating_ledger.domain import rulings
from rating_ledger.domain.admission import MATCH, MatchStatus, duplicate_of, further_subjects_of, subject_of
from rating_ledger.domain.calendar import Calendar
from rating_ledger.domain.values import to_us
from tests.support import day, veteran, win

NOW = day(100)
NEW = None
PLAYED = win("ada", "ben", 1, "m")
VOID = MatchVoided(match_id="m", reason="lag")
REINSTATEMENT = MatchReinstated(match_id="m", reason="appeal")
BAN = PlayerBanned(player="ada", reason="aura")
WINTER = SeasonEnded(season="winter", at=day(5))


class Given:
    """A log. The opening rules are at position 1, so these events start at 2."""

    def __init__(self, *events):
        events = [RulesChanged(rules=Rules.preset("tiered"), retroactive=True), *events]
        self.records = [Recorded(position, NOW, "mod", event) for position, event in enumerate(events, 1)]
        self.calendar = Calendar(self.records)
        self.eras = self.calendar.eras

    def about(self, subject):
        return [r for r in self.records if subject in (subject_of(r.event), *further_subjects_of(r.event))]

    def at(self, position):
        return self.records[position - 1] if position <= len(self.records) else None

    def when(self, event):
        """The position that the event duplicates, or NEW."""
        return duplicate_of(event, self, to_us(NOW))

    def match(self, match_id="m"):
        return MatchStatus.of(self.about(MATCH + match_id))


def changed(event, **fields):
    return event.model_copy(update=fields)


def test_match_with_a_new_id_is_new():
    assert Given(PLAYED).when(changed(PLAYED, match_id="other")) is NEW


def test_match_sent_again_is_a_duplicate_even_after_a_void():
    assert Given(PLAYED, VOID).when(PLAYED) == 2


def test_same_id_with_other_facts_is_a_conflict_that_names_them():
    with pytest.raises(Conflict, match=r"position 2 with a different winner \('ada' there, 'ben' here\)"):
        Given(PLAYED).when(changed(PLAYED, winner="ben"))


def test_event_may_be_five_minutes_in_the_future_and_no_more():
    assert Given().when(DecayTick(at=NOW + timedelta(minutes=5))) is NEW
    with pytest.raises(BadInput, match="future"):
        Given().when(DecayTick(at=NOW + timedelta(minutes=5, microseconds=1)))


def test_ruling_needs_its_match():
    with pytest.raises(NotFound, match="Record it first"):
        Given().when(VOID)


@pytest.mark.parametrize(
    ("log", "event", "position"),
    [
        ([PLAYED, VOID], changed(VOID, reason="other words"), 3),
        ([PLAYED], REINSTATEMENT, 2),
        ([PLAYED], MatchCorrected(**PLAYED.facts(), reason="nothing"), 2),
        ([BAN], BAN, 2),
        ([], PlayerUnbanned(player="ada", reason="appeal"), 1),
        ([], RulesChanged(rules=Rules.preset("tiered"), at=day(3)), 1),
    ],
)
def test_state_that_is_already_so_is_a_duplicate(log, event, position):
    assert Given(*log).when(event) == position


def test_state_can_be_set_again_once_it_has_been_undone():
    assert Given(PLAYED, VOID, REINSTATEMENT).when(VOID) is NEW


def test_event_id_keeps_a_late_retry_from_undoing_a_later_ruling():
    void = changed(VOID, event_id="ticket")
    assert Given(PLAYED, void, REINSTATEMENT).when(void) == 3


def test_event_id_names_one_event():
    with pytest.raises(Conflict, match="event_id 'ticket'"):
        Given(PLAYED, changed(VOID, event_id="ticket")).when(changed(BAN, event_id="ticket"))


def test_season_ends_once_unless_that_is_retracted():
    later = changed(WINTER, at=day(6))
    with pytest.raises(Conflict, match="retract 2"):
        Given(WINTER).when(later)
    assert Given(WINTER, EventRetracted(target_position=2, reason="early")).when(later) is NEW


def test_balance_is_known_by_its_player_kit_and_time():
    assert Given(veteran("ada", 1200)).when(veteran("ada", 1300, on=1)) is NEW
    with pytest.raises(Conflict, match="rating"):
        Given(veteran("ada", 1200)).when(veteran("ada", 1300))


def test_match_is_voided_and_never_retracted():
    with pytest.raises(BadInput, match="a match is voided"):
        Given(PLAYED).when(EventRetracted(target_position=2, reason="wrong"))


def test_void_can_rest_only_on_a_ban():
    assert Given(PLAYED, BAN).when(changed(VOID, ban_position=3)) is NEW
    with pytest.raises(BadInput, match="does not hold a ban"):
        Given(PLAYED, BAN).when(changed(VOID, ban_position=2))


def test_ban_voids_only_wins_unless_all_matches_are_asked_for():
    log = Given(PLAYED, win("ben", "ada", 2, "lost"))
    won, lost = log.match(), log.match("lost")
    assert list(rulings.voided_by_ban(["ada"], [won, lost], all_matches=False)) == [won]
    assert list(rulings.voided_by_ban(["ada"], [won, lost], all_matches=True)) == [won, lost]


def test_void_on_further_grounds_is_recorded():
    log = Given(PLAYED, BAN, changed(VOID, ban_position=3))
    assert log.when(rulings.void(log.match(), "lag", lambda: "new id")) is NEW
    assert log.when(rulings.void(log.match(), "aura", lambda: "new id", ban=3)) == 4


@pytest.mark.parametrize(
    ("grounds", "expected"),
    [
        pytest.param([3], True, id="that ban alone: it counts again"),
        pytest.param([3, None], False, id="also voided by itself: it stays voided"),
        pytest.param([3, 4], False, id="two bans: the other keeps it"),
        pytest.param([4], False, id="another ban alone: nothing changes"),
    ],
)
def test_unban_restores_what_rests_on_its_ban_alone(grounds, expected):
    log = Given(PLAYED, BAN, changed(BAN, player="ben"), *(changed(VOID, ban_position=ban) for ban in grounds))
    assert rulings.is_pardoned(log.match(), log.calendar, [3]) == expected


def test_preview_is_stale_after_a_ruling_or_a_newly_selected_match():
    log = Given(PLAYED, BAN)
    rulings.check_preview(2, [], log.match())
    with pytest.raises(StalePreview, match="PlayerBanned was recorded at position 3"):
        rulings.check_preview(2, [log.at(3)], None)
    with pytest.raises(StalePreview, match="'m' is now selected too"):
        rulings.check_preview(1, [], log.match())
