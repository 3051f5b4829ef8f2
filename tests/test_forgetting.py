"""Forgetting a player in place."""

import json
import subprocess
import sys
from dataclasses import replace
from datetime import timedelta
from io import BytesIO
from pathlib import Path

import pytest

from rating_ledger import BadInput, Ledger, NotFound, RowsRefused, StoreError
from rating_ledger.adapters.store.recorder import Head, link
from tests.support import as_json, client_for, day, game, ratings, serving, sql, veteran, win, write, write_events

ID, ALT, NAME = "5f1c9b2e-77aa", "second-4d2f", "Zoë Quillfeather"
SECRETS = (ID, ALT, "Quillfeather", "quillfeather", "10.9.8.7", "her own words")
MATCHES = [
    win(ID, "ada", 1, "m1", meta={"ip": "10.9.8.7"}),
    win("ben", ALT, 2, f"ben-v-{ALT}", duration=999),
    game(f"{ID} ada", "ben cy", on=3, match_id="m3"),
    win("ada", "ben", 4, "m4", meta={"watched by": ID, "map": "dunes"}),
]


def fill(ledger):
    ledger.append_many([veteran(ID, 1700), *(veteran(player, 1100) for player in ("ada", "ben", "cy"))])
    ledger.append_many(MATCHES)
    ledger.set_names({ID: NAME, ALT: "Old Quillfeather", "ada": "Ada"})
    ledger.set_names({ALT: None})
    ledger.merge(ALT, ID, reason="her own words")
    ledger.dismiss(f"ben-v-{ALT}", reason="her own words")
    ledger.ban(ID, reason="her own words", void_since=day(3))
    ledger.unban(ID, reason="her own words")
    ledger.tick(day(4))  # Forgetting leaves this one alone, so other handles cannot tell by it.
    ledger.adjust("ben", 5, reason=f"{NAME.upper()} reported a bug", at=day(5))
    return ledger


def leaks(data):
    return [secret for secret in SECRETS if secret.encode() in data]


def on_disk():
    # From another process, since closing a file would drop this one's locks on it.
    return subprocess.check_output(["cat", *Path().glob("ratings.db*")])


def test_the_player_goes_and_all_else_stays(ledger, target):
    fill(ledger)
    secret, before, log, kept = ledger.create_token("read")[0], ratings(ledger), ledger.events(), ledger.checkpoint()
    with Ledger.open(target) as other:
        board = [entry.player for entry in other.leaderboard().entries]
        assert board[0] == other.player(ALT).player == ID
        assert ledger.forget(ID, dry_run=True).ids == [ID, ALT] and ledger.checkpoint() == kept
        assert ledger.forget(ID, actor="lee").position == len(log) + 1
        for player in (ID, ALT):
            with pytest.raises(NotFound):
                other.player(player)
        assert [entry.player for entry in other.leaderboard().entries] == board[1:]
        (stand_in,) = ratings(other).keys() - before.keys()
        assert [each.startswith("forgotten-") for each in other.player(stand_in).merged_ids] == [True]
    assert ratings(ledger) == {stand_in if player == ID else player: rating for player, rating in before.items()}
    *now, record = ledger.events()
    assert [(r.recorded_at, r.actor, r.event.type) for r in now] == [
        (r.recorded_at, r.actor, r.event.type) for r in log
    ]
    assert (record.event.type, record.actor, ledger.tokens()[0].name) == ("PlayersForgotten", "lee", secret)
    assert now[-1].event.reason == "? reported a bug" and ledger.explain("m4").now.facts.meta["map"] == "dunes"
    assert len(ledger.flags(dismissed=True)) == 1 and ledger.find_players("quill") == {}
    ledger.export(out := BytesIO())
    assert not leaks(out.getvalue()) and ledger.verify(kept).ok
    assert ledger.forget(ID).ids == []
    with pytest.raises(Exception, match="append-only"):
        sql(target, "UPDATE events SET actor = 'x'")


def test_no_byte_is_left_while_a_server_goes_on(local, cli):
    # Names that were removed leave whole pages free, and SQLite does not wipe those by itself.
    local.set_names({f"fan{n}": f"{NAME} fan {n}" for n in range(3000)})
    local.set_names({f"fan{n}": None for n in range(3000)})
    fill(local)
    with serving("ratings.db") as server, client_for(local, "admin") as client:
        assert client.get(f"{server.url}/v1/players/{ALT}").json()["name"] == NAME
        assert leaks(on_disk())
        cli("forget", ID)
        assert not leaks(on_disk())
        assert client.get(f"{server.url}/v1/players/{ALT}").status_code == 404
        assert client.post(f"{server.url}/v1/events", json=as_json(win("ada", "cy", 6))).status_code == 201
        assert client.post(f"{server.url}/v1/events", json=as_json(MATCHES[0])).json()["duplicate"]
        for path in ("v1/events", "v1/standings", "v1/flags?dismissed=true", "v1/matches/m3", "v1/rules/history", ""):
            assert not leaks(client.get(f"{server.url}/{path}").raise_for_status().content)
    assert not leaks(on_disk())


