"""Every method, command, route and page, in milliseconds; histories of other shapes; and a new installation.

python -m benchmarks.wide [S] [M] [L] [T] [F] [postgres] [shapes] [first-run]
"""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import interfaces
from benchmarks.histories import FOLDER, SHAPES, SIZES, TEAM_MATCHES, fresh, jsonl, match_id
from benchmarks.interfaces import PAST, RULES, Subjects, new_match, show
from benchmarks.timing import PACKAGE, client_of, post_matches, run, serving
from rating_ledger import Ledger
from rating_ledger.adapters.engines import warm_up
from tests.postgres import fresh_schema, running_postgres


def ingestion(client, port, secret, players):
    post = partial(post_matches, port, secret, 10_000, players)
    alone, deadline = post()[0], time.monotonic() + 30
    with ThreadPoolExecutor(1) as pool:
        posting = pool.submit(post)
        while not posting.done() and time.monotonic() < deadline:
            client.get("/?at=2025-07-01").raise_for_status()
    print(f"  matches a second: {alone:,.0f} alone, {posting.result()[0]:,.0f} while a visitor asks for old dates")


def everything(size, target=None, rules="tiered"):
    print(f"{size}{' on PostgreSQL' if target else ''} under {rules}")
    target, (matches, players) = target or fresh("scratch"), SIZES.get(size, (TEAM_MATCHES, SIZES["M"][1]))
    (FOLDER / "wide.toml").write_text(f'extends = "{rules}"\nmax_duration = 300\n')  # So that a match can be flagged.
    run("init", "--rules", FOLDER / "wide.toml", "--db", target)
    show("commands", {"import": partial(run, "import", jsonl(size), "--db", target)})
    with Ledger.open(target) as ledger:
        best = [entry.player for entry in ledger.leaderboard("sword", limit=2).entries]
        interfaces.methods(ledger, *(subjects := Subjects(match_id(matches // 2), *best)))
        secret = ledger.create_token("admin")[1]
    interfaces.commands(target, *subjects)
    with serving(target) as port, client_of(port) as client:
        interfaces.routes(client, secret, *subjects)
        interfaces.web_pages(client, secret, *subjects)
        ingestion(client, port, secret, players)
    interfaces.whole_ledger(target)


def postgres():
    with running_postgres() as server, fresh_schema(server.url) as url:
        everything("M", url)


def shape(name):
    print(name)
    history, path = jsonl(name), fresh("scratch")
    show(
        "commands",
        {"import": partial(run, "import", history, "--db", path), "rebuild": partial(run, "rebuild", "--db", path)},
    )
    with Ledger.open(path) as ledger:
        busiest = max(ledger.standings(), key=lambda standing: standing.games).player
        match = next(r.event.match_id for r in ledger.events(500_000) if r.event.type == "MatchFinished")
        jobs = {
            "replay": partial(ledger.replay, RULES),
            "append": lambda: ledger.append(new_match(busiest, "newcomer")),
            "leaderboard": ledger.leaderboard,
            "explain": partial(ledger.explain, match),
            "void preview": partial(ledger.void, match, reason="benchmark", dry_run=True),
            "statements of the busiest": partial(ledger.statements, busiest),
        }
        show("methods", jobs, warm=True)
    with serving(path) as port, client_of(port) as client:
        show("pages", {"of the busiest": lambda: client.get(f"/player?id={busiest}").raise_for_status()}, warm=True)


def first_run():
    """A copy of the package stands for a new installation: it has Python's bytecode, and none of numba's."""
    for size in "SM":
        if not (FOLDER / f"{size}.db").exists():
            run("import", jsonl(size), "--db", fresh(size))
    for name, locked in (("writable", []), ("read-only", ["lib"]), ("read-only, with no home", ["lib", "home"])):
        with TemporaryDirectory() as folder:
            lib, home = Path(folder, "lib"), Path(folder, "home")
            shutil.copytree(PACKAGE, lib / PACKAGE.name, ignore=shutil.ignore_patterns("*.nb?"))
            home.mkdir()
            for each in locked:
                subprocess.run(["chmod", "-R", "a-w", Path(folder, each)], check=True)
            humble = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)  # Or root could write anyway.
            command = [*humble, sys.executable, "-m", PACKAGE.name, "leaderboard", "--at", PAST, "--db"]
            settings = {
                "env": {"PATH": os.environ["PATH"], "PYTHONPATH": lib, "HOME": home},
                "stdout": subprocess.DEVNULL,
            }
            runs = {"S": "S", "M, first run": "M", "M, second run": "M"}
            once = partial(subprocess.run, check=True, **settings)
            show(f"a past board, {name}", {k: partial(once, [*command, FOLDER / f"{v}.db"]) for k, v in runs.items()})
            subprocess.run(["chmod", "-R", "u+w", folder], check=True)


PARTS = {size: partial(everything, size) for size in SIZES}
PARTS |= {"T": partial(everything, "T", rules="openskill"), "F": partial(everything, "F", rules="glicko2")}
PARTS |= {"postgres": postgres, "shapes": lambda: list(map(shape, SHAPES)), "first-run": first_run}

if __name__ == "__main__":
    warm_up([RULES])
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
