import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from threading import Event, Semaphore
from urllib.parse import quote

import pytest
from fastapi.testclient import TestClient
from freezegun import freeze_time

from rating_ledger import Ledger, NotFound
from rating_ledger.adapters.http.app import create_app
from rating_ledger.adapters.web.site import Site
from tests.support import day, ratings, sql, veteran, wait_until, win

MATCH = {"match_id": "m", "at": "2024-01-02T00:00:00Z", "player_a": "ada", "player_b": "ben", "winner": "ada"}
VOID = {"type": "MatchVoided", "match_id": "m", "reason": "macro"}
OPEN = "leaderboard kits players?q=a players/ada matches/m seasons seasons/s rules schedule recent/ada "
OPEN += "profiles?player=ada calculator?rating=1&opponent=2&result=win"
NEEDS = {
    "read": "GET events, GET changes, GET standings, GET statements/ada, GET flags, GET suspects, "
    "GET rulings/3, GET rules/history, GET checkpoint, "
    "POST whatif, POST sweep, POST verify",
    "ingest": "POST events, POST events/batch, PUT names, POST pairings, POST predict, POST balance",
    "admin": ", ".join(
        f"POST {name}"
        for name in [
            "void",
            "reinstate",
            "correct",
            "adjust",
            "retract",
            "ban",
            "unban",
            "merge",
            "dismiss",
            "seasons",
            "schedule",
            "rules",
        ]
    ),
}


@pytest.fixture
def http(ledger):
    """`http(method, path, scope, **options)`, where each scope's token has its name."""
    tokens = {scope: ledger.create_token(scope, scope)[1] for scope in NEEDS} | {"wrong": "rl_wrong"}
    with TestClient(create_app(ledger, ticks=False)) as client:

        def send(method, path, scope=None, **options):
            headers = {"Authorization": f"Bearer {tokens[scope]}"} if scope else {}
            return client.request(method, path if path[0] == "/" else f"/v1/{path}", headers=headers, **options)

        send.tokens, send.client = tokens, client
        yield send


def test_event_is_created_then_a_duplicate_then_a_conflict(http, ledger):
    bodies = [MATCH, MATCH, MATCH | {"winner": "ben"}, MATCH | {"winner": "cy"}, VOID | {"match_id": "x"}]
    answers = [http("POST", "events", "admin", json=body) for body in bodies]
    assert [answer.status_code for answer in answers] == [201, 200, 409, 422, 422]
    assert answers[0].json()["players"] == answers[1].json()["players"] != []
    assert answers[2].headers["content-type"] == "application/problem+json" and "winner" in answers[2].json()["detail"]
    assert (ledger.events(after=1)[0].actor, ledger.position) == ("admin", 2)


def test_batch_answers_for_each_and_keeps_the_good(http, ledger):
    batch = [MATCH, 7, MATCH, VOID, MATCH | {"winner": "ben"}, MATCH | {"match_id": "n"}]
    answers = http("POST", "events/batch", "ingest", json=batch).json()
    assert [answer["status"] for answer in answers] == [201, 422, 200, 403, 409, 201]
    assert (answers[-1]["receipt"]["position"], ledger.position) == (3, 3)


def test_half_an_emoji_fails_only_its_own_event(http):
    batch = json.dumps([MATCH | {"meta": {"nick": "Zoe\ud83d"}}, MATCH | {"player_b": "\ud83d"}, MATCH])
    assert [a["status"] for a in http("POST", "events/batch", "ingest", content=batch).json()] == [422, 422, 201]


def test_long_poll_ends_in_401_if_its_token_was_revoked(http, ledger, monkeypatch):
    def meanwhile(after, limit):
        ledger.revoke_token("read")
        return real(0, limit)

    real = ledger.events
    monkeypatch.setattr(ledger, "events", meanwhile)
    assert http("GET", "events?after=1&wait=5", "read").status_code == 401
    assert http("GET", "events?after=2", "admin").status_code == 409


