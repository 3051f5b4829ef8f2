"""The histories that are timed. Files are generated once, under build/bench."""

import csv
import shutil
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from hashlib import md5
from pathlib import Path

from pydantic_core import to_json

from rating_ledger.adapters.simulation import Ladder

FOLDER = Path(__file__).parent.parent / "build" / "bench"
END = datetime(2026, 1, 1, tzinfo=UTC)
SIZES = {"S": (10_000, 500), "M": (1_000_000, 50_000), "L": (10_000_000, 500_000)}
SHAPES = {
    "newest-first": {"void_share": 0},
    "one-kit": {"kits": ["sword"]},
    "300-kits": {"kits": ["sword", *(f"kit-{n}" for n in range(299))]},
    "busy-players": {"unevenness": 3.5},
    "third-late": {"late_share": 0.33},
    "long-ids": {},
}


def events(name):
    """`name` is a size, or a shape of M."""
    matches, players = SIZES.get(name, SIZES["M"])
    ladder = replace(Ladder(matches, [f"player{n:06}" for n in range(players)], END), **SHAPES.get(name, {}))
    if name == "newest-first":
        return reversed(list(ladder.events()))
    return map(_with_long_ids, ladder.events()) if name == "long-ids" else ladder.events()


def _with_long_ids(event):
    ids = event.keys() & {"match_id", "player_a", "player_b", "winner"}
    return event | {field: md5(event[field].encode()).hexdigest() for field in ids}


def _generated(name, write):
    if not (path := FOLDER / name).exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        with (FOLDER / "partial").open("w", newline="") as file:
            write(file)
        (FOLDER / "partial").rename(path)
    return path


def jsonl(name):
    return _generated(f"{name}.jsonl", lambda file: file.writelines(f"{to_json(e).decode()}\n" for e in events(name)))


def table(name):
    """The matches alone, as CSV."""

    def write(file):
        fields = "match_id at kit player_a player_b ending winner duration damage_a damage_b"
        writer = csv.DictWriter(file, fields.split())
        writer.writeheader()
        writer.writerows(event for event in events(name) if "type" not in event)

    return _generated(f"{name}.csv", write)


@cache
def as_lists(name):
    """The matches as evalica takes them: two lists of names, and who won."""
    from evalica import Winner

    xs, ys, winners = [], [], []
    for event in events(name):
        if "type" not in event:
            xs.append(event["player_a"])
            ys.append(event["player_b"])
            winners.append(
                {event["player_a"]: Winner.X, event["player_b"]: Winner.Y}.get(event.get("winner"), Winner.Draw)
            )
    return xs, ys, winners


def fresh(name, copy_of=None):
    """A path with no ledger at it, or with a copy of one."""
    for old in FOLDER.glob(f"{name}.db*"):
        old.unlink()
    if copy_of:
        shutil.copy(copy_of, FOLDER / f"{name}.db")
    return FOLDER / f"{name}.db"
