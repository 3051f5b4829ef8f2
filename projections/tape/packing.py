"""A tape as bytes. Reading them is a third of a replay, so a duel takes 29 here, against 43 in memory."""

from struct import Struct
from typing import Any

import numpy as np

from rating_ledger.projections.records import Column
from rating_ledger.projections.tape.tape import SELDOM, STILL_TRUE, TYPES, Rows, Tape

_WHOLE = ("at_us", "value", "origin", "kind")  # Widest first, so that each is aligned.
_NARROWED = ("player", "side", "place")  # Each in as few bytes as its largest number needs.
_SPARSE = ("known_from", "known_until", "headcount", *SELDOM)  # Only the entries that are not the usual one.
_USUAL = {"known_until": STILL_TRUE, "headcount": 2}  # A row is usually known from its origin, and the rest are zero.
_ENTRIES = {name: np.dtype([("index", "<u4"), ("entry", TYPES[name])]) for name in _SPARSE}
# The counts of rows and of participants, the narrowed columns' widths, and the sparse ones' counts.
_HEADER = Struct(f"<{2 + len(_NARROWED) + len(_SPARSE)}I")


def to_bytes(tape: Tape) -> bytes:
    columns = tape.columns()
    stored, header = [columns[name] for name in _WHOLE], [tape.size, len(columns["player"])]
    for name in _NARROWED:
        stored.append(columns[name].astype(np.min_scalar_type(columns[name].max())))
        header.append(stored[-1].itemsize)
    for name in _SPARSE:
        column = columns[name]
        (indexes,) = (column if name in SELDOM else column != _USUAL.get(name, tape.rows.origin)).nonzero()
        header.append(len(indexes))
        if len(indexes):
            stored.append(np.empty(len(indexes), _ENTRIES[name]))
            stored[-1]["index"], stored[-1]["entry"] = indexes, column[indexes]
    return b"".join([_HEADER.pack(*header), *(column.tobytes() for column in stored)])


def from_bytes(data: bytes, slots: int) -> Tape:
    """Compiled code checks no bounds, so this does, for a kit of so many `slots`."""
    size, headcount, *header = _HEADER.unpack_from(data)
    offset = _HEADER.size

    def read(dtype: Any, count: int) -> Column:
        nonlocal offset
        column = np.frombuffer(data, dtype, count, offset)
        offset += column.nbytes
        return column

    columns = SELDOM | {name: read(TYPES[name], size) for name in _WHOLE}
    for name, width in zip(_NARROWED, header, strict=False):
        columns[name] = read(f"<u{width}", headcount).astype(TYPES[name])
    for name, count in zip(_SPARSE, header[len(_NARROWED) :], strict=True):
        if name not in SELDOM:
            columns[name] = np.full(size, _USUAL.get(name, columns["origin"]), TYPES[name])
        elif count:
            columns[name] = np.zeros(size if name in Rows._fields else headcount, TYPES[name])
        if count:
            entries = read(_ENTRIES[name], count)
            columns[name][entries["index"]] = entries["entry"]
    if (
        offset != len(data)
        or columns["headcount"].sum(dtype=np.uint32) != headcount
        or columns["player"].max() >= slots
    ):
        raise ValueError("not a tape")
    return Tape.of(columns)
