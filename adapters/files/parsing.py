"""Turning blocks of lines or rows into encoded events. Large files run these in worker processes."""

import marshal
import pickle
from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import blake2b
from itertools import compress, pairwise
from operator import lt
from zlib import crc32

from pydantic_core import from_json, to_json

from rating_ledger.adapters.files.cells import pick
from rating_ledger.adapters.files.matches import MatchReader
from rating_ledger.adapters.store.blocks import Block
from rating_ledger.domain.errors import BadInput
from rating_ledger.domain.events import (
    EVENT_TYPES,
    Event,
    EventRetracted,
    MatchFinished,
    StateChange,
    parse_event_json,
)
from rating_ledger.domain.values import iso, to_us


@dataclass(slots=True)
class Problem:
    """A line that was refused. A row of a table keeps the id and time that it would have had."""

    file: str
    line: int
    message: str
    match_id: str = ""
    at: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


def _numbers() -> "array[int]":
    return array("q")


@dataclass
class Parsed:
    packed: bytes = b""
    lines: "array[int]" = field(default_factory=_numbers)
    fingerprints: "array[int]" = field(default_factory=lambda: array("I"))
    problems: list[Problem] = field(default_factory=list)
    unplayed: int = 0
    offered: Sequence[int] = ()  # The events, counted in order of play, that the check had to put to the rules.
    # Of events:
    without_ids: list[int] = field(default_factory=list)
    retractions: dict[int, int] = field(default_factory=dict)  # Line, and the position that it retracts.
    # Of a table's rows, played or not:
    kits: dict[str, int] = field(default_factory=dict)  # The first line of each.
    times: "array[int]" = field(default_factory=_numbers)
    keyed_lines: "array[int]" = field(default_factory=_numbers)
    keys: "array[int]" = field(default_factory=_numbers)

    def pack(self, events: Sequence[Event]) -> "Parsed":
        block = Block.of(events)
        self.packed = pickle.dumps(block)
        self.fingerprints.extend(map(fingerprint, block.subjects))
        return self


def fingerprint(subject: str) -> int:
    """Events whose subjects have different fingerprints cannot concern each other."""
    return crc32(subject.encode())


def event_from(text: str | bytes, kit: str | None) -> Event:
    event = parse_event_json(text)
    if kit is None or "kit" in event.model_fields_set or "kit" not in EVENT_TYPES[event.type].model_fields:
        return event
    return parse_event_json(to_json(from_json(text) | {"kit": kit}))


def parse_events(name: str, kit: str | None, lines: Iterable[tuple[int, str]]) -> Parsed:
    parsed, events = Parsed(), list[Event]()
    for number, text in lines:
        try:
            event = event_from(text, kit)
        except BadInput as error:
            parsed.problems.append(Problem(name, number, str(error)))
            continue
        if type(event) is not MatchFinished:
            if isinstance(event, StateChange) and event.event_id is None:
                parsed.without_ids.append(len(events))
            elif isinstance(event, EventRetracted):
                parsed.retractions[number] = event.target_position
        events.append(event)
        parsed.lines.append(number)
    return parsed.pack(events)


def parse_rows(
    name: str,
    header: Sequence[str],
    columns: Mapping[str, int],
    job: tuple[MatchReader, bytes],
) -> Parsed:
    """The job's numbered rows are marshalled, which is several times quicker than pickling them."""
    (reader, rows), parsed, events = job, Parsed(), list[Event]()
    times: list[datetime] = []
    for number, cells in marshal.loads(rows):
        match_id, at = "", None
        try:
            if (fields := pick(cells, columns, header)) is None:
                continue
            match_id = reader.given_id(fields)
            at = reader.time(fields)
            times.append(at)
            if not match_id:
                match_id, key = reader.row_id(fields, at)
                parsed.keyed_lines.append(number)
                parsed.keys.append(key)
            match = reader.match(fields, match_id, at)
        except BadInput as error:
            match_id = match_id or "row-" + blake2b(repr((number, cells)).encode(), digest_size=8).hexdigest()
            parsed.problems.append(Problem(name, number, str(error), match_id, iso(at) if at else ""))
            continue
        if match is None:
            parsed.unplayed += 1
        else:
            events.append(match)
            parsed.kits.setdefault(match.kit, number)
            parsed.lines.append(number)
    # Only whether the file runs newest first is wanted, and the ends show that unless a time rises.
    rise = next(compress(pairwise(times), map(lt, times, times[1:])), None)
    parsed.times.extend(map(to_us, rise or times[:1] + times[-1:]))
    return parsed.pack(events)
