"""A throwaway PostgreSQL, started from its binaries."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

PASSWORD = "s3cret-of-the-test"


def binaries():
    found = shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)
    return Path(found).resolve().parent if found else None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Postgres:
    def __init__(self, folder):
        self.folder, self.port = Path(folder), free_port()
        self.url = f"postgresql://ledger:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(folder, self.user)
        (self.folder / "password").write_text(PASSWORD)
        # A linguistic collation, so that a query which forgets to sort by code point shows it.
        locale = ["--locale=C", "--locale-provider=icu", "--icu-locale=en"]
        self.run("initdb", "-U", "ledger", "-A", "password", "--pwfile=password", "-E", "UTF8", "-N", *locale)

    def run(self, program, *arguments):
        command = [binaries() / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        self.run("pg_ctl", "start", "-w", "-l", "log", "-o", f"-p {self.port} -h 127.0.0.1 -k {self.folder}")

    def stop(self):
        self.run("pg_ctl", "stop", "-w", "-m", "immediate")


@contextmanager
def running_postgres():
    with TemporaryDirectory() as folder:
        server = Postgres(folder)
        server.start()
        try:
            yield server
        finally:
            server.stop()


@contextmanager
def fresh_schema(url):
    import psycopg

    name = f"s{uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA {name}")
    yield f"{url}?options=-csearch_path%3D{name}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"DROP SCHEMA {name} CASCADE")
