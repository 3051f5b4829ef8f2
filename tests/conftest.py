import json
import os
import shutil
import signal
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from rating_ledger import Ledger
from rating_ledger.adapters.cli.main import run
from tests.postgres import binaries, fresh_schema, running_postgres
from tests.support import require

# A run in the background starts with Ctrl-C ignored, and the processes under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RATING_LEDGER_DB", raising=False)


@pytest.fixture(scope="session")
def postgres():
    require(binaries(), "PostgreSQL")
    with running_postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    with fresh_schema(postgres.url) as url:
        yield url


@pytest.fixture(params=["sqlite", "postgres"])
def target(request, tmp_path):
    """A place with no ledger yet, on each database in turn."""
    return request.getfixturevalue("postgres_url") if request.param == "postgres" else str(tmp_path / "ratings.db")


@pytest.fixture
def ledger(target):
    with Ledger.open(target, actor="mod") as opened:
        yield opened


@pytest.fixture
def local():
    """For what does not depend on the database. It is also the command's default ledger."""
    with Ledger.open("ratings.db", actor="mod") as opened:
        yield opened


@pytest.fixture
def real_data():
    """Public match histories, which are not part of the project."""
    folder = Path(os.environ.get("RATING_LEDGER_DATA", "missing"))
    if not (folder / "international-football.csv").exists():
        pytest.skip("RATING_LEDGER_DATA does not name a folder with international-football.csv")
    return folder


@dataclass
class Ran:
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    def command(*arguments, status=0):
        capsys.readouterr()
        handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
        found = run(list(map(str, arguments)))
        for number, handler in handlers.items():
            signal.signal(number, handler)
        ran = Ran(*capsys.readouterr())
        assert found == status, ran
        return ran

    return command


@pytest.fixture
def page():
    """A phone's, in headless Chromium. The test fails if it runs a script or asks another host for anything."""
    from playwright.sync_api import sync_playwright

    require(chromium := shutil.which("chromium"), "Chromium")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=quiet)
        page = browser.new_page(viewport={"width": 375, "height": 700}, ignore_https_errors=True)
        faults, own = [], ("http://127.0.0.1", "https://127.0.0.1", "file:", "data:", "blob:")
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        yield page
        assert faults == []
