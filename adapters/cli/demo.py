"""demo."""

import sys
from datetime import UTC, datetime
from itertools import count as counting
from pathlib import Path
from random import Random
from shutil import which
from tempfile import TemporaryDirectory
from typing import Annotated

from pydantic_core import to_json
from typer import Option

from rating_ledger.adapters.cli.boards import show_board
from rating_ledger.adapters.cli.effects import show_changes
from rating_ledger.adapters.cli.options import Json, group, opened, text
from rating_ledger.adapters.cli.output import count, print_json, say, working
from rating_ledger.adapters.database.address import is_server
from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.simulation import Ladder
from rating_ledger.domain.errors import BadInput, LedgerError

app = group()
_DEMO_ACTOR = "rating-ledger demo"
_FIRST = "amber ash bold brisk coal dusk ember frost gale iron jade lunar moss neon onyx pale quick rust sly thorn"
_SECOND = "adder badger crow drake eel fox gecko hawk ibis jackal kite lynx mole newt otter pike raven stoat toad wren"


@app.command(epilog="Example: rating-ledger demo --matches 50000 --players 400 --seed 7")
def demo(
    matches: Annotated[int, Option(min=1, max=10_000_000, help="Matches to simulate.")] = 15_000,
    players: Annotated[int, Option(min=2, max=1_000_000, help="Players to simulate.")] = 60,
    seed: Annotated[int, Option(min=0, help="The same seed gives the same ladder.")] = 1,
    db: Annotated[str | None, text("A new file for it. Default: demo.db.", "PATH", "--db")] = None,
    json: Json = False,
) -> None:
    """Simulate a ladder in a file of its own, void a cheater's win, and show who moved."""
    handles = [f"{first}_{second}" for first in _FIRST.split() for second in _SECOND.split()]
    Random(seed).shuffle(handles)
    ids = [handles[n % len(handles)] + str(n // len(handles) or "") for n in range(players)]
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    ladder = Ladder(
        matches, ids, today, seed, ("sword", "axe", "bow"), 75, (28, 58), unevenness=0.7, reach=0.4, cheater=ids[0]
    )
    path = _demo_file(db)
    with Ledger.open(path, actor=_DEMO_ACTOR) as ledger, TemporaryDirectory() as folder:
        history = Path(folder) / "history.jsonl"
        with working() as work, history.open("wb") as file:
            file.writelines(to_json(event) + b"\n" for event in ladder.events())
            file.flush()
            ledger.import_files(history, work=work)
        board = ledger.leaderboard(limit=10)
        lines = (
            [line for each in ledger.statements(ids[0]) for line in each.lines]
            if ledger.find_players(ids[0]).keys() >= {ids[0]}
            else []
        )
        wins = sorted((line for line in lines if line.kind == "match" and line.result == "win"), key=lambda w: w.at)
        win = max(wins[-60:-15] or wins, key=lambda line: line.delta, default=None)
        match_id = win.match_id if win and win.match_id else "m-1"
        effect = ledger.void(match_id, reason="macro use")
    if json:
        return print_json({"db": path, "leaderboard": board, "voided": match_id, "changes": effect.changes})
    say(f"Simulated {count(matches, 'match', 'matches')} between {players:,} players, in 3 kits over 75 days.")
    say(f"Created a new ledger at {path} for them.")
    say()
    show_board(board)
    say()
    say(f"{ids[0]} has been cheating. Voiding {match_id} replays all that came after it:", bold=True)
    show_changes(effect.changes, most=10)
    say()
    say("Try next:", bold=True)
    is_off_path = Path(sys.argv[0]).name == "rating-ledger" and not which("rating-ledger")
    program = sys.argv[0] if is_off_path else "rating-ledger"
    for command in (
        f"explain {match_id}",
        f"ban {ids[0]} --void-since 30d --reason macros --dry-run",
        "whatif --set k=32",
    ):
        say(f"  {program} {command} --db {path}")
    return say(f"  {program} serve --db {path}")


def _demo_file(chosen: str | None) -> Path:
    """The file chosen or else demo.db, emptied; but never one that holds anything but an earlier demo."""
    names = [chosen] if chosen else (f"demo-{n}.db" if n > 1 else "demo.db" for n in counting(1))
    path = next((Path(name) for name in names if "://" not in name and not is_server(name) and _is_free(name)), None)
    if path is None:
        raise BadInput("--db: the demo needs a file of its own. Name one that does not exist.")
    for suffix in ("", "-wal", "-shm"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)
    return path


def _is_free(name: str) -> bool:
    try:
        with opened(name) as old:
            return old.events(limit=1)[0].actor == _DEMO_ACTOR
    except LedgerError:
        return not Path(name).exists()
