"""A whole file, read and checked, and parked on disk until the ledger takes it."""

import marshal
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from hashlib import sha256
from itertools import islice, pairwise
from typing import IO, Any, TypeVar
from unicodedata import normalize

import numpy as np
from pydantic_core import from_json

from rating_ledger.adapters.files import dates, matches
from rating_ledger.adapters.files.headings import Headings
from rating_ledger.adapters.files.options import ReadOptions
from rating_ledger.adapters.files.parsing import Parsed, Problem, fingerprint, parse_events, parse_rows
from rating_ledger.adapters.files.source import Source
from rating_ledger.adapters.files.tables import Rows, Table, json_lines, kind_of, table_of
from rating_ledger.adapters.store.codec import Encoded, decode, encode
from rating_ledger.adapters.work import Work
from rating_ledger.domain.errors import BadInput, quoted
from rating_ledger.domain.events import EVENT_TYPES

T = TypeVar("T")
_BLOCK = 10_000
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
    blocks: list[Parsed] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    _extents: list[tuple[int, int]] = field(default_factory=list)
    _revisions: dict[int, tuple[int, int]] = field(default_factory=dict)

    def take(self, blocks: Iterable[Parsed], work: Work) -> None:
        for block in blocks:
            self.blocks.append(block)
            self._extents.append(self._park(block.packed))
            self.problems += block.problems
            block.packed = b""
            work.progress(f"Reading {self.source.name}", self.size, None)
        spellings: dict[str, tuple[str, int]] = {}
        for kit, line in (item for block in self.blocks for item in block.kits.items()):
            other, first = spellings.setdefault(normalize("NFKC", kit).casefold().rstrip("."), (kit, line))
            if other != kit:
                raise BadInput(
                    f"{self.source.name}:{line}: kit {quoted(kit)} is {quoted(other)} on line {first}, and they "
                    "would be rated apart. Spell it one way."
                )

    @property
    def size(self) -> int:
        return sum(len(block.lines) for block in self.blocks)

    def retractions(self) -> dict[int, int]:
        """Each position that the file retracts, with the last line that does so."""
        return {target: line for block in self.blocks for line, target in block.retractions.items()}

    def in_play_order(self) -> Iterator[tuple[Parsed, Sequence[int], list[Encoded]]]:
        """Each block, with its line numbers and events."""
        step = -1 if self.reading.newest_first else 1
        for index, block in list(enumerate(self.blocks))[::step]:
            yield block, block.lines[::step], self._load(index)[::step]

    def give_event_ids(self) -> None:
        """A missing id is a hash of the file's events so far, so that importing it again changes nothing."""
        last = max((index for index, block in enumerate(self.blocks) if block.without_ids), default=-1)
        history = sha256()
        for index, block in enumerate(self.blocks[: last + 1]):
            entries = self._load(index)
            payloads = [entry[1] for entry in entries]
            for start, stop in pairwise([-1, *block.without_ids]):
                history.update("".join(payloads[start + 1 : stop + 1]).encode())
                entries[stop] = _with(entries[stop], event_id=f"file-{history.hexdigest()[:32]}")
            history.update("".join(payloads[max(block.without_ids, default=-1) + 1 :]).encode())
            self._revise(index, entries, block.without_ids)

    def number_repeats(self) -> None:
        """Rows with the same time, kit and players are separate games: all but the first get a number."""
        times, lines, keys = (
            np.concatenate([np.empty(0, np.int64), *(getattr(block, name) for block in self.blocks)])
            for name in ("times", "keyed_lines", "keys")
        )
        for block in self.blocks:
            del block.times[:], block.keyed_lines[:], block.keys[:]
        self.reading.newest_first = bool(len(times) and times[0] > times[-1] and (times[1:] <= times[:-1]).all())
        order = np.lexsort((-lines if self.reading.newest_first else lines, keys))
        occurrence = np.arange(len(order)) - keys[order].searchsorted(keys[order]) + 1
        repeats = dict(zip(lines[order[occurrence > 1]].tolist(), occurrence[occurrence > 1].tolist(), strict=True))
        for problem in self.problems:
            problem.match_id += f".{repeats[problem.line]}" if problem.line in repeats else ""
        for index, block in enumerate(self.blocks if repeats else ()):
            if hits := [(place, repeats[line]) for place, line in enumerate(block.lines) if line in repeats]:
                entries = self._load(index)
                for place, count in hits:
                    entries[place] = _with(entries[place], match_id=f"{entries[place][2][1:]}.{count}")
                    block.fingerprints[place] = fingerprint(entries[place][2])
                self._revise(index, entries, [place for place, _ in hits])

    def _revise(self, index: int, entries: list[Encoded], places: list[int]) -> None:
        self._revisions[index] = self._park(marshal.dumps({place: entries[place] for place in places}))

    def _unpark(self, extent: tuple[int, int]) -> Any:
        self.spool.seek(extent[0])
        return marshal.loads(self.spool.read(extent[1]))

    def _park(self, packed: bytes) -> tuple[int, int]:
        return self.spool.seek(0, 2), self.spool.write(packed)

    def _load(self, index: int) -> list[Encoded]:
        entries: list[Encoded] = self._unpark(self._extents[index])
        for place, entry in self._unpark(self._revisions[index]).items() if index in self._revisions else ():
            entries[place] = entry
        return entries


