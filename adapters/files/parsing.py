"""Turning blocks of lines or rows into encoded events. Large files run these in worker processes."""

import marshal
import pickle
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import blake2b
from itertools import chain, compress, pairwise
from operator import lt
from zlib import crc32

from pydantic_core import from_json, to_json

from rating_ledger.adapters.files.contents import Contents
from rating_ledger.adapters.files.matches import MatchReader, Teams, row_id
from rating_ledger.adapters.files.unused import remarks_in
from rating_ledger.adapters.store.blocks import Block
from rating_ledger.domain.errors import BadInput, quoted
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
    contents: Contents = field(default_factory=Contents)
    # Of events:
    without_ids: list[int] = field(default_factory=list)
    retractions: dict[int, int] = field(default_factory=dict)  # Line, and the position that it retracts.
    # Of a table's rows, played or not:
    kits: dict[str, int] = field(default_factory=dict)  # The first line of each.
    times: "array[int]" = field(default_factory=_numbers)
    keyed_lines: "array[int]" = field(default_factory=_numbers)
    keys: "array[int]" = field(default_factory=_numbers)
    unreadable: list[tuple[str, str]] = field(default_factory=list)  # For each problem, the field and its text.
    remarks: Counter[tuple[int, str]] = field(default_factory=Counter)

    def pack(self, events: Sequence[Event]) -> "Parsed":
        block = Block.of(events)
        self.contents = Contents.of(events, block)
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


def parse_rows(name: str, job: tuple[MatchReader, bytes]) -> Parsed:
    """The job has the rows of each match. They are marshalled, which is several times quicker than pickling them."""
    (reader, games), parsed, events = job, Parsed(), list[Event]()
    times, counted = list[datetime](), list[list[str]]()
    for game in marshal.loads(games):
        (number, cells), match_id, at, rows = game[0], "", None, []
        teams: Teams = ()
        try:
            is_skipped = reader.skips and all(reader.is_skipped(cells) for _, cells in game)
            for line, cells in game:
                number = line
                if (is_skipped or not reader.skips or not reader.is_skipped(cells)) and (
                    fields := reader.fields(cells)
                ):
                    rows.append(fields)
            if not rows:
                continue
            number, cells = game[0]
            match_id, teams = reader.given_id(rows[0]), reader.teams(rows)
            at = reader.time_of_match(rows)
            if not match_id:
                match_id, key = row_id(reader.options.source, at, reader.kit(rows[0]), [*chain(*teams)])
                parsed.keyed_lines.append(number)
                parsed.keys.append(key)
            times.append(at)
            match = None if is_skipped else reader.match(rows, teams, match_id, at)
            if match and at.year not in reader.years:
                raise BadInput(f"at: {quoted(rows[0]['at'])} is centuries from the file's other dates. Mend the year.")
        except BadInput as error:
            match = None
            if not (is_skipped or (rows and at is None and reader.is_a_fixture(rows, teams))):
                match_id = match_id or "row-" + blake2b(repr((number, cells)).encode(), digest_size=8).hexdigest()
                is_dated = at and at.year in reader.years
                span = f" (The match is on lines {game[0][0]} to {game[-1][0]}.)" if game[1:] else ""
                when = iso(at) if at and is_dated else ""
                parsed.problems.append(Problem(name, number, f"{error}{span}", match_id, when))
                field = str(error).partition(":")[0]
                parsed.unreadable.append((field, rows[0].get(field, "") if rows else ""))
                continue
        if match is None:
            parsed.unplayed += 1
        else:
            events.append(match)
            counted.append(cells)
            parsed.kits.setdefault(match.kit, number)
            parsed.lines.append(number)
    # Only whether the file runs newest first is wanted, and the ends show that unless a time rises.
    rise = next(compress(pairwise(times), map(lt, times, times[1:])), None)
    parsed.times.extend(map(to_us, rise or times[:1] + times[-1:]))
    parsed.remarks = remarks_in(reader.layout, counted)
    return parsed.pack(events)
