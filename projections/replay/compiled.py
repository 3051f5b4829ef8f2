"""The fold and the domain's own rule functions, compiled. Importing this loads numba."""

import inspect
from bisect import bisect_right
from collections import namedtuple
from collections.abc import Callable, Iterator
from functools import lru_cache
from hashlib import sha256
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core.cgutils import alloca_once
from numba.extending import intrinsic, overload, overload_method, register_jitable

from rating_ledger.domain import kinds, ladder, proposing, settings, standing, trace, values
from rating_ledger.domain.models import elo, glicko2, model, openskill
from rating_ledger.projections import records
from rating_ledger.projections.records import Column, dtype_of
from rating_ledger.projections.replay import fold, rivals, scoring
from rating_ledger.projections.replay.engine import Engine
from rating_ledger.projections.tape import tape

# Nothing here allocates, and counting references to the arrays would cost more than the arithmetic.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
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


# Plumbing that has a faster compiled form. Every rule is compiled as it is written.
_STAND_INS: dict[Any, Any] = {
    fold.prefetch: _prefetch,
    standing.floored: lambda points: lambda points: np.floor(points),
    bisect_right: _bisect_right,
}
for _function, _stand_in in _STAND_INS.items():
    overload(_function, jit_options={**_OPTIONS, "forceinline": True})(_stand_in)
overload(fold.two_of, inline="always")(lambda room: lambda room: _on_the_stack(room))
_RULES = (kinds, standing, model, elo, glicko2, openskill, proposing, ladder, rivals, scoring, fold)
for _module in _RULES:
    for _, _function in inspect.getmembers(_module, inspect.isfunction):
        if _function.__module__ == _module.__name__ and _function not in (*_STAND_INS, fold.two_of):
            register_jitable(forceinline=True, **_OPTIONS)(_function)


class _TabledElo(namedtuple("_TabledElo", [*elo.Elo._fields, "forecasts"])):  # type: ignore[misc]
    """Elo, with its own forecasts worked out beforehand for whole gaps. The rest of a duel waits on that power."""

    grown, strength, compare, propose, step_of = (
        elo.Elo.grown,
        elo.Elo.strength,
        elo.Elo.compare,
        elo.Elo.propose,
        elo.Elo.step_of,
    )

    def forecast(self, side: Any, other: Any) -> Any:
        gap = side.strength - other.strength
        if abs(gap) < _TABLED_GAPS and int(gap) == gap:
            return self.forecasts[int(gap) + _TABLED_GAPS]
        return _forecast(self, side, other)


_forecast = elo.Elo.forecast
register_jitable(forceinline=True, **_OPTIONS)(_TabledElo.forecast)


@lru_cache(maxsize=16)
def _forecasts(model: Any) -> Any:
    return np.array(
        [model.forecast(trace.SideTrace(strength=gap), trace.SideTrace()) for gap in range(-_TABLED_GAPS, _TABLED_GAPS)]
    )


def _compile_method(name: str) -> None:
    """Each model is a type of its own to numba, so the fold is compiled for each when it is first used."""

    @overload_method(numba.types.BaseNamedTuple, name, jit_options={**_OPTIONS, "forceinline": True})
    def method(self, *arguments):  # type: ignore[no-untyped-def]
        function = getattr(self.instance_class, name)
        return lambda self, *arguments: function(self, *arguments)


_METHODS = [
    m for kind in settings.MODELS.values() for m in inspect.getmembers(kind, inspect.isfunction) if m[0][0] != "_"
]
for _, _function in _METHODS:
    register_jitable(forceinline=True, **_OPTIONS)(_function)
for _name in dict(_METHODS):
    _compile_method(_name)

_SOURCES = (*_RULES, values, settings, trace, tape, records)
_SOURCE_HASH = sha256("".join(map(inspect.getsource, _SOURCES)).encode()).hexdigest()


def _kernels(source_hash: str) -> list[Callable[..., Any]]:
    # numba's cache watches only this file, but it keys on closures: naming the hash of the rules'
    # source in each kernel keeps an edited rule from replaying stale.
    def fold_kernel(rules: Any, rows: Any, known_at: int, work: Any, span: Any, kept: int) -> int:
        _ = source_hash
        return fold.fold(rules, rows, known_at, work, span, kept)

    def duels_kernel(rules: Any, rows: Any, known_at: int, work: Any, span: Any) -> None:
        _ = source_hash
        fold.fold_duels(rules, rows, known_at, work, span)

    def cross_kernel(*arguments: Any) -> None:
        _ = source_hash
        fold.cross(*arguments)

    def show_kernel(*arguments: Any) -> None:
        _ = source_hash
        fold.show(*arguments)

    kernels = [
        numba.njit(k, nogil=True, no_cfunc_wrapper=True, **_OPTIONS)
        for k in (fold_kernel, duels_kernel, cross_kernel, show_kernel)
    ]
    try:
        for kernel in kernels:
            kernel.enable_caching()
    except RuntimeError:
        pass  # No folder is writable, so each process compiles for itself.
    return kernels


@lru_cache(maxsize=256)
def _padded_arrays(rules: Any) -> Any:
    if isinstance(rules.model, elo.Elo):
        rules = rules._replace(model=_TabledElo(*rules.model, _forecasts(rules.model)))
    padding = (np.inf,) * (-len(rules.promotions) % _BLOCK)
    return _with_arrays(rules._replace(promotions=(*rules.promotions, *padding)))


def _with_arrays(value: Any) -> Any:
    if hasattr(value, "_make"):
        return value._make(map(_with_arrays, value))
    return np.array(value, np.float64) if isinstance(value, tuple) else value


def _spans(rows: tape.Tape, watched: Any) -> Iterator[tuple[fold.Span, bool]]:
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


class CompiledEngine(Engine):
    _fold, _fold_duels, cross, show = map(staticmethod, _kernels(_SOURCE_HASH))

    def fold(self, rules: Any, rows: tape.Tape, known_at: int, work: fold.Workspace) -> int:
        rows, kept = self.columns(rows), 0
        for (start, stop, first), is_duels in _spans(rows, work.watched):
            span = fold.Span(np.uint64(start), np.uint64(stop), first)  # type: ignore[arg-type]  # Or each use would check for a minus.
            if is_duels:
                self._fold_duels(rules, rows, known_at, work, span)
            else:
                kept = self._fold(rules, rows, known_at, work, span, kept)
        return kept

    def settings(self, rules: Any) -> Any:
        return _padded_arrays(rules)

    def columns(self, rows: tape.Tape) -> tape.Tape:
        # A writable column is another type to numba, and would compile the fold a second time.
        for column in (*rows.rows, *rows.participants):
            column.setflags(write=False)
        return rows

    def numbers(self, column: Column) -> Any:
        return column

    def blank(self, record: type, size: int) -> Any:
        dtype = dtype_of(record)
        if size * dtype.itemsize < _HUGE_PAGE // 4:
            return np.zeros(size, dtype)
        # numpy asks for huge pages from twice their size on. Aligned to one, each state is also one cache line.
        spare = np.empty(size * dtype.itemsize + 2 * _HUGE_PAGE, np.uint8)
        aligned = spare[-spare.ctypes.data % _HUGE_PAGE :][: size * dtype.itemsize]
        aligned[:] = 0
        return aligned.view(dtype)

    def records(self, record: type, array: Column) -> Any:
        return array.view(np.uint8).copy().view(array.dtype)  # As records, numpy would copy field by field.

    def array(self, record: type, records: Any, which: Column | None = None) -> Column:
        array: Column = records if which is None else records.take(which)
        return array
