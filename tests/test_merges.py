"""Merged accounts. What a merge does to ratings is in the cases and the simulator; this is what people see of it."""

import pytest

from rating_ledger import BadInput, Conflict, NotFound, Waiting
from tests.support import day, game, moves, ratings, veteran, win


@pytest.fixture
def twins(ledger):
    """All are at 1100 with a K of 16. Then `alt` beats Ben, and `ada` beats `alt`."""
    ledger.append_many(veteran(player, 1100) for player in ("ada", "alt", "ben", "cy"))
    ledger.append_many([win("alt", "ben", 1, "m1"), win("ada", "alt", 2, "m2")])
    return ledger


def merge(ledger, player="alt", into="ada", **options):
    return ledger.merge(player, into, reason="same person", **options)


def test_a_merge_has_a_preview_and_is_undone_by_retracting_it(twins):
    before, digest, preview = ratings(twins), twins.digest(), merge(twins, dry_run=True)
    assert twins.digest() == digest
    done = merge(twins, previewed_at=preview.position)
    assert moves(done) == moves(preview) == [("alt", 1100, None)]
    assert (before["ada"], ratings(twins)) == (1108, {"ada": 1108, "ben": 1092, "cy": 1100})
    assert (twins.standing("ada").wins, merge(twins).appended, twins.ruling(done.position).changes) == (
        1,
        0,
        done.changes,
    )
    assert ratings(twins, known_at=done.position - 1) == before
    twins.retract(done.position, reason="siblings")
    assert twins.digest() == digest and twins.verify().ok


def test_the_old_id_leads_to_the_account(twins):
    twins.set_names({"ada": "Ada", "alt": "Shadow"})
    merge(twins)
    profile = twins.player("alt")
    assert (profile.player, profile.name, profile.merged_ids) == ("ada", "Ada", ["alt"])
    assert twins.standing("alt") == twins.standing("ada")
    assert twins.leaderboard(around="alt", limit=1).entries[0].player == "ada"
    assert twins.find_players("shadow") == {"ada": "Ada"}
    assert twins.statement("ben", vs="alt").head_to_head.losses == 1
    assert twins.predict([["alt"], ["cy"]], at=day(3)).sides[0].players[0].rating == 1108
    assert twins.void(player="ada", reason="all of them", dry_run=True).matches == ["m1", "m2"]
    with pytest.raises(BadInput, match="one account"):
        twins.predict([["alt"], ["ada"]])
    assert not twins.matchmake([Waiting(player=p, since=day(3)) for p in ("ada", "alt")], at=day(4)).pairings


def test_results_under_the_old_id_count_and_show_who_played(twins):
    merge(twins)
    receipt = twins.append(win("alt", "cy", 3, "m3"))
    assert [(p.player, p.account, p.before, p.after) for p in receipt.players] == [
        ("alt", "ada", 1108, 1116),
        ("cy", None, 1100, 1092),
    ]
    lines = [(x.match_id, x.kind, x.played_as) for x in twins.statement("alt").lines if x.match_id]
    assert lines == [("m1", "match", "alt"), ("m2", "unrated", "alt"), ("m3", "match", "alt")]
    assert twins.explain("m3").now.players[0].steps[0] == "alt is merged into ada, whose rating this is."
    own = twins.explain("m2")
    assert (own.first.rated, own.now.unrated_because) == (True, "two of its players are one account")
    assert not twins.append(game("ada alt", "ben cy", on=4)).rated


def test_an_account_gets_a_standing_in_a_kit_that_only_its_old_id_played(twins):
    merge(twins)
    twins.append(win("alt", "ben", 3, kit="axe"))
    assert [(s.player, s.rating) for s in twins.standings() if s.kit == "axe"] == [("ada", 1020), ("ben", 980)]
    assert twins.verify().ok


def test_merges_chain_and_neither_loop_nor_fork(twins):
    merge(twins)
    merge(twins, "ada", "cy")
    assert twins.player("alt").player == "cy"
    for player, into, error in [
        ("cy", "alt", BadInput),
        ("cy", "cy", BadInput),
        ("alt", "ben", Conflict),
        ("ben", "cx", NotFound),
    ]:
        with pytest.raises(error):
            merge(twins, player, into)


def test_a_ban_on_any_id_holds_the_account_and_unban_lifts_them_all(twins):
    twins.ban("alt", reason="cheating")
    merge(twins)
    assert twins.player("ada").banned and [e.player for e in twins.leaderboard().entries] == ["cy", "ben"]
    assert twins.ban("ada", reason="the same cheat", void_since=day(0)).matches == ["m1", "m2"]
    assert twins.unban("ada", reason="appeal", reinstate=True).matches == ["m1", "m2"]
    assert not twins.player("alt").banned and twins.leaderboard().total == 3


def test_unban_reinstates_what_each_ids_ban_voided(twins):
    for player in ("alt", "ada"):
        twins.ban(player, reason="cheating", void_since=day(0))
    merge(twins)
    assert twins.unban("alt", reason="appeal", reinstate=True).matches == ["m1", "m2"]


def test_a_season_rewards_an_account_once_and_a_winner_may_be_named_by_it(twins):
    twins.append(win("cy", "alt", 3, "m3"))
    twins.end_season("spring", day(4))
    merge(twins)
    assert {line.player for line in twins.season("spring").lines if line.rank is None} == {"alt"}
    twins.correct("m3", {"winner": "ada"}, reason="swapped")
    assert twins.explain("m3").now.facts.winner == "alt"
