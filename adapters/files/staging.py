"""A whole file, read and checked, and parked on disk until the ledger takes it."""

import pickle
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import sha256
from itertools import islice, pairwise, repeat
from typing import IO, TypeVar
from unicodedata import normalize

import numpy as np
from pydantic_core import from_json, to_json

from rating_ledger.adapters.files.parsing import Parsed, Problem, fingerprint
from rating_ledger.adapters.files.source import Source
from rating_ledger.adapters.files.tables import Table
from rating_ledger.adapters.store.blocks import Block
from rating_ledger.adapters.store.codec import Encoded, decode, encode
from rating_ledger.adapters.work import Work
from rating_ledger.domain.errors import BadInput, quoted
from rating_ledger.domain.events import Event, RulesChanged
from rating_ledger.domain.presets import LATER_SETTINGS
from rating_ledger.domain.values import from_us
from rating_ledger.projections.tape.sizes import BLOCK_EVENTS

T = TypeVar("T")

_MOST_BAD_LINES = 100_000  # While they are over nine in ten. Each is kept in memory.


@dataclass
class Reading:
    """How a file was understood."""

    file: str
    format: str
    columns: dict[str, str] = field(default_factory=dict)
    date_format: str | None = None
    newest_first: bool = False
    rejects_file: str | None = None
    layout: str | None = None
    unused: list[str] = field(default_factory=list)  # Columns.
    notes: list[str] = field(default_factory=list)
    first_at: datetime | None = None  # Of its matches.
    last_at: datetime | None = None
    players: int = 0
    shapes: dict[str, int] = field(default_factory=dict)  # How many matches are 1 v 1, of 8 players, and so on.


@dataclass
class Staged:
    source: Source
    spool: IO[bytes]
    reading: Reading
    kind: str = ""
    table: Table | None = None
    rejected: Callable[[list[Problem]], Iterable[dict[str, str]]] | None = None  # A table's rows, for the rejects file.
    players: Counter[str] = field(default_factory=Counter)  # In the order that they first appear.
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
            self.players.update(filter(None, part.contents.players.split("\0")))
            self.size, part.packed, part.contents.players = self.size + len(part.lines), b"", ""
            if len(self.problems) > max(_MOST_BAD_LINES, 9 * self.size):
                raise BadInput(
                    f"Over {_MOST_BAD_LINES:,} lines are bad and few are good, so the rest was not read and nothing "
                    f"was stored. The first is {self.problems[0]}"
                )
            work.progress(f"Reading {self.source.name}", self.size, None)
        self._sum_up()
        spellings: dict[str, tuple[str, int]] = {}
        for kit, line in (item for part in self.parts for item in part.kits.items()):
            other, first = spellings.setdefault(normalize("NFKC", kit).casefold().rstrip("."), (kit, line))
            if other != kit:
                raise BadInput(
                    f"{self.source.name}:{line}: kit {quoted(kit)} is {quoted(other)} on line {first}, and they "
                    "would be rated apart. Spell it one way."
                )

    def _sum_up(self) -> None:
        reading, contents = self.reading, [part.contents for part in self.parts if part.contents.shapes]
        reading.players = len(self.players)
        reading.shapes = dict(sum((each.shapes for each in contents), Counter()).most_common())
        if contents:
            reading.first_at = from_us(min(each.first_us for each in contents))
            reading.last_at = from_us(max(each.last_us for each in contents))

    def ends(self, count: int) -> list[list[Event]]:
        """Its first few events, and its last few, last first."""
        filled = [index for index, part in enumerate(self.parts) if part.lines]
        blocks = [self._load(filled[0]), self._load(filled[-1]).backwards()] if filled else []
        return [list(map(decode, repeat(0), block.topics[:count], block.payloads[:count])) for block in blocks]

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

    def number_repeats(self, newest_first: bool) -> None:
        """Rows with the same time, kit and players are separate games: all but the first get a number."""
        times, lines, keys = (
            np.concatenate([np.empty(0, np.int64), *(getattr(part, name) for part in self.parts)])
            for name in ("times", "keyed_lines", "keys")
        )
        for part in self.parts:
            del part.times[:], part.keyed_lines[:], part.keys[:]
        self.reading.newest_first = newest_first or bool(
            len(times) and times[0] > times[-1] and (times[1:] <= times[:-1]).all()
        )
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
