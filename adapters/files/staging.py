"""A whole file, read and checked, and parked on disk until the ledger takes it."""

import marshal
import pickle
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from hashlib import sha256
from itertools import islice, pairwise
from typing import IO, Any, TypeVar
from unicodedata import normalize

import numpy as np
from pydantic_core import from_json, to_json

from rating_ledger.adapters.files import dates, matches
from rating_ledger.adapters.files.headings import Headings
from rating_ledger.adapters.files.options import ReadOptions
from rating_ledger.adapters.files.parsing import Parsed, Problem, fingerprint, parse_events, parse_rows
from rating_ledger.adapters.files.records import json_lines
from rating_ledger.adapters.files.source import Source
from rating_ledger.adapters.files.tables import Rows, Table, kind_of, table_of
from rating_ledger.adapters.store.blocks import Block
from rating_ledger.adapters.store.codec import Encoded, decode, encode
from rating_ledger.adapters.work import Work
from rating_ledger.domain.errors import BadInput, quoted
from rating_ledger.domain.events import EVENT_TYPES, RulesChanged, parse_event
from rating_ledger.domain.presets import LATER_SETTINGS
from rating_ledger.projections.tape.sizes import BLOCK_EVENTS

T = TypeVar("T")
_ONLY_IN_TABLES = {"score", "score_a", "score_b", "result", "loser"}


@dataclass
class Reading:
    """How a file was understood."""

    file: str
    format: str
    columns: dict[str, str] = field(default_factory=dict)
    date_format: str | None = None
    newest_first: bool = False
    rejects_file: str | None = None


@dataclass
class Staged:
    source: Source
    spool: IO[bytes]
    reading: Reading
    kind: str = ""
    table: Table | None = None
    columns: dict[str, int] = field(default_factory=dict)
    parts: list[Parsed] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    size: int = 0
    _offsets: list[int] = field(default_factory=list)
    _revisions: defaultdict[int, list[tuple[int, Encoded, RulesChanged | None]]] = field(
        default_factory=lambda: defaultdict(list)
    )

    def take(self, parts: Iterable[Parsed], work: Work) -> None:
        for part in parts:
            self.parts.append(part)
            self._offsets.append(self.spool.seek(0, 2))
            self.spool.write(part.packed)
            self.problems += part.problems
            self.size, part.packed = self.size + len(part.lines), b""
            work.progress(f"Reading {self.source.name}", self.size, None)
        spellings: dict[str, tuple[str, int]] = {}
        for kit, line in (item for part in self.parts for item in part.kits.items()):
            other, first = spellings.setdefault(normalize("NFKC", kit).casefold().rstrip("."), (kit, line))
            if other != kit:
                raise BadInput(
                    f"{self.source.name}:{line}: kit {quoted(kit)} is {quoted(other)} on line {first}, and they "
                    "would be rated apart. Spell it one way."
                )

    def retractions(self) -> dict[int, int]:
        """Each position that the file retracts, with the last line that does so."""
        return {target: line for part in self.parts for line, target in part.retractions.items()}

    def in_play_order(self) -> Iterator[tuple[Parsed, Sequence[int], Block]]:
        """Each part, with its line numbers and events."""
        step = -1 if self.reading.newest_first else 1
        for index, part in list(enumerate(self.parts))[::step]:
            block = self._load(index)
            yield part, part.lines[::step], block.backwards() if self.reading.newest_first else block

    def give_event_ids(self) -> None:
        """A missing id is a hash of the file's events so far, so that importing it again changes nothing."""
        last = max((index for index, part in enumerate(self.parts) if part.without_ids), default=-1)
        history = sha256()
        for index, part in enumerate(self.parts[: last + 1]):
            block = self._load(index)
            texts = list(map(_as_first_released, block.payloads, block.rule_changes))
            for start, stop in pairwise([-1, *part.without_ids]):
                history.update("".join(texts[start + 1 : stop + 1]).encode())
                self._revise(index, block, stop, event_id=f"file-{history.hexdigest()[:32]}")
            history.update("".join(texts[max(part.without_ids, default=-1) + 1 :]).encode())

    def number_repeats(self) -> None:
        """Rows with the same time, kit and players are separate games: all but the first get a number."""
        times, lines, keys = (
            np.concatenate([np.empty(0, np.int64), *(getattr(part, name) for part in self.parts)])
            for name in ("times", "keyed_lines", "keys")
        )
        for part in self.parts:
            del part.times[:], part.keyed_lines[:], part.keys[:]
        self.reading.newest_first = bool(len(times) and times[0] > times[-1] and (times[1:] <= times[:-1]).all())
        order = np.lexsort((-lines if self.reading.newest_first else lines, keys))
        occurrence = np.arange(len(order)) - keys[order].searchsorted(keys[order]) + 1
        repeats = dict(zip(lines[order[occurrence > 1]].tolist(), occurrence[occurrence > 1].tolist(), strict=True))
        for problem in self.problems:
            problem.match_id += f".{repeats[problem.line]}" if problem.line in repeats else ""
        for index, part in enumerate(self.parts if repeats else ()):
            if hits := [(place, repeats[line]) for place, line in enumerate(part.lines) if line in repeats]:
                block = self._load(index)
                for place, count in hits:
                    self._revise(index, block, place, match_id=f"{block.match_id(place)}.{count}")

    def _revise(self, index: int, block: Block, place: int, **fields: str) -> None:
        event = block.rule_changes[place] or decode(0, block.topics[place], block.payloads[place])
        entry = encode(event := event.model_copy(update=fields))
        self._revisions[index].append((place, entry, event if isinstance(event, RulesChanged) else None))
        self.parts[index].fingerprints[place] = fingerprint(entry.subject)

    def _load(self, index: int) -> Block:
        self.spool.seek(self._offsets[index])
        block: Block = pickle.load(self.spool)
        for place, entry, change in self._revisions[index]:
            block.subjects[place], block.payloads[place], block.rule_changes[place] = (
                entry.subject,
                entry.payload,
                change,
            )
        return block


