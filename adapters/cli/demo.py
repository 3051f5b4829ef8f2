"""demo."""

import sys
from datetime import UTC, datetime, timedelta
from itertools import count as counting
from pathlib import Path
from shutil import which
from typing import Annotated

from typer import Option

from rating_ledger.adapters.cli.boards import show_board
from rating_ledger.adapters.cli.demo_ladder import DAYS, RULES, DemoLadder
from rating_ledger.adapters.cli.effects import show_changes
from rating_ledger.adapters.cli.options import Json, group, opened, text
from rating_ledger.adapters.cli.output import print_json, say, working
from rating_ledger.adapters.database.address import is_server
from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.domain.errors import BadInput, LedgerError
from rating_ledger.projections.views.naming import Names, count

app = group()
_DEMO_ACTOR = "rating-ledger demo"


@app.command(epilog="Example: rating-ledger demo --matches 20000 --players 400 --seed 7")
def demo(
    matches: Annotated[int, Option(min=1, max=10_000_000, help="Matches to simulate.")] = 5000,
    players: Annotated[int, Option(min=2, max=1_000_000, help="Players to simulate.")] = 200,
    seed: Annotated[int, Option(min=0, help="The same seed gives the same ladder.")] = 1,
    db: Annotated[str | None, text("A new file for it. Default: demo.db.", "PATH", "--db")] = None,
    json: Json = False,
) -> None:
    """Simulate a ladder in a file of its own, void a cheater's win, and show who moved."""
    path, today = _demo_file(db), datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    with Ledger.open(path, rules=RULES, actor=_DEMO_ACTOR) as ledger:
        ladder = DemoLadder(ledger, players, seed, today)
        with working() as work:
            ladder.play(matches, work)
        ledger.schedule_season("season-2", today + timedelta(days=30))
        board, cheater = ledger.leaderboard(limit=10), ladder.cheater
        match_id = _furthest_reaching_win(ledger, cheater)
        effect = ledger.void(match_id, reason="macro use")
        if json:
            return print_json({"db": path, "leaderboard": board, "voided": match_id, "changes": effect.changes})

        say(f"Simulated {count(matches, 'match', 'matches')} between {players:,} players over {DAYS} days.")
        say("They played duels, doubles and free-for-all, paired by the ledger's matchmaker.")
        say(f"Created a new ledger at {path} for them.")
        say()
        show_board(board)
        say()
        say(f"{cheater} has been cheating. Voiding {match_id} replays all that came after it:", bold=True)
        show_changes(effect.changes, Names(ledger.names), most=10)
    say()
    say("Someone else has been boosted by their alts. Try next:", bold=True)
    is_off_path = Path(sys.argv[0]).name == "rating-ledger" and not which("rating-ledger")
    program = sys.argv[0] if is_off_path else "rating-ledger"
    ban = f"ban {cheater} --void-since 30d --reason macros --dry-run"
    for command in ("suspects", f"explain {match_id}", ban, "whatif --set k=32", "serve"):
        say(f"  {program} {command} --db {path}")
    return None


def _furthest_reaching_win(ledger: Ledger, player: str) -> str:
    def reach(match_id: str) -> int:
        return len(ledger.void(match_id, reason="preview", dry_run=True).changes)

    wins = [line.match_id for line in ledger.statement(player, "sword").lines if line.result == "win" and line.match_id]
    return max(wins[-12:], key=reach, default="m-1")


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