def test_concurrent_requests_share_commits_and_fail_alone(http, ledger):
    def send(n):
        body = MATCH | {"match_id": f"m{n}"} | ({"at": "2099-01-01T00:00:00Z"} if n % 5 == 0 else {})
        return http("POST", "events", "ingest", json=body).status_code

    with ThreadPoolExecutor(20) as pool:
        with ledger._database.writing():
            statuses = pool.map(send, range(20))
            wait_until(lambda: "queued_events 20" in http("GET", "/metrics").text)
        assert list(statuses) == [422, 201, 201, 201, 201] * 4
    assert len({record.recorded_at for record in ledger.events(after=1)}) <= 2
    assert 'events_total{outcome="appended"} 16' in http("GET", "/metrics").text


def test_every_route_is_open_or_needs_its_scope(http, ledger):
    ledger.append(win("ada", "ben", 1, "m"))
    ledger.end_season("s", day(2))
    assert {http("GET", path).status_code for path in OPEN.split()} == {200}
    routes = [(*route.split(), scope) for scope, listed in NEEDS.items() for route in listed.split(", ")]
    for method, path, needed in routes:
        statuses = {scope: http(method, path, scope).status_code for scope in (None, "wrong", *NEEDS)}
        refusals = {scope: status for scope, status in statuses.items() if status in (401, 403)}
        assert refusals == {None: 401, "wrong": 401} | {s: 403 for s in NEEDS if s not in (needed, "admin")}, path
    documented = [path for path, methods in http("GET", "/openapi.json").json()["paths"].items() for _ in methods]
    assert len([path for path in documented if path.startswith("/v1")]) == len(routes) + len(OPEN.split())


def test_tokens_are_stored_hashed_and_revoked_at_once(http, ledger, target):
    assert http.tokens["ingest"] not in str(sql(target, "SELECT * FROM tokens"))
    assert http("POST", "events", "ingest", json=MATCH).status_code == 201
    ledger.revoke_token("ingest")
    assert http("POST", "events", "ingest", json=MATCH | {"match_id": "n"}).status_code == 401
    assert http("POST", "events", "ingest", json={}).status_code == 401
    assert http("POST", "events/batch", "ingest", json=[]).status_code == 401
    assert ledger.position == 2


@pytest.mark.parametrize("scope", [None, "ingest"])
def test_public_sees_no_reason_actor_meta_or_unplaced_rating(http, ledger, scope):
    ledger.append_many([veteran("ada", 1100), veteran("ben", 1137, games=3), veteran("cy", 1100)])
    with freeze_time("2100-01-01"):  # Or the microseconds of a recording time could spell a hidden number.
        ledger.append_many([win("ada", "ben", 1, "m", meta={"ip": "secret"}), win("ada", "cy", 1, "open")])
        ledger.correct("m", {"duration": 50}, reason="secret", actor="secret")
    paths = ["matches/m", "players/ben", "players/ben?known_at=3", "/match?id=m", "/player?id=ben", "/player?id=ada"]
    public = " ".join(http("GET", path, scope).text for path in paths)
    assert not any(word in public for word in ("secret", "1137", "1115", "0.447", "0.553"))  # Ben loses 40 * 0.553.
    assert all(word in http("GET", "matches/m", "read").text for word in ("secret", "1137", "1115"))
    assert http("GET", "matches/open", scope).json()["now"]["players"][1]["before"] == 1100


@pytest.mark.parametrize(
    ("path", "content", "status"),
    [
        ("events", json.dumps(MATCH | {"meta": {"x": "y" * 600_000}}), 413),
        ("events", json.dumps(MATCH | {"meta": {"x": "y" * 5000}}), 422),
        ("events", b"\xff{", 422),
        ("events/batch", json.dumps([MATCH] * 1001), 413),
        ("events/batch", "[" * 100_000, 422),
        ("void", " " * 9_000_000, 413),
        ("events/batch", lambda: (b" " * 1_000_000 for _ in range(9)), 413),
    ],
    ids=["event", "meta", "bytes", "batch", "nesting", "body", "streamed"],
)
def test_input_past_a_limit_is_refused(http, ledger, path, content, status):
    answer = http("POST", path, "admin", content=content() if callable(content) else content)
    assert (answer.status_code, answer.json()["status"], ledger.position) == (status, status, 1)


