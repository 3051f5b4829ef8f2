"""What makes the compiled fold faster than its source alone would be. None of it changes a result.

docs/performance.md says what each earns.
"""

from bisect import bisect_right
from collections import namedtuple
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core.cgutils import alloca_once
from numba.extending import intrinsic

from rating_ledger.domain import kinds, standing
from rating_ledger.domain.models.elo import Elo
from rating_ledger.domain.settings import Settings
from rating_ledger.domain.trace import SideTrace
from rating_ledger.projections.records import Column, dtype_of
from rating_ledger.projections.replay import fold
from rating_ledger.projections.tape.tape import Tape

_LONG_RUN = 1000  # Rows. A shorter one would not repay the call.
_HUGE_PAGE = 2 << 20
_TABLED_GAPS = 1024
_BLOCK = 8
_LOOK_AHEAD = 16  # Participants.


def _prefetch_address(_: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, word = ir.PointerType(ir.IntType(8)), ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        call = builder.module.declare_intrinsic("llvm.prefetch", [pointer], shape)
        for_writing, keep_close, is_data = word(1), word(3), word(1)
        builder.call(call, [builder.inttoptr(arguments[0], pointer), for_writing, keep_close, is_data])

    return numba.void(numba.int64), emit


_touch = intrinsic(_prefetch_address)
_STATE_BYTES = dtype_of(standing.State).itemsize


def _prefetch(states, slots, first, count):  # type: ignore[no-untyped-def]  # numba compares the two signatures.
    def prefetch(states, slots, first, count):  # type: ignore[no-untyped-def]
        if first + _LOOK_AHEAD + count <= len(slots):
            for index in range(count):
                address = np.int64(states.ctypes.data) + slots[first + _LOOK_AHEAD + index] * _STATE_BYTES
                _touch(address)
                _touch(address + _STATE_BYTES - 1)

    return prefetch


def _new_pair(_: Any, room: Any) -> Any:
    # On the stack, the compiler drops every field of a trace that nothing reads.
    pair, words = numba.types.UniTuple(room.dtype, 2), ir.ArrayType(ir.IntType(64), room.dtype.size // 8)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        records = [builder.bitcast(alloca_once(builder, words), context.get_value_type(room.dtype)) for _ in range(2)]
        return context.make_tuple(builder, pair, records)

    return pair(room), emit


_on_the_stack = intrinsic(_new_pair)


def _count_reached(_: Any, address: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block = ir.VectorType(ir.DoubleType(), _BLOCK)
        steps, values = builder.load(builder.inttoptr(arguments[0], ir.PointerType(block)), align=8), block(None)
        for lane in range(_BLOCK):
            values = builder.insert_element(values, arguments[1], ir.IntType(32)(lane))
        reached = builder.bitcast(builder.fcmp_ordered("<=", steps, values), ir.IntType(_BLOCK))
        return builder.ctpop(builder.zext(reached, ir.IntType(64)))

    return numba.int64(numba.int64, numba.float64), emit


_reached_in_block = intrinsic(_count_reached)


def _bisect_right(steps, value):  # type: ignore[no-untyped-def]
    # A search would branch unpredictably, so the first steps, padded to a block, are compared all at once.
    def count(steps, value):  # type: ignore[no-untyped-def]
        reached = _reached_in_block(np.int64(steps.ctypes.data), value)
        if len(steps) > _BLOCK:
            while reached < len(steps) and steps[reached] <= value:
                reached += 1
        return reached

    return count


def _floored(points):  # type: ignore[no-untyped-def]
    return lambda points: np.floor(points)  # Python's goes through an integer.


# Plumbing that has a faster compiled form. Every rule is compiled as it is written.
STAND_INS: dict[Any, Any] = {fold.prefetch: _prefetch, bisect_right: _bisect_right, standing.floored: _floored}


def two_on_the_stack(room):  # type: ignore[no-untyped-def]
    return lambda room: _on_the_stack(room)


_elo_forecast: Any = Elo.forecast


def forecast_from_table(self: Any, side: SideTrace, other: SideTrace) -> Any:
    gap = side.strength - other.strength
    if abs(gap) < _TABLED_GAPS and int(gap) == gap:
        return self.forecasts[int(gap) + _TABLED_GAPS]
    return _elo_forecast(self, side, other)


# Elo, with its own forecasts for whole gaps worked out beforehand: all the rest of a duel waits on that power.
TabledElo: Any = cast("Any", namedtuple)("TabledElo", [*Elo._fields, "forecasts"])
for _name in ("grown", "strength", "compare", "propose", "step_of"):
    setattr(TabledElo, _name, getattr(Elo, _name))
TabledElo.forecast = forecast_from_table


@lru_cache(maxsize=16)
def _forecasts(log_odds_per_point: float) -> Column:
    model = Elo(log_odds_per_point, (), (), (), 0.0, False)
    return np.array(
        [model.forecast(SideTrace(strength=gap), SideTrace()) for gap in range(-_TABLED_GAPS, _TABLED_GAPS)]
    )


def prepared(rules: Settings) -> Settings:
    """As the stand-ins need them."""
    if isinstance(rules.model, Elo):
        rules = rules._replace(model=TabledElo(*rules.model, _forecasts(rules.model.log_odds_per_point)))
    return rules._replace(promotions=(*rules.promotions, *[np.inf] * (-len(rules.promotions) % _BLOCK)))


def zeros(size: int, dtype: np.dtype[Any]) -> Column:
    """A large array gets huge pages, which numpy asks for from twice their size on, and so far fewer page faults."""
    if size * dtype.itemsize < _HUGE_PAGE // 4:
        return np.zeros(size, dtype)
    spare = np.empty(size * dtype.itemsize + 2 * _HUGE_PAGE, np.uint8)
    aligned = spare[-spare.ctypes.data % _HUGE_PAGE :][: size * dtype.itemsize]
    aligned[:] = 0
    return aligned.view(dtype)


def spans(rows: Tape, watched: Any) -> Iterator[tuple[fold.Span, bool]]:
    """The tape in pieces, each with whether it is a long run of plain duels."""
    is_other, start, first = rows.rows.headcount != 2, 0, 0
    if len(watched):
        is_other |= watched
    if len(rows.participants.left):
        is_other |= kinds.was_deserted(rows.rows.kind)
    if not is_other.any():
        yield fold.Span(0, rows.size, 0), True
        return
    edges = np.concatenate([[-1], is_other.nonzero()[0], [rows.size]])
    for run in np.flatnonzero(edges[1:] - edges[:-1] > _LONG_RUN).tolist():
        duels_start, duels_stop = int(edges[run]) + 1, int(edges[run + 1])
        if start < duels_start:
            yield fold.Span(start, duels_start, first), False
            first += int(rows.rows.headcount[start:duels_start].sum())
        yield fold.Span(duels_start, duels_stop, first), True
        start, first = duels_stop, first + 2 * (duels_stop - duels_start)
    if start < rows.size:
        yield fold.Span(start, rows.size, first), False
