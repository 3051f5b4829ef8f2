"""The fold and the domain's own rule functions, compiled. Importing this loads numba."""

import inspect
from collections.abc import Callable
from functools import lru_cache
from hashlib import sha256
from typing import Any

import numba
import numpy as np
from numba.extending import overload, overload_method, register_jitable

from rating_ledger.domain import kinds, ladder, proposing, settings, standing, trace, values
from rating_ledger.domain.models import model
from rating_ledger.projections import records
from rating_ledger.projections.records import Column, dtype_of
from rating_ledger.projections.replay import fold, rivals, scoring, shortcuts
from rating_ledger.projections.replay.engine import Engine
from rating_ledger.projections.tape import tape

# Nothing here allocates, and counting references to the arrays would cost more than the arithmetic.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_INLINED = {**_OPTIONS, "forceinline": True}
_MODELS: list[Any] = list(map(inspect.getmodule, settings.MODELS.values()))
_RULES = (kinds, standing, model, *_MODELS, proposing, ladder, rivals, scoring, fold)
_SOURCES = (*_RULES, values, settings, trace, tape, records, shortcuts)
_SOURCE_HASH = sha256("".join(map(inspect.getsource, _SOURCES)).encode()).hexdigest()


def _functions_of(owner: Any) -> list[Any]:
    home = inspect.getmodule(owner)
    return [each for _, each in inspect.getmembers(owner, inspect.isfunction) if inspect.getmodule(each) is home]


def _register_method(name: str) -> None:
    """Each model is a type of its own to numba, so the fold is compiled for each when it is first used."""

    @overload_method(numba.types.BaseNamedTuple, name, jit_options=_INLINED)
    def method(self, *arguments):  # type: ignore[no-untyped-def]
        function = getattr(self.instance_class, name)
        return lambda self, *arguments: function(self, *arguments)


def _register() -> None:
    for function, stand_in in shortcuts.STAND_INS.items():
        overload(function, jit_options=_INLINED)(stand_in)
    overload(fold.two_of, inline="always")(shortcuts.two_on_the_stack)
    methods = [function for kind in settings.MODELS.values() for function in _functions_of(kind)]
    functions = [function for module in _RULES for function in _functions_of(module)]
    for function in (*functions, *methods, shortcuts.forecast_from_table):
        if function not in (*shortcuts.STAND_INS, fold.two_of):
            register_jitable(**_INLINED)(function)
    for name in {method.__name__ for method in methods}:
        _register_method(name)


_register()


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
def _compiled_settings(rules: Any) -> Any:
    return _with_arrays(shortcuts.prepared(rules))


def _with_arrays(value: Any) -> Any:
    if hasattr(value, "_make"):
        return value._make(map(_with_arrays, value))
    return np.array(value, np.float64) if isinstance(value, tuple) else value


class CompiledEngine(Engine):
    _fold, _fold_duels, cross, show = map(staticmethod, _kernels(_SOURCE_HASH))

    def fold(self, rules: Any, rows: tape.Tape, known_at: int, work: fold.Workspace) -> int:
        rows, kept = self.columns(rows), 0
        for (start, stop, first), is_duels in shortcuts.spans(rows, work.watched):
            unsigned: Any = np.uint64  # Or each use of a row's index would check for a minus.
            span = fold.Span(unsigned(start), unsigned(stop), first)
            if is_duels:
                self._fold_duels(rules, rows, known_at, work, span)
            else:
                kept = self._fold(rules, rows, known_at, work, span, kept)
        return kept

    def settings(self, rules: Any) -> Any:
        return _compiled_settings(rules)

    def columns(self, rows: tape.Tape) -> tape.Tape:
        # A writable column is another type to numba, and would compile the fold a second time.
        for column in (*rows.rows, *rows.participants):
            column.setflags(write=False)
        return rows

    def numbers(self, column: Column) -> Any:
        return column

    def blank(self, record: type, size: int) -> Any:
        return shortcuts.zeros(size, dtype_of(record))

    def records(self, record: type, array: Column) -> Any:
        return array.view(np.uint8).copy().view(array.dtype)  # As records, numpy would copy field by field.

    def array(self, record: type, records: Any, which: Column | None = None) -> Column:
        array: Column = records if which is None else records.take(which)
        return array