def test_full_queues_and_large_pages_are_refused(http, monkeypatch):
    monkeypatch.setattr("rating_ledger.adapters.service.committer.MAX_QUEUED_WRITES", 1)
    monkeypatch.setattr("rating_ledger.adapters.service.limits.MAX_QUEUED_JOBS", 0)
    for answer in (http("POST", "events/batch", "ingest", json=[MATCH] * 2), http("GET", "/?at=2024-01-01")):
        assert (answer.status_code, answer.headers["retry-after"]) == (503, "1")
    assert http("GET", "leaderboard?limit=1001").status_code == 422


def test_feed_pages_and_waits_for_the_next_event(http, ledger):
    ledger.append(win("ada", "ben", 1, "m"))
    page = http("GET", "events?limit=1", "read").json()
    assert (page["next"], page["events"][0]["rules"]["floor"]) == (1, 100)
    assert http("GET", "events?after=2", "read").json() == {"events": [], "next": 2}
    with ThreadPoolExecutor() as pool:
        polling = pool.submit(http, "GET", "events?after=2&wait=30", "read")
        ledger.void("m", reason="macro")
        (event,) = polling.result().json()["events"]
    assert event == VOID | {"position": 3, "actor": "mod", "recorded_at": event["recorded_at"]}


def test_rulings_preview_commit_and_go_stale(http, ledger):
    ledger.append_many([veteran("ada", 1100), veteran("ben", 1100), win("ada", "ben", 1, "m")])
    body = {"match_ids": ["m"], "reason": "macro"}
    preview = http("POST", "void", "admin", json=body | {"dry_run": True}).json()
    assert ([(c["before"], c["after"]) for c in preview["changes"]], ledger.position) == (
        [(1108, 1100), (1092, 1100)],
        4,
    )
    rulings = {
        "void": body | {"previewed_at": 4},
        "reinstate": body,
        "correct": {"match_id": "m", "facts": {"winner": "ben"}, "reason": "x"},
        "adjust": {"adjustment_id": "a", "player": "ada", "delta": 5, "reason": "x", "at": "2024-01-03T00:00:00Z"},
        "retract": {"position": 8, "reason": "x"},
        "ban": {"player": "ada", "reason": "x"},
        "unban": {"player": "ada", "reason": "x"},
        "rules": {"rules": {"extends": "tiered", "k": 40}, "retroactive": True},
        "seasons": {"season": "s", "at": "2024-01-04T00:00:00Z"},
    }
    assert [http("POST", path, "admin", json=sent).json()["appended"] for path, sent in rulings.items()] == [1] * 9
    assert ratings(ledger) == {"ada": 1040, "ben": 1060}
    assert http("POST", "void", "admin", json=body | {"previewed_at": 4}).status_code == 409
    whatif = http("POST", "whatif", "read", json={"candidates": {"old": {"extends": "tiered"}}, "changes": True}).json()
    assert [change["after"] for change in whatif["changes"]["old"]] == [1046, 1054]


@pytest.mark.parametrize("player", ["a/b c", "100%?#", "two\nlines"])
def test_awkward_ids_work_in_paths(http, player):
    http("POST", "events", "ingest", json=MATCH | {"match_id": player, "player_b": player})
    assert http("PUT", "names", "ingest", json={"names": {player: "Odd"}}).status_code == 204
    assert http("GET", f"players/{quote(player, safe='')}").json()["name"] == "Odd"
    assert http("GET", f"matches/{quote(player, safe='')}").json()["match_id"] == player


def test_each_day_gets_one_tick_however_many_servers_run(ledger, monkeypatch):
    monkeypatch.setattr("rating_ledger.adapters.service.chores._RETRY_SECONDS", 0.01)
    with freeze_time(day(5.5), tick=True) as clock, TestClient(create_app(ledger)), TestClient(create_app(ledger)):
        wait_until(lambda: ledger.position > 1)
        clock.move_to(day(6.1))
        wait_until(lambda: ledger.position > 2, seconds=10**6)
    assert [record.event.at for record in ledger.events(after=1)] == [day(5), day(6)]


