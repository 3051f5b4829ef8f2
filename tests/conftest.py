import json
import os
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
        found = run(list(map(str, arguments)))
        ran = Ran(*capsys.readouterr())
        assert found == status, ran
        return ran

    return command