@pytest.mark.parametrize(("step", "is_forgotten"), [("Rating", False), ("Wiping free space", True)])
def test_a_kill_leaves_all_or_nothing(local, step, is_forgotten):
    kept = fill(local).checkpoint()
    script = f"""
import os
from rating_ledger import Ledger, Work
Ledger.open("ratings.db").forget({ID!r}, work=Work(lambda stage, *_: stage == {step!r} and os.kill(os.getpid(), 9)))
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -9
    with Ledger.open("ratings.db") as reopened:
        assert (ID not in ratings(reopened), not leaks(on_disk())) == (is_forgotten, is_forgotten)
        assert reopened.verify(kept).ok and reopened.position == kept.position + is_forgotten


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"winner":"ada"', '"winner":"ben"'),
        ("2024-01-05", "2024-01-06"),
        ('"delta":5', '"delta":9'),
        ('Voided","match_id":"m3', 'Voided","match_id":"m4'),
    ],
)
def test_an_earlier_checkpoint_still_shows_tampering(local, old, new):
    kept = fill(local).checkpoint()
    local.forget(ID)
    local.export(out := BytesIO())
    last, rows = Head().hash, sql("ratings.db", "SELECT position, topic, recorded_us, actor, payload FROM events")
    assert any(old in payload for *_, payload in rows)
    for *fields, payload in rows:
        last = link(last, *fields, (changed := payload.replace(old, new)).encode())
        update = f"UPDATE events SET payload = '{changed}', hash = x'{last.hex()}' WHERE position = {fields[0]}"
        sql("ratings.db", "DROP TRIGGER IF EXISTS events_no_update", update)
    local.rebuild()
    assert local.verify().ok and "not the one that the checkpoint saw" in local.verify(kept).problem
    with Ledger.restore(write("honest.jsonl", out.getvalue()), "honest.db") as honest:
        assert honest.verify(kept).ok
        assert "has no `results` hash" in honest.verify(replace(kept, results=None)).problem


def test_a_log_that_was_altered_is_not_given_a_new_chain(local):
    fill(local)
    sql("ratings.db", "DROP TRIGGER events_no_update", "UPDATE events SET actor = 'x' WHERE position = 9")
    with pytest.raises(StoreError, match=r"Position 9 does not match.*Nothing was forgotten"):
        local.forget(ID)
    assert ID in ratings(local)


def test_old_files_do_not_bring_the_id_back_but_the_player_may_return(local, cli):
    table = write("games.csv", f"date,winner,loser\n2024-02-01,{ID},ada\n2024-02-02,ada,ben\n")
    balances = write("players.csv", f"player,name,rating,games\n{ID},{NAME},1500,9\ndee,Dee,1000,1\n")
    fill(local).import_files(table)
    local.forget(ID)
    assert local.import_files(table).duplicates == 2
    with pytest.raises(RowsRefused, match="has been forgotten"):
        local.import_files(write_events("more.jsonl", [as_json(win(ID, "cy", 7))]))
    with pytest.raises(RowsRefused, match="has been forgotten"):
        local.import_files(write("ban.jsonl", json.dumps({"type": "PlayerBanned", "player": ALT, "reason": "old"})))
    with pytest.raises(BadInput, match="has been forgotten"):
        local.append(win(ID, "cy", 7))
    assert local.import_ratings(balances, at=day(-1), skip_invalid=True).appended == 1
    assert not leaks(on_disk())
    cli("record", ID, "ada", "--winner", ID)
    assert local.standing(ID).games == 1


@pytest.mark.parametrize(
    ("name", "reason", "left"),
    [
        ("김철수", "김철수가 신고함", "?가 신고함"),
        ("李小龍", "李小龍さんが通報", "?さんが通報"),
        ("Bobby", "Bobbys Freund, not Bobbyfan or Bobby2", "? Freund, not Bobbyfan or Bobby2"),
        ("Al", "Al also saw 0B7C1A529D0E4F6BA1C35E8D2F7A9B10", "? also saw ?"),
    ],
)
def test_a_name_goes_from_text_in_any_script_and_a_sync_does_not_bring_it_back(local, name, reason, left):
    player = "0b7c1a52-9d0e-4f6b-a1c3-5e8d2f7a9b10"
    local.append_many([win(player, "ada"), win("ada", "ben", 2, "m")])
    local.set_names({player: name})
    local.void("m", reason=reason, actor=name)
    local.forget(player)
    record = local.match_history("m")[1]
    assert record.event.reason == left and record.actor.startswith("forgotten-")
    local.set_names({player: name, "ada": "Ada"})
    assert local.names([player, "ada"]) == {"ada": "Ada"}
    with pytest.raises(BadInput, match="has been forgotten"):
        local.append(veteran(player, 1500, at=local.events()[-1].recorded_at + timedelta(seconds=1)))
