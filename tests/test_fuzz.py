"""Readers give only clean refusals, limits hold under a cap on memory and time, and extremes do not overflow."""

import gzip
import io
import json
import resource
import subprocess
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rating_ledger import BadInput, Ledger, RatingsOptions, Rules, parse_event
from rating_ledger.adapters import engines
from rating_ledger.adapters.files.queue import read_queue
from rating_ledger.domain.events import EVENT_TYPES
from rating_ledger.projections.replay import rivals
from tests.support import COMMAND, HERE, assert_agrees, day, model_of, using_engine, win, write, write_events

SHARING = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
ODD = st.sampled_from(
    [0, -1, 1e9, 10**30, 1e-320, True, False, None, "", "\0", "\ud800", "0001-01-01T00:00:00+23:00", "tiered", []]
)
VALUES = st.recursive(
    ODD | st.floats() | st.text(max_size=5),
    lambda v: st.lists(v, max_size=2) | st.dictionaries(st.text(max_size=3), v, max_size=2),
    max_leaves=3,
)
LINES = [
    json.loads(line) for path in sorted((HERE / "cases").glob("[!t]*.jsonl")) for line in path.read_bytes().splitlines()
]
FIELDS = sorted({name for model in EVENT_TYPES.values() for name in model.model_fields})
READABLE = [
    b"date,winner,loser\n2024-01-01,ada,ben\n",
    b"player,kit,elo,games\nada,axe,1200,3\n",
    b'[{"player": "a", "since": "2024-01-01T00:00Z"}]',
]
READABLE.append(gzip.compress(READABLE[0], mtime=0))
FILES = READABLE + [path.read_bytes() for path in sorted((HERE / "imports").iterdir())]
FILES += [(HERE / name).read_bytes()[:3000] for name in ("cases/reinstate.jsonl", "formats/1/export.jsonl")]
PIECES = st.sampled_from(
    [
        b'"',
        b"\n",
        b"\r",
        b",",
        b";",
        b"\0",
        b"\xff",
        b"{",
        b"[",
        b"9" * 30,
        b"1e999",
        b"-",
        b"/",
        b":",
        b"PK\x03\x04",
        b"\\ud800",
        "²٣".encode(),
    ]
)


@SHARING
@given(st.sampled_from(LINES), st.dictionaries(st.sampled_from(FIELDS), VALUES, max_size=2))
def test_event_is_stored_whole_or_refused(local, event, changes):
    try:
        parsed = parse_event(event | changes)
    except BadInput:
        assert changes
        return
    before = local.position
    (answer,) = local.append_each([parsed])
    if isinstance(answer, BadInput) or answer.duplicate:
        assert local.position == before
    else:
        assert [record.event for record in local.events(after=before)] == [parsed]


@SHARING
@given(
    st.sampled_from(["tiered", "classic"]),
    st.dictionaries(st.sampled_from(sorted(Rules.model_fields)), VALUES, max_size=2),
)
def test_rules_replay_or_are_refused(local, preset, changes):
    local.append_many([win("a", "b", 1, "m1"), win("b", "a", 400, "m2")])
    try:
        rules = Rules.parse({"extends": preset, **changes})
    except BadInput:
        assert changes
        return
    assert Rules.load(write("rules.toml", rules.to_toml())) == rules
    assert local.whatif(rules).candidates[0].standings == 2


@settings(SHARING, max_examples=300)
@given(
    st.sampled_from(FILES),
    st.lists(st.tuples(st.integers(0, 300), st.integers(0, 12), PIECES | st.binary(max_size=3)), max_size=3),
)
def test_file_is_read_or_refused(local, content, edits):
    for start, length, piece in edits:
        start %= len(content) + 1
        content = content[:start] + piece + content[start + length :]
    path = write("input", content)
    accepted = []
    for read in (
        lambda: local.import_files(path, dry_run=True, skip_invalid=True),
        lambda: local.import_ratings(path, at=day(0), how=RatingsOptions(games=1), dry_run=True),
        lambda: read_queue(path),
        lambda: Rules.load(path),
        lambda: b"_export" in content and Ledger.restore(path, "restored.db"),
    ):
        with suppress(BadInput):
            accepted.append(read())
    assert any(accepted) or edits or content not in READABLE
    assert local.position == 1 and not Path("restored.db").exists()


