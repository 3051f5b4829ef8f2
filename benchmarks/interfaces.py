"""A call of every public method, command, route and page. Each kind checks that it has left none out."""

import shlex
from datetime import timedelta
from functools import partial
from itertools import count
from typing import NamedTuple

from typer.main import get_command

from benchmarks.histories import END, FOLDER, fresh, player_id
from benchmarks.timing import run, seconds
from rating_ledger import Ledger, MatchFinished, Rules, Waiting
from rating_ledger.adapters.cli.main import app_for
from rating_ledger.adapters.http.app import PAGE_ROUTERS
from rating_ledger.adapters.store.tokens import hash_of
from rating_ledger.adapters.web.rendering import COOKIE

RULES = Rules.preset("tiered").changed(k=28)
GRID = {"k": [16, 24, 32, 40]}
PAST = "2025-07-01T00:00:00Z"
SIXTEEN = list(map(player_id, range(16)))
_serial = count(1)


class Subjects(NamedTuple):
    """A match from the middle of the year, and the two best players of a kit."""

    match: str
    player: str
    other: str


def show(interface, timings, warm=False):
    """What can be repeated is `warm`: the median of three runs, after one that is not counted."""
    print(f"  {interface}: ", end="")
    times = (f"{name} {seconds(call, 3 if warm else 1, warm) * 1e3:,.1f}" for name, call in timings.items())
    print(", ".join(times), flush=True)


def soon():
    return END + timedelta(seconds=next(_serial))


def new_match(a, b, late=timedelta()):
    return MatchFinished(
        match_id=f"new-{next(_serial)}", at=soon() - late, kit="sword", player_a=a, player_b=b, winner=a
    )


def queue(size):
    return [Waiting(player=player_id(n), kit="sword", since=END) for n in range(size)]


def _file(name, text):
    (FOLDER / name).write_text(text)
    return FOLDER / name


def _results():
    rows = (f"{soon().isoformat()},sword,{player_id(n)},{player_id(n + 1)}\n" for n in range(100))
    return _file("results.csv", "at,kit,winner,loser\n" + "".join(rows))


def _balances():
    rows = (f"new{next(_serial)},1100,50,100\n" for _ in range(100))
    return _file("balances.csv", "player,rating,games,deviation\n" + "".join(rows))


