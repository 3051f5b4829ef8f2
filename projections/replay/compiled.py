"""The fold and the domain's own rule functions, compiled. Importing this loads numba."""

import inspect
from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache
from hashlib import sha256
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core.cgutils import alloca_once
from numba.extending import intrinsic, overload, register_jitable

from rating_ledger.domain import kinds, ladder, settings, standing, trace, values
from rating_ledger.domain.models import elo
from rating_ledger.projections import records
from rating_ledger.projections.records import Column, dtype_of
from rating_ledger.projections.replay import fold, rivals
from rating_ledger.projections.replay.engine import Engine
from rating_ledger.projections.tape import tape

# Nothing here allocates, and counting references to the arrays would cost more than the arithmetic.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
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


def _prefetch(states, slots, first):  # type: ignore[no-untyped-def]  # numba compares the two signatures.
    def prefetch(states, slots, first):  # type: ignore[no-untyped-def]
        if first + _LOOK_AHEAD + 1 < len(slots):
            for index in range(2):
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
_STAND_INS: dict[Any, Any] = {fold.prefetch: _prefetch, bisect_right: _bisect_right}
for _function, _stand_in in _STAND_INS.items():
    overload(_function, jit_options={**_OPTIONS, "forceinline": True})(_stand_in)
overload(fold.two_of, inline="always")(lambda room: lambda room: _on_the_stack(room))
_RULES = (kinds, standing, elo, ladder, rivals, fold)
for _module in _RULES:
    for _, _function in inspect.getmembers(_module, inspect.isfunction):
        if _function.__module__ == _module.__name__ and _function not in (*_STAND_INS, fold.two_of):
            register_jitable(forceinline=True, **_OPTIONS)(_function)

_SOURCES = (*_RULES, values, settings, trace, tape, records)
_SOURCE_HASH = sha256("".join(map(inspect.getsource, _SOURCES)).encode()).hexdigest()


def _kernels(source_hash: str) -> list[Callable[..., Any]]:
    # numba's cache watches only this file, but it keys on closures: naming the hash of the rules'
    # source in each kernel keeps an edited rule from replaying stale.
    def fold_kernel(*arguments: Any) -> int:
        _ = source_hash
        return fold.fold(*arguments)

    def cross_kernel(*arguments: Any) -> None:
        _ = source_hash
        fold.cross(*arguments)

    def show_kernel(*arguments: Any) -> None:
        _ = source_hash
        fold.show(*arguments)

    kernels = [numba.njit(k, nogil=True, **_OPTIONS) for k in (fold_kernel, cross_kernel, show_kernel)]
    try:
        for kernel in kernels:
            kernel.enable_caching()
    except RuntimeError:
        pass  # No folder is writable, so each process compiles for itself.
    return kernels


class CompiledEngine(Engine):
    fold, cross, show = map(staticmethod, _kernels(_SOURCE_HASH))

    @staticmethod
    @lru_cache(maxsize=256)
    def settings(rules: settings.Settings) -> settings.Settings:
        padded = {name: getattr(rules, name) for name in ("tier_starts", "k_from_games")}
        rules = rules._replace(**{k: v + (np.inf,) * (-len(v) % _BLOCK) for k, v in padded.items()})
        fields: list[Any] = [np.array(v, np.float64) if isinstance(v, tuple) else v for v in rules]
        return settings.Settings(*fields)

    def columns(self, rows: tape.Tape) -> tape.Tape:
        # A writable column is another type to numba, and would compile the fold a second time.
        for column in (*rows.rows, *rows.participants):
            column.setflags(write=False)
        return rows

    def numbers(self, column: Column) -> Any:
        return column

    def blank(self, record: type, size: int) -> Any:
        return np.zeros(size, dtype_of(record))

    def records(self, record: type, array: Column) -> Any:
        return array.view(np.uint8).copy().view(array.dtype)  # As records, numpy would copy field by field.

    def array(self, record: type, records: Any, which: Column | None = None) -> Column:
        array: Column = records if which is None else records.take(which)
        return array
