"""Many encoded events as columns, which pass between processes and into a batch without a step for each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rating_ledger.adapters.store.codec import Encoded, encode
from rating_ledger.domain import kinds
from rating_ledger.domain.admission import MATCH
from rating_ledger.domain.events import Event, MatchFinished, RulesChanged
from rating_ledger.projections.records import Column
from rating_ledger.projections.tape.rows import Row, match_row, tape_of
from rating_ledger.projections.tape.tape import Tape

_NO_ROW = Row("", 0, kinds.VOIDED, 0, (), (), ())


@dataclass(frozen=True)
class Block:
    """`kits` and `tape` have a row for each event, which is empty unless it is a new match.

    `rule_changes` has those events as they were sent, which says more than their payloads do, and None for the rest.
    """

    topics: list[str]
    payloads: list[str]
    subjects: list[str]
    rule_changes: list[RulesChanged | None]
    kits: list[str]
    tape: Tape

    @classmethod
    def of(cls, events: Sequence[Event]) -> "Block":
        columns = [list(column) for column in zip(*map(encode, events), strict=True)]
        topics, payloads, subjects = columns or ([], [], [])
        rule_changes = [event if type(event) is RulesChanged else None for event in events]
        return cls(topics, payloads, subjects, rule_changes, *_kits_and_tape(events))

    @property
    def is_new_match(self) -> Column:
        return self.tape.rows.headcount > 0

    def __len__(self) -> int:
        return len(self.topics)

    def __getitem__(self, index: int) -> Encoded:
        return Encoded(self.topics[index], self.payloads[index], self.subjects[index])

    def match_id(self, index: int) -> str:
        return self.subjects[index].removeprefix(MATCH)

    def part(self, start: int, stop: int) -> "Block":
        return self._chosen(slice(start, stop), self.tape.part(start, stop))

    def backwards(self) -> "Block":
        return self._chosen(slice(None, None, -1), self.tape.take(np.arange(len(self))[::-1]))

    def _chosen(self, which: slice, tape: Tape) -> "Block":
        encoded = self.topics[which], self.payloads[which], self.subjects[which]
        return Block(*encoded, self.rule_changes[which], self.kits[which], tape)


def _kits_and_tape(events: Sequence[Event]) -> tuple[list[str], Tape]:
    rows = [match_row(event) if type(event) is MatchFinished else _NO_ROW for event in events]
    no_positions = [0] * len(rows)
    return [row.kit for row in rows], tape_of(rows, no_positions, no_positions)
