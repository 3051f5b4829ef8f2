"""Every `sh`, `python` and `toml` block of the README and the manual runs, and every link leads somewhere."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from rating_ledger import Rules
from tests import reference
from tests.postgres import free_port
from tests.support import HERE, require, write

PAGES = [HERE.parent / "README.md", *sorted((HERE.parent / "docs").glob("*.md"))]


def blocks(page, language):
    return "".join(
        re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    )


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda page: page.stem
    )


@pages_with("sh")
def test_commands_run(page):
    script = blocks(page, "sh").replace("8000", str(free_port()))
    require("curl" not in script or shutil.which("curl"), "curl")
    rows = [f"20{n:02}-01-01,Norway,Chile,{n % 3},1\n" for n in range(24)]
    write("international-football.csv", "date,home_team,away_team,home_score,away_score\n" + "".join(rows))
    races = [f"{n},20{n:02}-01-01,driver {(n + place) % 5},{place}\n" for n in range(24) for place in (1, 2, 3)]
    write("formula-1.csv", "race,date,driver,position\n" + "".join(races))
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "no_proxy": "*"}
    with Path("output").open("w") as output:
        shell = subprocess.Popen(
            ["bash", "-exc", script], env=environment, stdout=output, stderr=output, start_new_session=True
        )
    try:
        assert shell.wait(120) == 0, Path("output").read_text()[-2000:]
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)


@pages_with("python")
def test_python_runs(page):
    subprocess.run([sys.executable, write("example.py", blocks(page, "python"))], check=True)


@pages_with("toml")
def test_rules_load(page):
    assert Rules.load(write("rules.toml", blocks(page, "toml"))) != Rules.preset("tiered")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in target.read_text(encoding="utf-8").lower()


def test_reference_is_up_to_date():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.text(), "Run: python -m tests.reference"
