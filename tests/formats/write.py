"""Writes a folder of fixtures with whichever rating-ledger is imported. Run it once for each released format:

PYTHONPATH=RELEASE/src python -m tests.formats.write tests/formats/N
"""

import json
import re
import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict
from itertools import islice
from pathlib import Path

from rating_ledger import BadInput, Ledger, RatingsOptions, Rules
from tests.postgres import binaries, fresh_schema, running_postgres

RESULTS = """date,winner,loser,kit
2024-03-01,Zoë,李雷,axe
2024-03-01,Zoë,李雷,axe
2024-03-02 18:30,ada,Zoë,axe
2024-03-03,李雷,ada,bow
"""
RULINGS = [
    {"type": "MatchVoided", "match_id": "m7", "reason": "from a file, with no id"},
    {"type": "MatchReinstated", "match_id": "m7", "reason": "likewise"},
]
PLAYERS = ["ada", "Ben", "cy", "Zoë", "李雷"]


def matches():
    for n in range(60):
        a, b = PLAYERS[n % 5], PLAYERS[(n + 1 + n // 5 % 4) % 5]
        facts = {"match_id": f"m{n}", "at": f"2024-01-{n // 2 + 1:02}T12:00:00.25Z", "player_a": a, "player_b": b}
        facts |= {"kit": "axe" if n % 4 else "bow", "duration": 90.5, "meta": {"server": "eu-1"}}
        endings = {3: {"ending": "draw"}, 5: {"ending": "aborted"}, 6: {"ending": "disconnect", "winner": b}}
        endings[9] = {"ending": "timeout", "duration": 300, "damage_a": 3, "damage_b": 9}
        yield {"type": "MatchFinished"} | facts | endings.get(n % 13, {"winner": min(a, b)})


def fill(ledger, folder):
    """Every type of event, and every kind of id that the ledger derives. It gives what must still hold later."""
    for name, lines in (("matches.jsonl", matches()), ("rulings.jsonl", RULINGS)):
        (folder / name).write_text("".join(json.dumps(line) + "\n" for line in lines))
    (folder / "results.csv").write_text(RESULTS, encoding="utf-8")
    (folder / "balances.csv").write_text("player,kit,rating\nada,axe,1450\nBen,bow,1199\n")
    ledger.import_ratings(folder / "balances.csv", at="2023-12-01T00:00:00Z", how=RatingsOptions(games=40))
    ledger.import_files(*(folder / name for name in ("matches.jsonl", "rulings.jsonl", "results.csv")))
    ledger.correct("m1", {"winner": "cy"}, reason="misreported")
    ledger.void("m2", reason="lag", event_id="ticket-1")
    ledger.ban("cy", reason="aura", void_since="2024-01-10T00:00:00Z", event_id="ticket-2")
    ledger.unban("cy", reason="appeal", reinstate=True)
    ledger.ban("Ben", reason="abuse")
    ledger.retract(ledger.adjust("ada", 9, kit="axe", reason="x", at="2024-01-05T00:00:00Z").position, reason="mistake")
    ledger.adjust("Zoë", -4, kit="axe", reason="penalty", at="2024-01-06T00:00:00Z", adjustment_id="ticket-3")
    ledger.end_season("winter", "2024-01-20T00:00:00Z")
    ledger.apply_rules(Rules.preset("tiered").changed(k=24, placement_games=2), at="2024-01-25T00:00:00Z")
    ledger.tick("2024-04-01T00:00:00Z")
    ledger.set_names({"ada": "Ada", "李雷": "Lǐ Léi"})
    secrets = {name: ledger.create_token("ingest", name)[1] for name in ("eu-1", "old")}
    ledger.revoke_token("old")
    ratings = [[each.player, each.kit, each.rating] for each in ledger.standings()]
    return {
        "checkpoint": asdict(ledger.checkpoint()),
        "digest": ledger.digest(),
        "ratings": ratings,
        "secrets": secrets,
    }


def fill_rules(folder):
    """Rules as that release wrote them, one of them out of range, and a file whose ids depend on how it did."""
    folder.mkdir()
    (folder / "tiered.toml").write_text(Rules.preset("tiered").to_toml())
    change = {"type": "RulesChanged", "rules": {"extends": "tiered"}, "retroactive": True}
    lines = [change, *islice(matches(), 1), *(ruling | {"match_id": "m0"} for ruling in RULINGS)]
    (folder / "events.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    with Ledger.open(folder / "ledger.sqlite", actor="mod") as ledger:
        with suppress(BadInput):
            ledger.apply_rules(Rules.preset("tiered").changed(season_keep=2), retroactive=True)
        ledger.import_files(folder / "events.jsonl")
    (folder / "ledger.sqlite.lock").unlink()


def dump(server, url):
    """As statements that name no schema, so that they load into any."""
    schema = url.rpartition("%3D")[2]
    command = [binaries() / "pg_dump", "--rows-per-insert=1000", "-O", "-x", "-n", schema, server.url]
    text = subprocess.check_output(command).decode().replace(f"{schema}.", "")
    return re.sub(r"(?m)^(--|\\|SET |SELECT pg_catalog|CREATE SCHEMA|$).*\n", "", text)


def main(folder):
    folder.mkdir()
    fill_rules(folder / "rules")
    with Ledger.open(folder / "ledger.sqlite", actor="mod") as ledger, (folder / "export.jsonl").open("wb") as out:
        expected = {"sqlite": fill(ledger, folder)}
        ledger.export(out)
    (folder / "ledger.sqlite.lock").unlink()
    with running_postgres() as server, fresh_schema(server.url) as url, Ledger.open(url, actor="mod") as ledger:
        expected["postgres"] = fill(ledger, folder)
        (folder / "postgres.sql").write_text(dump(server, url), encoding="utf-8")
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
