"""A snapshot: the states that some players had at one moment. Each chunk has one, so a replay can begin there."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from rating_ledger.domain.standing import State
from rating_ledger.projections.records import Column, dtype_of, to_array

STATE = dtype_of(State)


class Snapshot(NamedTuple):
    slots: Column  # In rising order, each once.
    states: Column

    @classmethod
    def of(cls, states: Mapping[int, State]) -> "Snapshot":
        """From states by slot."""
        slots = sorted(states)
        return cls(np.array(slots, np.uint32), to_array(State, map(states.__getitem__, slots)))

    @classmethod
    def earliest(cls, snapshots: Iterable["Snapshot"]) -> "Snapshot":
        """Each player's state in the first of `snapshots` that has them.

        A state changes only at its player's own rows and at boundaries. So for consecutive chunks with no boundary
        among them, this is the snapshot of all their players before the first.
        """
        snapshots = [snapshot for snapshot in snapshots if len(snapshot.slots)]
        if len(snapshots) < 2:
            return snapshots[0] if snapshots else cls(np.empty(0, np.uint32), np.empty(0, STATE))
        slots, first = np.unique(np.concatenate([each.slots for each in snapshots]), return_index=True)
        return cls(slots, np.frombuffer(b"".join([each.states.data for each in snapshots]), STATE).take(first))

    def equals(self, other: "Snapshot") -> bool:
        return self.slots.tobytes() == other.slots.tobytes() and self.states.tobytes() == other.states.tobytes()

    def to_bytes(self) -> bytes:
        """Two thirds of a state's bytes are zero for everyone, and those are left out."""
        words = self.states.view(np.uint64).reshape(len(self.slots), -1)
        used = np.array([np.bitwise_or.reduce(column) for column in words.T]).view(np.uint8) != 0
        return b"".join([used.tobytes(), self.slots.tobytes(), words.view(np.uint8).T[used].tobytes()])

    @classmethod
    def from_bytes(cls, data: bytes) -> "Snapshot":
        used = np.frombuffer(data, bool, STATE.itemsize)
        size = (len(data) - used.nbytes) // (4 + int(used.sum()))
        slots, states = np.frombuffer(data, "<u4", size, used.nbytes), np.zeros((size, STATE.itemsize), np.uint8)
        states.T[used] = np.frombuffer(data, np.uint8, offset=used.nbytes + slots.nbytes).reshape(-1, size)
        return cls(slots, states.view(STATE).ravel())
