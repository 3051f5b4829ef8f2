"""The domain's records as numpy arrays. Their fields are the one schema, and nothing refers to them by position."""

from collections.abc import Iterable
from dataclasses import fields
from functools import cache
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from rating_ledger.domain.standing import Form
from rating_ledger.domain.trace import Index

T = TypeVar("T")
Column = NDArray[Any]


@cache
def dtype_of(record: type, align: bool = True) -> np.dtype[Any]:
    """Times, whose names end in `_us`, are the only whole numbers that need eight bytes."""
    types: dict[Any, str] = {float: "<f8", int: "<i4", Index: "<u4", Form: "<u2", bool: "?"}
    return np.dtype([(f.name, "<i8" if f.name.endswith("_us") else types[f.type]) for f in fields(record)], align=align)


def to_array(record: type, objects: Iterable[Any]) -> Column:
    dtype = dtype_of(record)
    return np.array(list(map(attrgetter(*dtype.names or ()), objects)), dtype)


def to_objects(record: type[T], array: Column) -> list[T]:
    return [record(*values) for values in array.tolist()]
