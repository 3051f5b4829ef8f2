"""The examples, and the manual's nginx block and systemd unit, against a real server."""

import json
import os
import re
import shutil
import ssl
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from tests.postgres import free_port
from tests.support import HERE, as_json, ratings, require, serving, veteran, wait_until, win

EXAMPLES = HERE.parent / "examples"


@contextmanager
def running(command, token=""):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, env=os.environ | {"LEDGER_TOKEN": token, "no_proxy": "*"}, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def test_java_outbox_outlasts_a_restart_of_either_side(local):
    require(shutil.which("javac"), "A JDK")
    subprocess.run(
        ["javac", "--release", "11", "-Xlint:all", "-Werror", "-d", ".", EXAMPLES / "Reporter.java"], check=True
    )
    port, token = str(free_port()), local.create_token("ingest")[1]
    command = ["java", "-cp", ".", "Reporter", f"http://127.0.0.1:{port}", "outbox"]
    with running(command, token) as reporter:
        print('sword 李雷 "ben\\\nsword cy cy\nsword cy dee', file=reporter.stdin, flush=True)
        assert [reporter.stdout.readline()[:5] for _ in range(3)] == ["Saved"] * 3
    # It had been sent, and only the answer was lost.
    sent = next(file for file in Path("outbox").glob("*.json") if "dee" in file.read_text(encoding="utf-8"))
    local.import_files(sent)
    with running(command, token) as reporter:
        with serving("ratings.db", "--no-ticks", "--port", port):
            wait_until(lambda: not list(Path("outbox").glob("*.json")))
        print("axe eve fay", file=reporter.stdin, flush=True)
        reporter.stdin.close()
        with serving("ratings.db", "--no-ticks", "--port", port):
            assert reporter.wait(60) == 0
    assert ratings(local) == {"李雷": 1020, '"ben\\': 980, "cy": 1020, "dee": 980, "eve": 1020, "fay": 980}
    assert (local.position, len(list(Path("outbox/refused").iterdir()))) == (4, 1)


def test_roles_follow_tiers_across_a_restart_and_a_forgetting(local):
    def next_roles(count):
        return [tuple(json.loads(follower.stdout.readline()).values()) for _ in range(count)]

    local.append_many([veteran("ada", 1199), veteran("ben", 1250), veteran("unplaced", 1500, games=1)])
    token = local.create_token("read")[1]
    with serving("ratings.db", "--no-ticks") as server:
        command = [sys.executable, EXAMPLES / "roles.py", server.url, "roles.json"]
        with running(command, token) as follower:
            assert next_roles(2) == [("ada", "Gold"), ("ben", "Platinum")]
            wait_until(Path("roles.json").exists)
        local.append(win("ada", "ben"))
        with running(command, token) as follower:
            assert next_roles(1) == [("ada", "Platinum")]
            local.forget("ben")
            assert next_roles(3) == [("ada", None), ("ben", None), ("ada", "Platinum")]


def block_of_the_manual(language):
    page = (HERE.parent / "docs/deployment.md").read_text(encoding="utf-8")
    return re.search(rf"^```{language}\n(.*?)^```", page, re.MULTILINE | re.DOTALL)[1]


@contextmanager
def nginx_before(server):
    require(nginx := shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin"), "nginx")
    port, here = free_port(), Path.cwd()
    make_keys = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    )
    subprocess.run(["openssl", *make_keys.split(), "-addext", "subjectAltName=IP:127.0.0.1"], check=True)
    block = block_of_the_manual("nginx").replace("listen 443", f"listen 127.0.0.1:{port}")
    block = block.replace("http://127.0.0.1:8000", server.url).replace("/etc/ssl/ladder/", f"{here}/")
    folders = "".join(f"{kind}_temp_path {here}; " for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    settings = (
        f"daemon off; master_process off; pid {here}/pid; events {{}} http {{ access_log off; {folders}{block} }}"
    )
    Path("nginx.conf").write_text(settings)
    trust = ssl.create_default_context(cafile="cert.pem")
    with (
        running([nginx, "-e", "stderr", "-c", here / "nginx.conf"]),
        httpx.Client(base_url=f"https://127.0.0.1:{port}", verify=trust, trust_env=False, timeout=60) as client,
    ):

        def answers():
            with suppress(httpx.ConnectError):
                return client.get("/ranked/healthz").is_success

        wait_until(answers)
        yield client


def test_site_works_under_a_path_behind_nginx_with_tls(local, page):
    local.append_many([veteran("a//b", 1100), veteran("ben", 1100)])
    token = local.create_token("admin", "kim")[1]
    with serving("ratings.db", "--no-ticks", "--root-path", "/ranked/") as server, nginx_before(server) as client:
        sent = client.post(
            "/ranked/v1/events", json=as_json(win("a//b", "ben", 1, "m")), headers={"Authorization": f"Bearer {token}"}
        )
        assert (sent.status_code, client.get("/ranked/v1/players/a%2F%2Fb").json()["rating"]) == (201, 1108)
        assert client.get("/ranked/openapi.json").json()["servers"] == [{"url": "/ranked"}]
        assert httpx.get(f"{server.url}/healthz", trust_env=False).is_success  # As a proxy that strips the path asks.

        strays = []
        page.on("response", lambda answer: "/ranked" in answer.url or strays.append(answer.url))
        page.goto(f"{client.base_url}/ranked")
        page.get_by_role("link", name="ben").click()
        page.get_by_role("link", name="Lost").click()
        page.get_by_role("link", name="Sign in").click()
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        page.get_by_text("Void this match").click()
        page.get_by_label("Reason").first.fill("macro")
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Commit").click()
        page.wait_for_url("**/ranked/desk/ruling?position=5*")
        assert [(cookie["path"], cookie["secure"]) for cookie in page.context.cookies()] == [("/ranked", True)]
        page.get_by_role("button", name="Sign out").click()
        page.wait_for_url("**/ranked/")
        assert (page.context.cookies(), strays, ratings(local)["ben"]) == ([], [], 1100)


def test_systemd_accepts_the_unit():
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd is not installed")
    unit = block_of_the_manual("ini").replace("/opt/rating-ledger/bin", str(Path(sys.executable).parent))
    Path("rating-ledger.service").write_text(unit)
    checked = subprocess.run(["systemd-analyze", "verify", "./rating-ledger.service"], capture_output=True, text=True)
    assert (checked.returncode, "rating-ledger.service" in checked.stderr) == (0, False), checked.stderr