def test_forms_from_other_sites_are_refused(http, ledger):
    ledger.append(win("ada", "ben", 1, "m"))
    assert http("GET", "/desk").status_code == 401
    assert http("POST", "/sign-in", data={"token": http.tokens["ingest"]}).status_code == 401
    cookie = http("POST", "/sign-in", data={"token": http.tokens["admin"]}, follow_redirects=False).headers[
        "set-cookie"
    ]
    assert "HttpOnly" in cookie and "SameSite" in cookie
    form = {"action": "void", "id": "m", "reason": "x", "previewed_at": "2"}
    assert http("POST", "/desk/ruling", data=form).status_code == 403
    assert http("POST", "void", json={"match_ids": ["m"], "reason": "x"}).status_code == 401
    assert "default-src 'none'" in http("GET", "/desk").headers["content-security-policy"]
    assert ledger.position == 2


def test_refusals_say_how_to_authenticate_and_open_routes_need_no_token(http):
    for scope, path, status in ((None, "events", 401), ("ingest", "events", 403), (None, "/desk", 401)):
        answer = http("GET", path, scope)
        assert (answer.status_code, answer.headers["www-authenticate"][:6]) == (status, "Bearer")
    assert 'scope="read"' in http("GET", "events", "ingest").headers["www-authenticate"]
    paths = http("GET", "/openapi.json").json()["paths"]
    security = [route.get("security", [{}]) for path in paths if "/v1" in path for route in paths[path].values()]
    assert sum(options == [{"HTTPBearer": ["admin"]}] for options in security) == NEEDS["admin"].count("POST")
    assert sum({} in options for options in security) == len(OPEN.split())


def signed_in(http):
    answer = http("POST", "/sign-in", data={"token": http.tokens["admin"]}, follow_redirects=False)
    assert http.tokens["admin"] not in answer.headers["set-cookie"]
    return answer.headers["set-cookie"].partition(";")[0]


@pytest.mark.parametrize("ending", ["sign out", "twelve hours", "revoke"])
def test_server_ends_a_session_whatever_the_browser_keeps(http, ledger, target, ending):
    cookie = signed_in(http)
    secret = cookie.partition("=")[2]

    def desk():
        return http.client.get("/desk", headers={"Cookie": cookie})

    def age(minutes):
        sql(target, f"UPDATE ledger_sessions SET expires_us = expires_us - {minutes * 60_000_000}")

    age(12 * 60 - 5)
    key = re.search(r'name="key" value="(\w+)"', desk().text)[1]
    assert http.client.get("/v1/events", headers={"Authorization": f"Bearer {secret}"}).status_code == 401
    assert secret not in str(sql(target, "SELECT * FROM ledger_sessions"))
    if ending == "sign out":
        http("POST", "/sign-out", data={"key": key})
    elif ending == "revoke":
        ledger.revoke_token("admin")
    else:
        age(5)
    assert desk().status_code == 401


def test_search_is_paged(http, ledger):
    ledger.append_many(veteran(f"Émile{n:02}", 1000) for n in range(60))
    assert list(http("GET", "players?q=émile&limit=2&offset=57").json()) == ["Émile57", "Émile58"]
    first, second = (http("GET", f"/?q=émile&page={number}").text for number in (1, 2))
    assert ("Émile49" in first, "Émile50" in first, 'rel="next"' in first) == (True, False, True)
    assert ("Émile49" in second, "Émile59" in second, 'rel="next"' in second) == (False, True, False)


def test_long_form_is_refused_unread(http):
    assert http("POST", "/sign-in", data={"token": "x" * 70_000}).status_code == 413


def test_changes_wait_through_results_that_move_no_tier(http, ledger):
    ledger.append_many([veteran("ada", 1100), veteran("ben", 1100)])
    cursor = http("GET", "changes?only=tier", "read").json()["next"]
    with ThreadPoolExecutor() as pool:
        polling = pool.submit(http, "GET", f"changes?only=tier&wait=30&after={cursor}", "read")
        ledger.append(win("ada", "ben"))
        ledger.ban("ben", reason="aura")
        changes = polling.result().json()["changes"]
    assert [(c["player"], c["kit"], c["rating"], c["banned"], c["position"]) for c in changes] == [
        ("ben", None, None, True, 5),
        ("ben", "default", 1092, True, 5),
    ]
    assert http("GET", "changes?after=nonsense", "read").status_code == 422
    ledger.forget("ben")
    assert http("GET", f"changes?after={cursor}", "read").status_code == 409


