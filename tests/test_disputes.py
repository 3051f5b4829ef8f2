"""Explain, statements, rulings, bans, seasons and flags."""

from datetime import timedelta

import pytest
from freezegun import freeze_time

from rating_ledger import BadInput, MatchFinished, NotFound, StalePreview
from tests.support import day, moves, ratings, simulated, veteran, win, write_events


@pytest.fixture
def cheated(ledger):
    """Eve cheats her way to 1208. Ada beats her, is promoted to 1207, and is then held at 1199 if that is voided."""
    ledger.append_many([veteran("ada", 1199), veteran("ben", 1100), veteran("eve", 1199), veteran("fay", 1250)])
    ledger.append_many([win("eve", "fay", 1, "m1", meta={"server": "eu-1"}), win("ada", "eve", 2, "m2")])
    return ledger


def test_explanation_gives_every_step(local):
    local.append_many([veteran("ada", 1500), veteran("ben", 105, on=19), win("ada", "ben", 20, "m")])
    ada, ben = local.explain("m").now.players
    assert (ada.idle_days, ada.decay, ada.before, ada.k, ada.multiplier) == (20, 12, 1488, 32, 0.25)
    assert ada.expected == pytest.approx(1 / (1 + 10 ** ((105 - 1488) / 400)))
    assert (ada.rounded_change, ada.after, ben.k, ben.after) == (0, 1489, 16, 105)
    assert "inactivity" in ada.k_because
    assert any("minimum gain" in step for step in ada.steps)


def test_explanation_shows_the_floor_and_a_title_match(local):
    local.append_many([veteran(p, r) for p, r in {"a": 1199, "b": 1199, "c": 103, "d": 103}.items()])
    local.append_many([win("a", "b", 1, "title"), win("c", "d", 1, "floor")])
    assert local.explain("title").now.players[0].title_match
    assert local.explain("floor").now.players[1].held_by_floor == 5


def test_void_demotes_a_bystander_and_lists_them_first(cheated):
    preview = cheated.void("m1", reason="aura", dry_run=True)
    assert cheated.position == preview.position == 7
    assert moves(preview) == [("eve", 1200, 1191), ("ada", 1207, 1199), ("fay", 1241, 1250)]
    assert cheated.void("m1", reason="aura").changes == preview.changes
    explanation = cheated.explain("m2")
    assert (explanation.first.players[0].after, explanation.now.players[0].held_by_ceiling) == (1207, 8)
    ruling = cheated.explain("m1").history[-1]
    assert (ruling.actor, ruling.event.reason) == ("mod", "aura")
    assert cheated.explain("m1", known_at=7).now.rated


def test_statement_names_a_correction_in_a_match_the_player_never_played(cheated):
    cheated.void("m1", reason="aura")
    cheated.append(win("ben", "ada", 3))  # Ada loses 16 * 0.639.
    cheated.adjust("ada", 3, reason="lag", at=day(4))
    statement = cheated.statement("ada", since=7, vs="ben")
    since = statement.since
    assert (since.shown_then, since.corrections, since.new_play, statement.rating) == (1207, -5, -10, 1192)
    assert [(c.record.position, c.delta, c.own) for c in since.causes] == [(8, -8, False), (10, 3, True)]
    assert (statement.head_to_head.losses, statement.head_to_head.points, statement.peak) == (1, -10, 1199)


def test_statement_prices_a_correction_of_later_play_as_it_was_made(cheated):
    cheated.void("m1", reason="aura")
    since = cheated.statement("ada", since=5).since
    assert (since.shown_then, since.new_play, [(c.record.position, c.delta) for c in since.causes]) == (
        1199,
        8,
        [(8, -8)],
    )


def test_retried_ruling_with_an_id_cannot_undo_a_later_one(cheated):
    cheated.ban("eve", reason="aura", void_since=day(0), event_id="ticket")
    cheated.unban("eve", reason="appeal", reinstate=True)
    assert cheated.ban("eve", reason="aura", void_since=day(0), event_id="ticket").appended == 0


