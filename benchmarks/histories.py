"""The histories that are timed. Files are generated once, under build/bench."""

import csv
import shutil
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from hashlib import md5
from itertools import islice
from pathlib import Path
from random import Random

from pydantic_core import to_json

from rating_ledger import parse_event
from tests.ladder import Ladder

FOLDER = Path(__file__).parent.parent / "build" / "bench"
END = datetime(2026, 1, 1, tzinfo=UTC)
SIZES = {"S": (10_000, 500), "M": (1_000_000, 50_000), "L": (10_000_000, 500_000)}
SHAPES = {
    "newest-first": {"void_share": 0},
    "one-kit": {"kits": ["sword"]},
    "300-kits": {"kits": ["sword", *(f"kit-{n}" for n in range(299))]},
    "busy-players": {"unevenness": 3.5},
    "third-late": {"late_share": 0.33},
}
TEAMS = {"T": (2, 5), "F": (8, 1)}  # Sides, and players on each.
TEAM_MATCHES = 200_000


def player_id(number):
    return _random_id(f"player {number}")


def match_id(number):
    return _random_id(f"m-{number}")


def _random_id(text):
    return md5(text.encode()).hexdigest()[:16]


def events(name):
    """`name` is a size, a shape of M, or one of `TEAMS`."""
    matches, players = SIZES.get(name, SIZES["M"])
    ladder = Ladder(TEAM_MATCHES if name in TEAMS else matches, list(map(player_id, range(players))), END)
    duels = replace(ladder, **SHAPES.get(name, {})).events()
    found = (event | {"match_id": _random_id(event["match_id"])} if "match_id" in event else event for event in duels)
    if name == "newest-first":
        return reversed(list(found))
    return _in_teams(found, *TEAMS[name]) if name in TEAMS else found


def _in_teams(events, sides, size):
    """Each duel is filled up with players of earlier ones, so the keen still play the most."""
    random, seen = Random(0), [player_id(n) for n in range(20)]
    for event in events:
        if "type" not in event:
            winner, players = event.pop("winner", None), [event.pop("player_a"), event.pop("player_b")]
            seen += players
            while len(players) < sides * size:
                players = list(dict.fromkeys([*players, random.choice(seen)]))
            places = [1] * sides if event["ending"] == "draw" else range(1, sides + 1)
            order = list(range(sides)) if winner != players[1] else [1, 0, *range(2, sides)]
            event["sides"] = [{"players": players[n::sides], "place": places[order[n]]} for n in range(sides)]
            event = {name: value for name, value in event.items() if not name.startswith("damage")}
        yield event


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


def as_sides(name, most):
    """The first matches that were played out, each as its sides' players and their places."""
    played = (event for event in map(parse_event, events(name)) if getattr(event, "ending", "aborted") != "aborted")
    return [([side.players for side in match.line_up], match.places) for match in islice(played, most)]


def fresh(name, copy_of=None):
    """A path with no ledger at it, or with a copy of one."""
    for old in FOLDER.glob(f"{name}.db*"):
        old.unlink()
    if copy_of:
        shutil.copy(copy_of, FOLDER / f"{name}.db")
    return FOLDER / f"{name}.db"