def test_season_ends_once_at_its_time_however_many_servers_run(ledger, monkeypatch):
    monkeypatch.setattr("rating_ledger.adapters.service.chores._SCHEDULE_SECONDS", 0.01)
    ledger.append(veteran("ada", 1100, at=datetime.now(UTC)))
    servers = (TestClient(create_app(ledger, ticks=False)) for _ in range(2))
    with next(servers) as client, next(servers):
        ledger.schedule_season("spring", "2100-01-01T00:00:00Z")
        assert client.get("/v1/schedule").json() == [{"season": "spring", "ends_at": "2100-01-01T00:00:00Z"}]
        ledger.schedule_season("spring", at := datetime.now(UTC) + timedelta(seconds=0.3))
        wait_until(ledger.seasons)
    assert ([(each.season, each.ended_at) for each in ledger.seasons()], ledger.position) == ([("spring", at)], 5)
    assert (ratings(ledger), ledger.schedule()) == ({"ada": 1050}, [])


def test_verify_holds_up_no_explanation_and_a_season_end_no_result_or_void(http, ledger, monkeypatch):
    def stuck(*_, **__):
        begun.release()
        assert done.wait(60)
        raise NotFound("released")

    begun, done = Semaphore(0), Event()
    ledger.append(win("ada", "ben", 1, "m"))
    for method in ("verify", "end_season"):
        monkeypatch.setattr(Ledger, method, stuck)
    with ThreadPoolExecutor() as pool:
        slow = [
            pool.submit(http, "POST", "verify", "read"),
            pool.submit(http, "POST", "seasons", "admin", json={"season": "s"}),
        ]
        assert begun.acquire(timeout=60) and begun.acquire(timeout=60)
        statuses = [
            http("GET", "matches/m", "read").status_code,
            http("POST", "events", "ingest", json=MATCH | {"match_id": "n"}).status_code,
            http("POST", "void", "admin", json={"match_ids": ["m"], "reason": "x"}).status_code,
        ]
        assert (statuses, [each.done() for each in slow]) == ([200, 201, 200], [False, False])
        done.set()


def test_only_a_named_site_may_call_the_open_routes(local):
    with TestClient(create_app(local, ticks=False, site=Site(cors_origins=["https://club.example/"]))) as client:

        def allowed(origin, method="GET", **headers):
            answer = client.request(method, "/v1/kits", headers={"Origin": origin} | headers)
            return answer.is_success and answer.headers.get("access-control-allow-origin")

        assert (allowed("https://club.example"), allowed("https://other.example")) == ("https://club.example", None)
        assert not allowed("https://club.example", "OPTIONS", **{"Access-Control-Request-Method": "POST"})
        assert (
            "access-control-allow-credentials"
            not in client.get("/", headers={"Origin": "https://club.example"}).headers
        )


@pytest.mark.parametrize("option", [["--root-path", "/v1"], ["--root-path", "/a b"], ["--cors-origin", "club.example"]])
def test_bad_root_path_or_origin_is_refused(cli, option):
    assert option[0] in cli("serve", *option, status=2).err


@pytest.mark.parametrize("address", ["//evil.example", "/\\evil.example", "https://evil.example", "/\t/evil.example"])
def test_signing_in_leads_to_no_other_site(http, address):
    answer = http("POST", "/sign-in", data={"token": http.tokens["read"], "next": address}, follow_redirects=False)
    assert answer.headers["location"] == "/desk"


def test_reference_has_every_route_and_type(http):
    document, page = http("GET", "/openapi.json").json(), http("GET", "/docs").text
    assert all(f"{method.upper()} {path}<" in page for path, methods in document["paths"].items() for method in methods)
    assert set(re.findall(r'href="#([A-Z][^"]*)"', page)) <= set(re.findall(r'id="([^"]*)"', page))
