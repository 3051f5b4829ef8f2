"""What is sent again appends nothing, and gets its first answer."""

from dataclasses import replace

import pytest

from rating_ledger import Conflict, Ledger, Rules, parse_event
from rating_ledger.projections.tape.sizes import Sizes
from tests.simulator import assert_result
from tests.support import day, model_of, moves, ratings, simulated, veteran, win, write_events

RULINGS = {
    "void": lambda ledger, **how: ledger.void("m1", "m2", reason="x", **how),
    "void by filter": lambda ledger, **how: ledger.void(player="eve", reason="x", **how),
    "reinstate": lambda ledger, **how: ledger.reinstate("voided", reason="x", **how),
    "correct": lambda ledger, **how: ledger.correct("m1", {"winner": "fay"}, reason="x", **how),
    "adjust": lambda ledger, **how: ledger.adjust("ada", 10, reason="x", **how),
    "retract": lambda ledger, **how: ledger.retract(2, reason="x", **how),
    "ban": lambda ledger, **how: ledger.ban("eve", reason="x", void_since=day(0), **how),
    "unban": lambda ledger, **how: ledger.unban("gus", reason="x", reinstate=True, **how),
    "end_season": lambda ledger, **how: ledger.end_season("spring", **how),
    "apply_rules": lambda ledger, **how: ledger.apply_rules("classic", retroactive=True, **how),
}


@pytest.fixture
def played(ledger):
    ledger.append_many([veteran("ada", 1199), veteran("eve", 1199), veteran("fay", 1250)])
    ledger.append_many([win("eve", "fay", 1, "m1"), win("ada", "eve", 2, "m2"), win("fay", "ada", 3, "voided")])
    ledger.append(win("gus", "ada", 3, "m3"))
    ledger.void("voided", reason="earlier")
    ledger.ban("gus", reason="earlier", void_since=day(0))
    return ledger


def as_a_retry(first):
    return replace(first, appended=0, duplicates=first.appended + first.duplicates)


def undo(ledger, name, first):
    if name in ("adjust", "end_season"):
        ledger.retract(first.position, reason="later")
    ledger.append_many([win("eve", "fay", 4), win("gus", "fay", 4)])
    ledger.reinstate("m1", "m2", reason="later")
    ledger.void("voided", reason="later")
    ledger.correct("m1", {"winner": "eve", "duration": 99}, reason="later")
    ledger.unban("eve", reason="later")
    ledger.ban("gus", reason="later", void_since=day(0))
    ledger.apply_rules(Rules.preset("tiered").changed(k=7), retroactive=True)


@pytest.mark.parametrize("name", RULINGS)
def test_ruling_with_an_id_gives_its_first_answer_whatever_has_happened_since(played, name):
    first = RULINGS[name](played, event_id="t-1")
    assert first.changes
    assert RULINGS[name](played, event_id="t-1") == as_a_retry(first)
    undo(played, name, first)
    played.rebuild()
    head = played.position
    assert RULINGS[name](played, event_id="t-1", actor="another server") == as_a_retry(first)
    assert RULINGS[name](played, event_id="t-1", dry_run=True).changes == []
    assert played.position == head


@pytest.mark.parametrize("name", sorted(RULINGS.keys() - {"adjust"}))
def test_double_click_without_an_id_gives_the_first_answer(played, name):
    first = RULINGS[name](played)
    played.append(win("ada", "fay", 5))
    assert RULINGS[name](played) == as_a_retry(first)


def test_same_state_for_another_reason_or_by_another_moderator_is_not_a_retry(played):
    played.void("m1", reason="x")
    for effect in (played.void("m1", reason="y"), played.void("m1", reason="x", actor="kim")):
        assert (effect.appended, effect.duplicates, effect.changes, effect.notify) == (0, 1, [], [])


def test_adjustment_is_made_once_and_its_id_fits_nothing_else(local):
    local.append_many([veteran("ada", 1000), veteran("ben", 1000)])
    for _ in range(2):
        assert moves(local.adjust("ada", 10, reason="x", event_id="t-1")) == [("ada", 1000, 1010)]
    for player, delta in (("ada", 20), ("ben", 10)):
        with pytest.raises(Conflict, match="event_id 't-1' is at position 4 with a different"):
            local.adjust(player, delta, reason="x", event_id="t-1")
    local.adjust("ada", 10, reason="x", event_id="t-2")
    assert ratings(local) == {"ada": 1020, "ben": 1000}


def test_id_of_a_season_end_or_a_retraction_fits_no_other(played):
    played.end_season("spring", day(5), event_id="s")
    played.retract(2, reason="x", event_id="r")
    for reuse in (
        lambda: played.end_season("summer", event_id="s"),
        lambda: played.retract(3, reason="x", event_id="r"),
    ):
        with pytest.raises(Conflict):
            reuse()


def test_duplicate_match_has_its_players_however_old(target):
    events = simulated(400, 12, days=60, season_ends=[20], void_share=0)
    matches, results = [event for event in events if "type" not in event], model_of(events).results
    with Ledger.open(target, sizes=Sizes(chunk_rows=8, newest_chunk_rows=2)) as ledger:
        ledger.import_files(write_events("events.jsonl", events))
        for again in (matches[:1], matches[-1:], matches[300:320], matches[::7]):
            for receipt in ledger.append_many(map(parse_event, again)):
                assert receipt.duplicate
                assert_result(receipt.players, results.get(receipt.match_id, {}))


def test_void_by_filter_is_recognised_after_its_matches_have_left_the_filter(played):
    first = played.void(player="eve", kit="default", reason="x", event_id="t-1")
    for moved in ("m1", "m2"):
        played.correct(moved, {"kit": "axe"}, reason="typo")
        played.append(win("eve", "ada", 6))
        assert played.void(player="eve", kit="default", reason="x", event_id="t-1") == as_a_retry(first)


def test_void_of_a_match_that_a_ban_had_voided_gives_its_first_answer(played):
    first = played.void("m3", reason="crash")
    assert (first.appended, first.matches, first.already_void) == (1, [], ["m3"])
    assert played.void("m3", reason="crash") == as_a_retry(first)