@pytest.mark.parametrize(
    ("start", "filler", "message"),
    [
        (b"date,winner,loser\n2024-01-01,a,", b"x", "over 1,000,000 characters"),
        (b'date,winner,loser\n2024-01-01,a,"', b"x\n", "input.gz:2: a stray quotation mark"),
        (b'{"match_id": "m", "at": 1, "player_a": 1}\n{"match_id": "', b"x", "over 1,000,000 characters"),
        (b'[{"match_id": "', b"x", "over 1,000,000 characters"),
        (b"[", b"[", "input"),
    ],
    ids=["line", "cell", "json-line", "json-item", "nesting"],
)
def test_huge_input_is_refused_within_a_cap_on_memory_and_time(local, start, filler, message):
    # Two gigabytes once unpacked.
    write("input.gz", gzip.compress(start) + gzip.compress(filler * (10_000_000 // len(filler))) * 200)

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    result = subprocess.run([*COMMAND, "import", "input.gz"], capture_output=True, text=True, preexec_fn=cap)
    assert (result.returncode, message in result.stderr) == (2, True), result.stderr[-500:]


def played(n, a, b, at=day(1), kit="x"):  # noqa: B008
    return {"match_id": f"m{n}", "at": at.isoformat(), "kit": kit, "player_a": a, "player_b": b, "winner": a}


EXTREMES = {
    "huge-k": [
        {
            "type": "RulesChanged",
            "rules": {"extends": "tiered", "k": 10**9, "scale": 1, "floor": False},
            "retroactive": True,
        }
    ]
    + [played(n, f"p{n % 7}", f"q{n % 5}") for n in range(100)]
    + [played(n + 100, f"q{n % 7}", f"p{n % 5}") for n in range(100)],
    "long-idle": [played(n, "a", "b", datetime(year, 1, 1, tzinfo=UTC)) for n, year in enumerate([1, 2, 600])],
    "many-kits": [played(n, "a", "b", kit=f"kit{n}") for n in range(2000)],
    "one-player-one-instant": [played(n, "a", f"p{n}") for n in range(3000)],
}


@pytest.mark.parametrize("name", EXTREMES)
def test_extreme_but_legal_history(local, name):
    local.import_files(write_events("events.jsonl", EXTREMES[name]))
    local.append(parse_event(last := played(-1, "b", "a")))
    model = model_of([*EXTREMES[name], last])
    assert_agrees(local, model)
    with using_engine(engines.compiled()):
        assert_agrees(local.replay(), model)
        assert local.verify().ok and local.statements("a")


def test_title_matches_do_not_scan_the_kit_each_time(local, monkeypatch):
    standing = {"type": "RatingImported", "kit": "x", "games": 200, "at": day(0).isoformat()}
    events = [standing | {"player": f"p{n}", "rating": 1199 + (n == 2000)} for n in range(2001)]
    local.import_files(
        write_events("events.jsonl", events + [played(n, f"p{n}", f"p{n + 1}") for n in range(0, 2000, 2)])
    )
    looks, real = [], rivals.is_title_rival
    monkeypatch.setattr(rivals, "is_title_rival", lambda *arguments: looks.append(1) or real(*arguments))
    with using_engine(engines.UNCOMPILED):
        assert max(s.rating for s in local.replay().standings()) == 1200
    # One scan may look at all 2,001 players, and each of the 1,000 challenges then at the rival alone.
    assert 1000 <= len(looks) <= 3001


def workbook(*sheets, shared=""):
    """Each sheet is a header and a match, and then the rows given as XML."""
    book = openpyxl.Workbook()
    for sheet in [book.active, *(book.create_sheet(f"other{n}") for n, _ in enumerate(sheets[1:]))]:
        sheet.append(["date", "winner", "loser"] if sheet is book.active else ["notes"])
        sheet.append(["2024-01-01", "ada", "ben"])
    book.create_chartsheet().add_chart(openpyxl.chart.BarChart())  # Its part is called sheet1.xml too.
    book.save(plain := io.BytesIO())
    with ZipFile(plain) as old, ZipFile("book.xlsx", "w", ZIP_DEFLATED) as new:
        parts = {name: old.read(name).decode() for name in old.namelist()}
        for number, rows in enumerate(sheets, 1):
            name = f"xl/worksheets/sheet{number}.xml"
            parts[name] = parts[name].replace("</sheetData>", f"{rows}</sheetData>")
        texts = parts.get("xl/sharedStrings.xml", "<sst></sst>")
        first = texts.count("<si>")
        parts["xl/sharedStrings.xml"] = texts.replace("</sst>", f"<si><t>{shared}</t></si></sst>")
        for name, text in parts.items():
            new.writestr(name, text.replace("<v>SHARED</v>", f"<v>{first}</v>"))
    return "book.xlsx"


STRAY = '<row r="1048576"><c r="Z1048576"><v>1</v></c></row>'
REPEATS = "".join(f'<row r="{n}"><c r="D{n}" t="s"><v>SHARED</v></c></row>' for n in range(3, 100_000))


@pytest.mark.parametrize(
    ("rows", "shared", "message"),
    [(STRAY, "", "reaches to Z1048576"), (REPEATS, "x" * 32_000, "over 256 MiB"), ("", "x" * 10**8, "unpacks to")],
    ids=["stray-cell", "repeated-text", "long-text"],
)
def test_small_workbook_that_would_fill_memory_is_refused(local, rows, shared, message):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))

    command = [*COMMAND, "import", workbook(rows, shared=shared)]
    result = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap)
    assert (result.returncode, message in result.stderr) == (2, True), result.stderr[-500:]


def test_formatted_empty_cells_and_other_sheets_do_not_count_towards_a_workbooks_size(cli):
    book = workbook('<row r="1048576"><c r="Y1048576" s="0"></c><c r="Z1048576" s="0"/></row>', STRAY)
    assert cli("import", book, "--sheet", "Sheet", "--json").json["appended"] == 1
