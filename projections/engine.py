"""Runs the fold uncompiled, and decides when a job is worth loading numba for."""

from functools import cache
from typing import Any

import numpy as np

from rating_ledger.domain.settings import Settings
from rating_ledger.domain.standing import STATE_FIELDS, State, state_values
from rating_ledger.projections.fold import cross, fold, show
from rating_ledger.projections.tape import Column, Tape

STATE = np.dtype(list(zip(STATE_FIELDS, ["f8", "i8", *["i4"] * 8], strict=True)), align=True)

# Loading numba and its cached code costs about as much as folding this many rows without it.
_ROWS_WORTH_COMPILING = 120_000
_ROWS_TOO_FEW_TO_COUNT = 5_000


class Engine:
    """The fold's three entry points, and the containers on which they run fastest."""

    fold: Any = staticmethod(fold)
    cross: Any = staticmethod(cross)
    show: Any = staticmethod(show)

    @staticmethod
    def settings(rules: Settings) -> Settings:
        return rules

    def columns(self, rows: Tape) -> Tape:
        return Tape(*[column.tolist() for column in rows])

    def blank(self, size: int) -> Any:
        return [State() for _ in range(size)]

    def seat(self, kit: Any, slots: slice, states: Column) -> None:
        kit[slots] = [State(*values) for values in states.tolist()]

    def states(self, kit: Any, slots: Any = None) -> Column:
        """The kit's standings, or those in `slots`, as an array of STATE."""
        return np.array([state_values(s) for s in (kit if slots is None else [kit[i] for i in slots])], STATE)


UNCOMPILED = Engine()
_rows_folded = 0


@cache
def compiled() -> Engine:
    from numba import config

    if config.DISABLE_JIT:
        return UNCOMPILED
    from rating_ledger.projections.compiled import CompiledEngine

    return CompiledEngine()


def prefer_compiled() -> None:
    """Run every job from now on compiled, however small."""
    engine_for(_ROWS_WORTH_COMPILING + 1)


def engine_for(rows: int) -> Engine:
    """Compile once this process has been asked for enough work, in one job or several, to repay it."""
    global _rows_folded
    if rows > _ROWS_TOO_FEW_TO_COUNT:
        _rows_folded += rows
    return compiled() if _rows_folded > _ROWS_WORTH_COMPILING else UNCOMPILED