@pytest.mark.parametrize("others", [2, 40])
def test_corrections_that_cancel_out_are_both_named_however_many_others_there_are(cheated, others):
    cheated.append_many(win("x", "y", 1, f"noise{n}") for n in range(others))
    then = cheated.position
    for n in range(others):
        cheated.void(f"noise{n}", reason="noise")
    cheated.void("m1", reason="aura")
    cheated.reinstate("m1", reason="appeal")
    assert [cause.delta for cause in cheated.statement("ada", since=then).since.causes] == [-8, 8]


def test_statement_finds_the_one_cause_among_many_corrections(cheated):
    cheated.append_many(win("x", "y", 1, f"noise{n}") for n in range(20))
    then = cheated.position
    cheated.void(*(f"noise{n}" for n in range(9)), "m1", *(f"noise{n}" for n in range(9, 20)), reason="sweep")
    assert [(c.record.event.match_id, c.delta) for c in cheated.statement("ada", since=then).since.causes] == [
        ("m1", -8)
    ]


def test_statement_lists_every_kind_of_line(local):
    local.append_many([veteran("a", 1500), win("a", "b", 1, duration=3), win("a", "b", 2, "m")])
    local.void("m", reason="x")
    local.end_season("one", day(20))
    local.adjust("a", -4, reason="x", at=day(20.5))
    local.tick(day(22))
    lines = [(line.kind, line.delta, line.rating) for line in local.statement("a").lines]
    assert lines[:3] == [("import", 500, 1500), ("unrated", 0, 1500), ("voided", 0, 1500)]
    assert lines[3:] == [("decay", -12, 1488), ("season", -244, 1244), ("adjustment", -4, 1240), ("decay", -4, 1236)]


@pytest.mark.parametrize(
    ("filters", "chosen"),
    [
        ({"player": "ada"}, ["m2"]),
        ({"kit": "axe"}, ["m3"]),
        ({"since": day(2), "until": day(2)}, ["m2"]),
        ({"meta": {"server": "eu-1"}}, ["m1"]),
        ({"meta": {"arena": "7"}, "player": "eve"}, ["m3"]),
    ],
)
def test_bulk_void_takes_the_matches_that_meet_every_filter(cheated, filters, chosen):
    cheated.append(win("eve", "ben", 3, "m3", kit="axe", meta={"server": "eu-10", "arena": 7}))
    assert cheated.void(reason="crash", **filters).matches == chosen


def test_bulk_void_by_meta_has_no_count_limit_and_follows_corrections(local):
    matches = [e for e in simulated(6000, void_share=0) if "type" not in e]
    events = [e | {"meta": {"server": f"s%_{n % 3}"}} for n, e in enumerate(matches)]
    local.import_files(write_events("events.jsonl", events))
    local.correct(events[0]["match_id"], {"meta": {"server": "other"}}, reason="typo")
    local.correct(events[1]["match_id"], {"meta": {"server": "s%_0"}}, reason="typo")
    chosen = [event["match_id"] for event in [events[1], *events[3::3]]]
    assert local.void(reason="crash", meta={"server": "s%_0"}).matches == chosen


def test_void_needs_something_to_go_by(cheated):
    with pytest.raises(BadInput, match="Name the matches"):
        cheated.void(reason="everything")


def test_preview_holds_through_new_results_but_not_rulings_or_a_new_selection(cheated):
    position = cheated.position
    cheated.append(win("ben", "fay", 3))
    assert cheated.void(player="eve", reason="x", previewed_at=position, dry_run=True).matches == ["m1", "m2"]
    with pytest.raises(StalePreview, match="now selected too"):
        cheated.void(player="ben", reason="x", previewed_at=position)
    cheated.end_season("one", day(4))
    with pytest.raises(StalePreview, match="SeasonEnded"):
        cheated.void("m1", reason="x", previewed_at=position)
    assert cheated.position == position + 2


def test_previewed_ruling_that_is_sent_again_is_a_duplicate(cheated):
    how = {"reason": "aura", "void_since": day(0), "previewed_at": cheated.position}
    effects = [cheated.ban("eve", **how) for _ in range(2)]
    assert [(effect.appended, effect.duplicates) for effect in effects] == [(2, 0), (0, 2)]


