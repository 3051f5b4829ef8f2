"""Sharing a PostgreSQL database with other programs, naming it, and losing a client."""

import signal
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import quote
from uuid import uuid4

import pytest
from psycopg.conninfo import conninfo_to_dict

from rating_ledger import BadInput, Ledger, Work
from rating_ledger.adapters.database import postgres as store
from rating_ledger.adapters.database import schema
from rating_ledger.adapters.database.address import server_parameters
from tests.postgres import PASSWORD, free_port, fresh_schema
from tests.support import ratings, sql, veteran, win


def schema_of(url):
    return url.rpartition("%3D")[2]


@pytest.fixture
def neighbour(postgres):
    with fresh_schema(postgres.url) as url:
        yield url


def test_tables_further_along_the_search_path_are_left_alone(postgres_url, neighbour):
    sql(neighbour, "CREATE TABLE boards AS SELECT 7 AS id", "CREATE VIEW standings AS SELECT 8")
    sql(neighbour, "CREATE TABLE ledger_standings AS SELECT 9 AS id")
    with Ledger.open(f"{postgres_url},{schema_of(neighbour)}") as ledger:
        ledger.append(win("ada", "ben"))
        ledger.rebuild()
        assert ledger.verify().ok
    assert sql(neighbour, "SELECT * FROM boards, standings, ledger_standings") == [(7, 8, 9)]


def test_second_ledger_further_along_the_search_path_stays_apart(postgres_url, neighbour):
    with Ledger.open(neighbour) as later:
        later.append(win("ada", "ben"))
        with Ledger.open(f"{postgres_url},{schema_of(neighbour)}") as first:
            first.append(win("cy", "dee"))
            first.rebuild()
            assert (list(ratings(first)), list(ratings(later))) == (["cy", "dee"], ["ada", "ben"])
        assert later.verify().ok


@pytest.mark.parametrize(
    "theirs",
    [
        "CREATE VIEW standings AS SELECT 1",
        "CREATE MATERIALIZED VIEW boards AS SELECT 1",
        "CREATE TABLE ledger_search (x int)",
        "CREATE FUNCTION refuse_log_change() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END'",
    ],
)
def test_name_that_another_program_has_in_the_schema_is_refused(postgres_url, theirs):
    sql(postgres_url, theirs)
    with pytest.raises(BadInput, match="holds other things"):
        Ledger.open(postgres_url)


def test_every_name_that_the_ledger_makes_is_checked_first(postgres_url):
    Ledger.open(postgres_url).close()
    made = {name for (name,) in sql(postgres_url, store._NAMES) if not name.endswith(("_pkey", "_key", "_pkc"))}
    assert made == schema.names_added_after(0) | {"ledger_format"}


def test_search_path_without_a_schema_is_a_clear_error(postgres):
    with pytest.raises(BadInput, match="no schema on the search path"):
        Ledger.open(f"{postgres.url}?options=-csearch_path%3Dabsent")


@pytest.mark.parametrize("cause", ["rebuild", "upgrade"])
def test_users_views_and_grants_survive(ledger, target, cause):
    ledger.append(win("ada", "ben"))
    sql(target, "CREATE VIEW best AS SELECT max(rating) AS r FROM standings")
    sql(target, "CREATE VIEW listed AS SELECT count(*) AS n FROM boards")
    reader = f"r{uuid4().hex}"
    if "://" in target:
        sql(target, f"CREATE ROLE {reader}", f"GRANT SELECT ON standings, boards TO {reader}")
    if cause == "upgrade":
        sql(target, "UPDATE tracking SET application_name = 'tables.0' WHERE application_name LIKE 'tables.%'")
    else:
        ledger.rebuild()
    ledger.append(win("ada", "cy"))
    ledger.append(veteran("dee", 900))
    assert sql(target, "SELECT r, n FROM best, listed") == [(1039, 2)]
    for name in ("standings", "boards") if "://" in target else ():
        assert sql(target, f"SELECT has_table_privilege('{reader}', '{name}', 'SELECT')") == [(True,)]


ADDRESSES = {
    "keywords": "host=127.0.0.1 port={port} dbname=postgres user=ledger password={password} "
    "options=-csearch_path={schema}",
    "quoted": "dbname = 'postgres' host = 127.0.0.1 port={port} user=ledger password='{password}' "
    "options='-c search_path={schema}'",
    "hosts": "postgresql://ledger:{password}@127.0.0.1:{closed},127.0.0.1:{port}/postgres"
    "?options=-csearch_path%3D{schema}",
    "socket": "postgres://ledger:{password}@{folder}:{port}/postgres?options=-c+search_path={schema}",
    "socket-in-query": "postgresql:///postgres?host={folder}&port={port}&user=ledger&password={password}"
    "&options=-csearch_path={schema}",
    "driver": "postgresql+psycopg://ledger:{password}@127.0.0.1:{port}/postgres?options=-csearch_path%3D{schema}",
}


