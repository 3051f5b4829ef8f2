"""A chunk's opening: the states that its players had before it. With it, a replay can begin at that chunk."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rating_ledger.projections.engine import STATE
from rating_ledger.projections.tape import Column, Tape


def slots_in(rows: Tape) -> Column:
    """In rising order, each once."""
    slots = np.sort(np.concatenate([rows.a, rows.b]))
    once: Column = slots[np.append(True, slots[1:] != slots[:-1])]
    return once


class Opening(NamedTuple):
    slots: Column  # As `slots_in` gives them.
    states: Column

    @classmethod
    def joined(cls, openings: Sequence["Opening"]) -> "Opening":
        """Of consecutive chunks with no boundary among them: each player's earliest state."""
        slots, first = np.unique(np.concatenate([each.slots for each in openings]), return_index=True)
        return cls(slots, np.concatenate([each.states for each in openings]).take(first))

    def to_bytes(self) -> bytes:
        """Over half of a state's bytes are zero for everyone, and those are left out."""
        words = self.states.view(np.uint64).reshape(len(self.slots), -1)
        used = np.array([np.bitwise_or.reduce(column) for column in words.T]).view(np.uint8) > 0
        return used.tobytes() + words.view(np.uint8).T[used].tobytes()

    @classmethod
    def from_bytes(cls, data: bytes, rows: Tape) -> "Opening":
        slots, used = slots_in(rows), np.frombuffer(data, bool, STATE.itemsize)
        states = np.zeros((len(slots), STATE.itemsize), np.uint8)
        states.T[used] = np.frombuffer(data, np.uint8, offset=STATE.itemsize).reshape(used.sum(), len(slots))
        return cls(slots, states.view(STATE).ravel())