def test_ban_hides_at_once_and_voids_only_wins(cheated):
    effect = cheated.ban("eve", reason="aura", void_since=day(0))
    assert (effect.matches, effect.notify) == (["m1"], ["ada", "fay"])
    assert [entry.player for entry in cheated.leaderboard().entries] == ["fay", "ada", "ben"]
    assert cheated.ban("eve", reason="aura", void_since=day(0), all_matches=True).matches == ["m2"]


def test_unban_spares_matches_voided_on_other_grounds(cheated):
    before = ratings(cheated)
    cheated.append_many([win("eve", "ben", 3, "before"), win("eve", "ben", 3, "after")])
    cheated.void("before", reason="crash")
    cheated.ban("eve", reason="aura", void_since=day(0))
    cheated.void("after", reason="crash")
    assert cheated.unban("eve", reason="appeal", reinstate=True).matches == ["m1"]
    assert ratings(cheated) == before


def test_match_under_two_bans_returns_when_both_are_undone(cheated):
    cheated.ban("eve", reason="aura", void_since=day(0))
    cheated.ban("fay", reason="boosting", void_since=day(0), all_matches=True)
    assert cheated.unban("eve", reason="appeal", reinstate=True).changes == []
    assert cheated.unban("fay", reason="appeal", reinstate=True).matches == ["m1"]


def test_correction_changes_only_the_facts_given(cheated):
    cheated.correct("m1", {"ending": "draw"}, reason="replay")
    cheated.correct("m1", {"winner": "fay", "meta": {"map": "pit"}}, reason="second look")
    facts = cheated.explain("m1").now.facts
    assert (facts.ending, facts.winner, facts.meta) == ("win", "fay", {"server": "eu-1", "map": "pit"})
    with pytest.raises(BadInput, match="not a fact"):
        cheated.correct("m1", {"match_id": "m2"}, reason="x")


def test_adjustment_with_an_id_is_made_once(cheated):
    for when in (day(3), day(4)):
        with freeze_time(when):
            cheated.adjust("ben", 5, reason="lag", adjustment_id="ticket-9")
    assert ratings(cheated)["ben"] == 1105
    assert moves(cheated.retract(cheated.position, reason="mistake")) == [("ben", 1105, 1100)]


def test_season_ends_once_and_shows_awarded_beside_corrected(cheated):
    assert ("fay", 1241, 1120) in moves(cheated.end_season("one", day(3), dry_run=True))
    cheated.end_season("one", day(3))
    assert (cheated.end_season("one").appended, ratings(cheated)["fay"]) == (0, 1120)
    cheated.void("m1", reason="aura")
    table = cheated.season("one")
    assert [(d.player, d.awarded_rating, d.rating) for d in table.differences] == [
        ("fay", 1241, 1250),
        ("ada", 1207, 1199),
        ("eve", 1200, 1191),
    ]


def test_each_flag_points_at_its_match_and_no_other(ledger):
    def meeting(n, minutes, kit):
        return win("c", "d", match_id=f"meeting{n}", at=day(1) + timedelta(minutes=minutes), kit=kit)

    ledger.append_many(meeting(n, m, kit) for n, (m, kit) in enumerate(zip([0, 20, 40, 59, 80], "xyxyx", strict=True)))
    ledger.append_many(
        [veteran("a", 1195), veteran("b", 1300), win("a", "b", 2, "quit", ending="disconnect", duration=4)]
    )
    ledger.append(win("e", "f", 2, "plain-quit", ending="disconnect", duration=4))
    ledger.append(win("e", "f", 3, "long", duration=301))
    ledger.append(win("e", "f", 4, "outdamaged", duration=300, damage_a=1, damage_b=9))
    ledger.append(win("e", "f", 5, "comeback", duration=100, damage_a=1, damage_b=9))
    ledger.end_season("one", day(9))
    ledger.append(win("g", "h", 8, "late"))
    ledger.ban("e", reason="aura")
    ledger.append(win("f", "e", 10, "banned"))
    ledger.unban("e", reason="appeal")
    ledger.append(win("f", "e", 11))
    assert [(flag.kind, flag.match_id) for flag in ledger.flags()][::-1] == [
        ("rematch", "meeting3"),
        ("disconnect_promotion", "quit"),
        ("overtime", "long"),
        ("less_damage", "outdamaged"),
        ("after_season", "late"),
        ("banned_player", "banned"),
    ]