@pytest.mark.parametrize("form", ADDRESSES)
def test_address_in_any_form_that_libpq_takes(cli, postgres, postgres_url, form):
    places = {"port": postgres.port, "closed": free_port(), "folder": quote(str(postgres.folder), safe="")}
    ran = cli("init", "--db", ADDRESSES[form].format(password=PASSWORD, schema=schema_of(postgres_url), **places))
    assert PASSWORD not in ran.out + ran.err and not list(Path().iterdir())
    assert sql(postgres_url, "SELECT count(*) FROM events") == [(1,)]


def test_password_may_hold_what_a_url_would_escape(postgres, postgres_url):
    role, password = f"r{uuid4().hex}", "a/b+c?d#e=f g"
    sql(postgres.url, f"CREATE ROLE {role} LOGIN SUPERUSER PASSWORD '{password}'")
    for written in (password, quote(password, safe="")):
        Ledger.open(postgres_url.replace(f"ledger:{PASSWORD}", f"{role}:{written}")).close()
    assert sql(
        postgres_url, "SELECT tableowner FROM pg_tables WHERE tablename = 'events' AND schemaname = current_schema()"
    ) == [(role,)]


@pytest.mark.parametrize(
    "address",
    ["hots=db password=hunter2", "Host=db;Password=hunter2", "password='hunter2", "postgres:/me:hunter2@db/x"],
)
def test_mistyped_address_makes_no_file_and_shows_no_password(cli, address):
    ran = cli("init", "--db", address, status=2)
    assert "malformed" in ran.err and "hunter2" not in ran.err and not list(Path().iterdir())


def test_file_whose_name_only_looks_like_a_keyword_is_a_file(cli):
    cli("init", "--db", "k=32.db"), cli("init", "--db", "./host=a.db")
    assert sorted(path.name for path in Path().glob("*.db")) == ["host=a.db", "k=32.db"]


def test_urls_own_connect_timeout_is_kept(postgres_url):
    with Ledger.open(f"{postgres_url}&connect_timeout=3") as ledger, ledger._database.reading() as session:
        assert session.driver_connection.info.get_parameters()["connect_timeout"] == "3"


def test_server_probes_a_client_that_may_have_been_cut_off(postgres_url):
    names = "tcp_keepalives_idle", "tcp_keepalives_interval", "tcp_keepalives_count", "tcp_user_timeout"
    with Ledger.open(postgres_url) as ledger, ledger._database.writing() as session:
        idle, interval, count, unanswered_ms = (int(session.send(f"SHOW {name}")[0][0]) for name in names)
        assert session.send("SHOW idle_in_transaction_session_timeout") == [("30s",)]
    assert 0 < idle + interval * count < 60 and 0 < unanswered_ms < 60_000


FREEZING = """
import os, signal, sys
from rating_ledger import *
from rating_ledger.adapters.database import postgres, schema
postgres.SILENT_WRITER_SECONDS = 0.5
def rows():
    for n in range(5000):
        if n == int(sys.argv[2]):
            print(flush=True)
            os.kill(os.getpid(), signal.SIGSTOP)
        yield str(n), "name"
with Ledger.open(sys.argv[1])._database.writing() as session:
    session.insert(schema.names, rows())
"""


@pytest.mark.parametrize("row", [0, 3500], ids=["between-statements", "in-a-bulk-insert"])
def test_writer_that_falls_silent_loses_the_lock_and_its_work(postgres_url, row):
    with Ledger.open(postgres_url, lock_timeout=20) as ledger:
        command = [sys.executable, "-c", FREEZING, postgres_url, str(row)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as frozen:
            try:
                frozen.stdout.readline()
                assert ledger.append(win("ada", "ben")).position == 2
            finally:
                frozen.send_signal(signal.SIGCONT)
            assert "StoreError" in frozen.stderr.read()
        assert ledger.names(["0"]) == {}


def test_writer_that_is_only_slow_keeps_the_lock(postgres_url, monkeypatch):
    with Ledger.open(postgres_url) as ledger:
        monkeypatch.setattr(store, "SILENT_WRITER_SECONDS", 1)
        ledger.set_names({"ada": "Ada"})
        assert ledger.forget("ada", work=Work(lambda stage, *_: stage == "Rating" and time.sleep(2))).position == 2


@pytest.mark.parametrize(
    "url",
    ["postgresql://db:5432/d?user=me@corp", "postgresql://db:5432?password=p@s+s", "postgresql://[::1]:5/d?user=a@b"],
)
def test_query_is_read_as_libpq_reads_it(url):
    assert server_parameters(url) == conninfo_to_dict(url.replace("@", "%40"))
