"""The feed of changes. The simulator holds its consumers to the model through every kind of event."""

import json
import subprocess

import pytest

from rating_ledger import BadInput, Conflict, Ledger, Rules
from rating_ledger.projections.tape.sizes import Sizes
from tests.support import COMMAND, Follower, day, live_sql, veteran, win


@pytest.fixture(params=[Sizes(), Sizes(long_job_rows=0, long_job_standings=0)], ids=["at-once", "as-long-jobs"])
def played(request, target):
    with Ledger.open(target, sizes=request.param) as ledger:
        ledger.append_many([veteran("ada", 1130), veteran("ben", 1130), veteran("cy", 1000)])
        yield ledger


def caught_up(ledger, only=None):
    follower = Follower(only)
    follower.pull(ledger)
    return follower


def told(follower, ledger):
    return [(c.player, c.kit, c.rating, c.position) for c in follower.pull(ledger)]


def test_each_change_has_the_position_of_its_own_match(played):
    follower = caught_up(played)
    played.append_many([win("ada", "ben"), win("new", "cy", kit="axe")])
    assert told(follower, played) == [
        ("ada", None, 1138, 5),
        ("ada", "default", 1138, 5),
        ("ben", None, 1122, 5),
        ("ben", "default", 1122, 5),
        ("cy", "axe", 980, 6),
        ("new", "axe", 1020, 6),
    ]


def test_only_tier_leaves_out_a_change_within_a_division(played):
    follower = caught_up(played, "tier")
    played.append(win("ada", "ben"))  # Gold I begins at 1134.
    assert [(c.player, c.tier, c.division) for c in follower.pull(played)] == [("ada", "Gold", "I")] * 2


def test_standing_that_is_gone_is_told_to_those_who_had_it(played):
    played.append(win("new", "cy", match_id="m", kit="axe"))
    follower = caught_up(played)
    played.void("m", reason="macro")
    played.rebuild()
    assert told(follower, played) == [("cy", "axe", None, 6), ("new", "axe", None, 6)]
    assert {change.kit for change in Follower().pull(played, limit=1)} == {None, "default"}


def test_wide_change_tells_only_of_those_that_it_changed(played):
    everything, tiers = caught_up(played), caught_up(played, "tier")
    played.apply_rules(Rules.preset("tiered").changed(season_keep=0.99, placement_games=0), retroactive=True)
    played.rebuild()
    assert told(everything, played) == []
    played.end_season("spring", day(2))
    assert told(everything, played) == [(p, kit, 1128, 6) for p in ("ada", "ben") for kit in (None, "default")]
    assert told(tiers, played) == []


def test_rebuild_tells_of_what_it_mends(played, target):
    live_sql(target, "UPDATE ledger_entries SET rating = 1 WHERE player = 'cy' AND board = ''")
    follower = caught_up(played)
    played.rebuild()
    assert told(follower, played) == [("cy", None, 1000, 4)]


def test_it_keeps_no_row_for_a_match(played, target):
    played.append_many(win("ada", "ben", n) for n in range(50))
    assert live_sql(target, "SELECT count(*) FROM ledger_entries") == [(6,)]


def test_cursor_of_a_copy_that_went_another_way_is_refused(local):
    local.append(win("ada", "ben"))
    local.backup("copy.db")
    early = local.changes().next
    local.append(win("ada", "cy"))
    with Ledger.open("copy.db") as copy, Ledger.open("other.db") as other:
        copy.append_many([win("dee", "eve"), win("dee", "eve")])
        assert {change.player for change in copy.changes(early).changes} == {"dee", "eve"}
        for ledger in (copy, other):
            with pytest.raises(Conflict, match="start again"):
                ledger.changes(local.changes().next)


@pytest.mark.parametrize("options", [{"after": "5"}, {"after": "W10"}, {"after": "é"}, {"limit": 0}, {"only": "x"}])
def test_bad_options_are_refused(local, options):
    with pytest.raises(BadInput):
        local.changes(**options)


def test_command_follows(local):
    local.append(win("ada", "ben"))
    with subprocess.Popen([*COMMAND, "changes", "--follow", "--json"], stdout=subprocess.PIPE) as following:
        try:
            assert len(json.loads(following.stdout.readline())["changes"]) == 2
            local.adjust("ben", 5, reason="lag")
            assert [c["rating"] for c in json.loads(following.stdout.readline())["changes"]] == [985]
        finally:
            following.kill()