def _with(entry: Encoded, **fields: str) -> Encoded:
    return encode(decode(0, entry[0], entry[1]).model_copy(update=fields))


def stage(source: Source, options: ReadOptions, spool: IO[bytes], work: Work) -> Staged:
    kind = kind_of(source, options.sheet)
    headings = Headings(matches.HEADINGS, options.map)
    staged = Staged(source, spool, Reading(source.name, "events in JSON"), kind)
    rough_size = source.path.stat().st_size // (150 if kind == "jsonl" else 60)
    if kind.startswith("json") and not options.map and _holds_events(source, kind):
        parse = partial(parse_events, source.name, options.kit)
        staged.take(work.map(parse, batched(json_lines(source, kind)), rough_size), work)
        staged.give_event_ids()
        return staged

    table = staged.table = table_of(source, kind, options, headings.recognise)
    columns = staged.columns = matches.locate(source.name, table.header, headings)
    reading = staged.reading = Reading(
        source.name, table.format, {f: table.header[i].strip() for f, i in columns.items()}
    )
    clock = dates.Dates(dates.zone_named(options.timezone), dates.date_format_named(options.date_format))
    reader = matches.MatchReader(clock, options.kit, options.source, table.decimal_comma)

    def times(rows: Iterable[tuple[int, list[str]]]) -> Iterator[tuple[int, str]]:
        return ((line, cells[columns["at"]][:100]) for line, cells in rows if len(cells) > columns["at"])

    def jobs(rows: Rows) -> Iterator[tuple[matches.MatchReader, Any]]:
        reading.date_format = clock.format
        for block in batched(rows):
            unusual = (text for _, text in times(block) if text[4:5] != "-")
            if reading.date_format is None and any(map(dates.EITHER_WAY.search, unusual)):
                reading.date_format = dates.settle_order(source.name, times(table.rows()))
            yield replace(reader, dates=replace(clock, format=reading.date_format)), block

    staged.take(work.map(partial(parse_rows, source.name, table.header, columns), jobs(table.rows()), rough_size), work)
    staged.number_repeats()
    return staged


def batched(items: Iterator[T]) -> Iterator[list[T]]:
    return iter(lambda: list(islice(items, _BLOCK)), [])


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
    return not shapes or any(
        str(record.get("type")) in EVENT_TYPES
        or (
            (
                len(record.keys() & {"type", "match_id", "at", "player_a", "player_b"}) >= 3
                and record.keys() >= {"match_id", "at"}
            )
            and not record.keys() & _ONLY_IN_TABLES
        )
        for record in shapes
    )