def test_unknown_ids_get_near_matches(cheated):
    cheated.append(MatchFinished(match_id="final-2024", at=day(3), player_a="ada", player_b="ben", ending="draw"))
    for call, near in (
        (lambda: cheated.explain("final-2042"), "final-2024"),
        (lambda: cheated.statement("Ada"), "ada"),
        (lambda: cheated.ban("eev", reason="x"), "eve"),
        (lambda: cheated.leaderboard("defualt"), "default"),
    ):
        with pytest.raises(NotFound, match=f"Did you mean '{near}'"):
            call()


def test_pages_share_ranks_and_centre_on_a_player(ledger):
    ledger.append_many(veteran(p, r) for p, r in zip("ZaÅbcde", [1300, 1200, 1200, 1200, 1100, 1100, 900], strict=True))
    whole = [(1, "Z"), (2, "a"), (2, "b"), (2, "Å"), (5, "c"), (5, "d"), (7, "e")]
    for view in (ledger, ledger.replay()):
        for offset in range(8):
            assert [(e.rank, e.player) for e in view.leaderboard(offset=offset, limit=3).entries] == whole[offset:][:3]
        assert [e.player for e in view.leaderboard(around="Å", limit=3).entries] == ["b", "Å", "c"]
        assert view.player("d").kits[0].rank == 5


def test_timeout_is_rated_however_short_and_flagged_only_if_well_short(ledger):
    timeout = {"ending": "timeout", "damage_a": 9, "damage_b": 1}
    lengths = {"jitter": 299.95, "edge": 285, "short": 284}
    receipts = ledger.append_many(win(name, "x", 1, name, duration=s, **timeout) for name, s in lengths.items())
    assert [receipt.rated for receipt in receipts] == [True] * 3
    assert [(flag.kind, flag.match_id) for flag in ledger.flags()] == [("short_timeout", "short")]
    ledger.apply_rules("classic", retroactive=True)
    assert ledger.flags() == []


def test_retracted_tick_gives_the_decay_back_and_can_be_made_again(ledger):
    ledger.append_many([veteran("ada", 1500), veteran("ben", 1010)])
    ledger.tick(day(16))
    mistake = ledger.tick(day(400)).position
    assert moves(ledger.retract(mistake, reason="typo")) == [("ada", 1400, 1496), ("ben", 1000, 1006)]
    assert (ratings(ledger), ledger.verify().ok) == ({"ada": 1496, "ben": 1006}, True)
    assert ratings(ledger, known_at=mistake) == {"ada": 1400, "ben": 1000}
    assert not ledger.tick(day(400)).duplicate


def test_kit_is_listed_only_while_it_has_a_match_or_a_standing(ledger):
    ledger.append_many([win("a", "b", 1, kit, kit=kit) for kit in ("sword", "swrod", "axe")])
    ledger.append_many([win("a", "b", kit="quick", duration=1), veteran("a", 1100, kit="bow")])
    ledger.retract(ledger.position, reason="wrong file")
    ledger.correct("swrod", {"kit": "sword"}, reason="typo")
    ledger.void("axe", reason="test match")
    assert ledger.kits() == ["quick", "sword"]
    ledger.reinstate("axe", reason="it was real")
    assert ledger.kits() == ["axe", "quick", "sword"]


def test_kit_that_exists_is_not_offered_as_its_own_correction(local):
    local.append_many([win("ada", "ben", kit="sword"), win("cy", "ben", kit="uhc")])
    with pytest.raises(NotFound, match=r"^'ada' has no rating in 'uhc'\.$"):
        local.standing("ada", "uhc")