def stage(source: Source, options: ReadOptions, spool: IO[bytes], work: Work) -> Staged:
    kind = kind_of(source, options.sheet)
    headings = Headings(matches.HEADINGS, options.map)
    staged = Staged(source, spool, Reading(source.name, "events in JSON"), kind)
    rough_size = source.path.stat().st_size // (150 if kind == "jsonl" else 60)
    if kind.startswith("json") and not options.map and _holds_events(source, kind):
        parse = partial(parse_events, source.name, options.kit)
        parts = source.passages() if kind == "jsonl" else batched(json_lines(source, kind))
        staged.take(work.map(parse, parts, rough_size), work)
        staged.give_event_ids()
        return staged

    table = staged.table = table_of(source, kind, options, headings.recognise)
    columns = staged.columns = matches.locate(source.name, table.header, headings)
    reading = staged.reading = Reading(
        source.name, table.format, {f: table.header[i].strip() for f, i in columns.items()}
    )
    clock = dates.Dates(dates.zone_named(options.timezone), dates.date_format_named(options.date_format))
    reader = matches.MatchReader(clock, options.kit, options.source, table.decimal_comma)

    def unusual_times(rows: Iterable[tuple[int, list[str]]], at: int = columns["at"]) -> Iterator[tuple[int, str]]:
        return ((line, cells[at][:100]) for line, cells in rows if len(cells) > at and cells[at][4:5] != "-")

    def jobs(rows: Rows) -> Iterator[tuple[matches.MatchReader, bytes]]:
        reading.date_format = clock.format
        for block in batched(rows):
            if reading.date_format is None and any(dates.EITHER_WAY.search(text) for _, text in unusual_times(block)):
                reading.date_format = dates.settle_order(source.name, unusual_times(table.rows()))
            yield replace(reader, dates=replace(clock, format=reading.date_format)), marshal.dumps(block, 2)

    staged.take(work.map(partial(parse_rows, source.name, table.header, columns), jobs(table.rows()), rough_size), work)
    staged.number_repeats()
    return staged


def _as_first_released(payload: str, change: RulesChanged | None) -> str:
    """Settings that a file never mentions must not change the ids that its events were given before those existed."""
    if change is None:
        return payload
    unsaid = LATER_SETTINGS | (
        {} if change.rules.states_reach else {"title_reach": change.rules.as_table()["title_reach"]}
    )
    event = from_json(payload)
    event["rules"] = {key: value for key, value in event["rules"].items() if key not in unsaid or value != unsaid[key]}
    return to_json(event).decode()


def batched(items: Iterator[T]) -> Iterator[list[T]]:
    return iter(lambda: list(islice(items, BLOCK_EVENTS)), [])


def _holds_events(source: Source, kind: str) -> bool:
    """Whether a JSON file is in the ledger's own shape, and so is held to it."""
    records = []
    for _, line in islice(json_lines(source, kind), 20):
        try:
            records.append(from_json(line))
        except ValueError:
            continue
    shapes = [record for record in records if isinstance(record, dict)]
    if any("rating_ledger_export" in record for record in shapes):
        raise BadInput(f"{source.name} is an export. Make a ledger from it with `restore`.")
    return (
        not shapes
        or all(map(_is_an_event, shapes))
        or any(
            str(record.get("type")) in EVENT_TYPES
            or isinstance(record.get("sides"), list)
            or (
                (
                    len(record.keys() & {"type", "match_id", "at", "player_a", "player_b"}) >= 3
                    and record.keys() >= {"match_id", "at"}
                )
                and not record.keys() & _ONLY_IN_TABLES
            )
            for record in shapes
        )
    )


def _is_an_event(record: dict[str, Any]) -> bool:
    try:
        return bool(parse_event(record))
    except BadInput:
        return False
