"""Short ways to write events, and to compare a ledger with the model."""

import json
import sqlite3
import sys
from contextlib import closing, contextmanager
from datetime import timedelta
from itertools import count
from pathlib import Path
from unittest.mock import patch

from pytest import approx

from rating_ledger import MatchFinished, RatingImported
from rating_ledger.projections import engine
from tests.histories import START
from tests.model import OPENING, Model, verdict

HERE = Path(__file__).parent
COMMAND = [sys.executable, "-m", "rating_ledger"]
_serial = count(1)


def day(number):
    return START + timedelta(days=number)


def win(winner, loser, on=1, match_id=None, **facts):
    facts = {"player_a": winner, "player_b": loser, "winner": winner, "at": day(on)} | facts
    return MatchFinished(match_id=match_id or f"match-{next(_serial)}", **facts)


def veteran(player, rating, on=0, **facts):
    """With 200 games, K is 16 and the standing is placed."""
    return RatingImported(**{"player": player, "rating": rating, "games": 200, "at": day(on)} | facts)


def ratings(ledger, **clocks):
    return {standing.player: standing.rating for standing in ledger.standings(**clocks)}


def moves(effect):
    return [(change.player, change.before, change.after) for change in effect.changes]


def board_of(entries):
    return [(entry.rank, entry.player, approx(entry.rating, abs=2e-6)) for entry in entries]


def assert_agrees(view, model, kit=None):
    expected = model.standings()
    names = next(iter(expected.values()), {})
    found = {(s.player, s.kit): {name: getattr(s, name) for name in names} for s in view.standings()}
    assert found == {key: row | {"rating": approx(row["rating"], abs=1e-6)} for key, row in expected.items()}
    assert board_of(view.leaderboard(limit=None).entries) == model.board()
    if board := model.board(kit):
        page = view.leaderboard(kit, offset=len(board) // 2, limit=3)
        assert (board_of(page.entries), page.total) == (board[len(board) // 2 :][:3], len(board))


def model_of(events):
    """For events that are all new."""
    return Model([OPENING, *events])


def model_of_file(path):
    log = [OPENING]
    for event in map(json.loads, Path(path).read_text(encoding="utf-8").splitlines()):
        log += [event] * (verdict(log, event) == "new" if len(log) < 50 else 1)
    return Model(log)


@contextmanager
def using_engine(chosen):
    with patch.object(engine, "_rows_folded", 0 if chosen is engine.UNCOMPILED else 10**9):
        yield


def sql(target, *statements):
    """Run statements behind the ledger's back, and give the last one's rows."""
    if "://" in str(target):
        import psycopg

        connection = psycopg.connect(target, autocommit=True)
    else:
        connection = sqlite3.connect(target, isolation_level=None)
    with closing(connection):
        for statement in statements:
            cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None