def methods(ledger, match, player, other):
    why, waiting = {"reason": "benchmark"}, queue(500)
    secret, winner = ledger.create_token("ingest", "methods")[1], ledger.explain(match).players[0]
    repeatable = {
        "append": lambda: ledger.append(new_match(player, other)),
        "append_many of 100": lambda: ledger.append_many(new_match(player, other) for _ in range(100)),
        "append_each": lambda: ledger.append_each([(new_match(player, other), "server")]),
        "append_signed": lambda: ledger.append_signed([(new_match(player, other), hash_of(secret))]),
        "append a month late": lambda: ledger.append(new_match(player, other, timedelta(days=30))),
        "import_files of 100": lambda: ledger.import_files(_results()),
        "import_ratings of 100": lambda: ledger.import_ratings(_balances(), at=soon()),
        "leaderboard": lambda: ledger.leaderboard(around=player),
        "leaderboard of a past date": lambda: ledger.leaderboard(at=PAST),
        "standings page": lambda: ledger.standings(limit=1000),
        "standing": lambda: ledger.standing(player, "sword"),
        "player": lambda: ledger.player(player),
        "events": lambda: ledger.events(ledger.position // 2),
        "match_history": lambda: ledger.match_history(match),
        "set_names": lambda: ledger.set_names({player: "The best"}),
        "names": lambda: ledger.names([player]),
        "find_players": lambda: ledger.find_players("nobody"),
        "visibility": lambda: ledger.visibility([player, other]),
        "start_session": lambda: ledger.start_session("methods"),
        "signed_in": lambda: ledger.signed_in(secret),
        "end_session": lambda: ledger.end_session(secret),
        "leaderboard of a past date, for the public": lambda: ledger.leaderboard(at=PAST, public=True),
        "replay": lambda: ledger.replay(RULES),
        "explain": lambda: ledger.explain(match),
        "statements": lambda: ledger.statements(player),
        "statement since": lambda: ledger.statement(player, "sword", since=ledger.position - 500),
        "void preview": lambda: ledger.void(match, dry_run=True, **why),
        "season": lambda: ledger.season("season-4", limit=25),
        "flags": lambda: ledger.flags(limit=100),
        "suspects": ledger.suspects,
        "whatif": lambda: ledger.whatif(RULES),
        "sweep of 4": lambda: ledger.sweep(GRID),
        "matchmake 500": lambda: ledger.matchmake(waiting, at=END),
        "predict 5 against 5": lambda: ledger.predict([SIXTEEN[:5], SIXTEEN[5:10]], "sword"),
        "balance 16": lambda: ledger.balance(SIXTEEN, "sword"),
        "changes page": ledger.changes,
        "players of 16": lambda: ledger.players(*SIXTEEN),
        "player_id": lambda: ledger.player_id("The best"),
        "ids_of 16": lambda: ledger.ids_of(SIXTEEN),
        "recent_matches": lambda: ledger.recent_matches(player),
        "history": lambda: ledger.history(player, "sword", public=True),
        "what_changed": lambda: ledger.what_changed(match),
        "matches_like": lambda: ledger.matches_like(match[:-1]),
        "retraction_of": lambda: ledger.retraction_of(2),
        "bans": lambda: ledger.bans(player),
        "find_events that finds none": lambda: ledger.find_events(text="nobody"),
        "open": lambda: ledger.opener()().close(),
    }
    plain = "kits seasons rules rules_history head schedule end_due_seasons tokens live_tokens check_writable"
    repeatable |= {name: getattr(ledger, name) for name in plain.split()}
    once = {
        "void": lambda: ledger.void(match, **why),
        "void retried": lambda: ledger.void(match, **why),
        "reinstate": lambda: ledger.reinstate(match, **why),
        "correct": lambda: ledger.correct(match, {"duration": 301}, **why),
        "ban with voids": lambda: ledger.ban(other, void_since=PAST, **why),
        "unban": lambda: ledger.unban(other, reinstate=True, **why),
        "adjust": lambda: ledger.adjust(player, 1, kit="sword", at=soon(), **why),
        "retract": lambda: ledger.retract(ledger.position, **why),
        "merge": lambda: ledger.merge(player_id(20), player_id(21), **why),
        "ruling": lambda: ledger.ruling(ledger.position),
        "correct to overtime": lambda: ledger.correct(
            match, {"duration": 900, "ending": "disconnect", "winner": winner}, **why
        ),
        "dismiss": lambda: ledger.dismiss(match, **why),
        "schedule_season": lambda: ledger.schedule_season("next", "2100-01-01T00:00:00Z"),
        "tick": lambda: ledger.tick(END),
        "create_token": lambda: ledger.create_token("read", "brief"),
        "revoke_token": lambda: ledger.revoke_token("brief"),
        "digest": ledger.digest,
    }
    show("methods", repeatable, warm=True)
    show("methods", once)
    as_commands = "backup export verify checkpoint forget rebuild restore end_season apply_rules"
    timed = {name.split()[0] for name in [*repeatable, *once, *as_commands.split(), "close", "opener"]}
    assert not (odd := timed ^ {n for n in dir(Ledger) if n[0] != "_" and callable(getattr(Ledger, n))}), odd


def commands(target, match, player, other):
    """`serve` is timed by its routes, and `consume` among the targets."""
    waiting = _file("queue.csv", "player,kit,since\n" + "".join(f"{w.player},sword,{END}\n" for w in queue(500)))
    with Ledger.open(target) as ledger:
        adjustment = ledger.position + 1
    lines = f"""adjust {player} 1 --kit sword --reason x --at {soon().isoformat()}; retract {adjustment} --reason x
        calc 1500 1650 win; init; leaderboard; player {player}; log; rules show; rules history; season list; changes
        record {player} {other} --winner {player} --kit sword --at {soon().isoformat()}; name {player} Best
        import {_results()}; import-ratings {_balances()} --at {soon().isoformat()}; tick --at 2026-01-02
        explain {match}; statement {player}; season show season-4; flags --limit 100; suspects; whatif --set k=28
        void {match} --reason x; reinstate {match} --reason x; correct {match} --duration 302 --reason x
        ban {other} --void-since {PAST} --reason x; unban {other} --reinstate --reason x; matchmake {waiting}
        predict {player} {other} --kit sword; balance {" ".join(SIXTEEN)} --kit sword
        merge {player_id(22)} --into {player_id(23)} --reason x; ruling {adjustment}; dismiss {match} --reason x
        season schedule next --at 2101-01-01
        token create --scope read --name command; token list; token revoke command"""
    jobs = _commands(lines, target)
    show("commands", jobs | {"demo": partial(run, "demo", "--db", fresh("demo"))})
    groups = get_command(app_for()).commands.items()
    every = {f"{name} {part}".strip() for name, group in groups for part in getattr(group, "commands", [""])}
    assert {*jobs, *_commands(_WHOLE_LEDGER, target), "demo", "backup", "restore", "serve", "consume"} == every


_WHOLE_LEDGER = f"""standings --json; verify; checkpoint; export {FOLDER}/export.jsonl; rebuild
    season end last; rules apply classic --retroactive; forget {player_id(24)}"""


def whole_ledger(target):
    """The commands that go through every standing or event."""
    restore = partial(run, "restore", FOLDER / "export.jsonl", "--db", fresh("restored"))
    show("commands", _commands(_WHOLE_LEDGER, target) | {"restore": restore})
    if "://" not in str(target):
        show("commands", _commands(f"backup {fresh('restored')}", target))
    (FOLDER / "export.jsonl").unlink()
    fresh("restored")


def _commands(lines, target):
    every = [shlex.split(line) for line in lines.replace("\n", ";").split(";")]
    names = [" ".join(words[: 1 + (words[0] in ("rules", "season", "token"))]) for words in every]
    return {name: partial(run, *words, "--db", target) for name, words in zip(names, every, strict=True)}


def last_ruling(client):
    """The commands come just before, and their last event is one."""
    return client.get("/healthz").json()["position"]


def routes(client, secret, match, player, other):
    def call(method, path, body=None):
        """A function as `body` makes a new one each time."""
        return lambda: client.request(method, path, json=body() if callable(body) else body).raise_for_status()

    def event():
        return new_match(player, other).model_dump(mode="json")

    client.headers["Authorization"] = f"Bearer {secret}"
    reads = f"""leaderboard standings kits players?q=nobody players/{player} matches/{match} statements/{player} seasons
        seasons/season-4 flags suspects rules rules/history
        calculator?rating=1&opponent=2&result=win checkpoint?results=false events changes schedule
        profiles?player={player}&player={other} recent/{player} rulings/{last_ruling(client)}"""
    repeatable = {f"GET {path.split('?')[0]}": call("GET", f"/v1/{path}") for path in reads.split()}
    repeatable |= {f"GET {path}": call("GET", path) for path in ("/healthz", "/metrics")}
    bodies = {
        "events": event,
        "events/batch": lambda: [event() for _ in range(100)],
        "whatif": {"candidates": {"new": RULES.as_table()}},
        "sweep": {"grid": GRID},
        "predict": {"sides": [SIXTEEN[:5], SIXTEEN[5:10]], "kit": "sword"},
        "balance": {"players": SIXTEEN, "kit": "sword"},
        "pairings": {"queue": [waiting.model_dump(mode="json") for waiting in queue(500)]},
    }
    repeatable |= {f"POST {path}": call("POST", f"/v1/{path}", body) for path, body in bodies.items()}
    repeatable["PUT names"] = call("PUT", "/v1/names", {"names": {player: "Still the best"}})
    show("routes", repeatable, warm=True)

    why = {"reason": "benchmark"}
    rulings = {
        "void": why | {"match_ids": [match]},
        "reinstate": why | {"match_ids": [match]},
        "correct": why | {"match_id": match, "facts": {"duration": 303}},
        "ban": why | {"player": other, "void_since": PAST},
        "unban": why | {"player": other, "reinstate": True},
        "adjust": why | {"adjustment_id": "route", "player": player, "kit": "sword", "delta": 1},
        "merge": why | {"player": player_id(25), "into": player_id(26)},
        "retract": lambda: why | {"position": client.get("/healthz").json()["position"]},
        "dismiss": why | {"match_ids": [match]},
        "schedule": {"season": "next", "at": "2102-01-01T00:00:00Z"},
    }
    show("routes", {f"POST {path}": call("POST", f"/v1/{path}", body) for path, body in rulings.items()})
    as_commands = ["verify", "seasons", "rules"]
    documented = [method for path in client.get("/openapi.json").json()["paths"].values() for method in path]
    assert len(documented) == len(repeatable) + len(rulings) + len(as_commands)
    del client.headers["Authorization"]


def web_pages(client, secret, match, player, other):
    def get(paths):
        return {path: lambda path=path: client.get(path).raise_for_status() for path in paths.split()}

    def post(path, **form):
        answer = client.post(path, data=form | {"key": hash_of(f"form {client.cookies.get(COOKIE)}")})
        assert answer.status_code < 400, answer.text

    public = get(f"""/ /?kit=sword&page=2 /?q=0007 /?at=2025-07-01 /?season=season-4 /player?id={player}
        /match?id={match} /rules /calculator /sign-in /docs /line-up?kit=sword&sides={player}%0A{other}""")
    staff = {"sign in": partial(post, "/sign-in", token=secret)}
    staff |= get(f"""/desk?q=0007 /desk/flags /desk/suspects /desk/log
        /desk/void /desk/seasons /desk/rules /match?id={match}&staff
        /desk/ruling?position={last_ruling(client)}""")
    staff["preview"] = partial(post, "/desk/ruling", action="void", id=match, reason="benchmark")
    staff["sign out"] = lambda: (staff["sign in"](), post("/sign-out"))
    show("pages", public | staff, warm=True)
    timed = {path.split("?")[0] for path in public | staff if path[0] == "/"} | {"/sign-out"}
    assert timed == {route.path for router in PAGE_ROUTERS for route in router.routes}
