"""Finding the objects in JSON Lines and in JSON documents."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import IO, Any

from pydantic_core import PydanticSerializationError, from_json, to_json

from rating_ledger.adapters.files.headings import MOST_LIST_ITEMS
from rating_ledger.adapters.files.source import MAX_LINE, Source
from rating_ledger.adapters.files.tables import UNREADABLE, Rows, Table, as_text
from rating_ledger.domain.errors import BadInput, quoted

_MOST_PATHS = 5000


def json_kind(source: Source, start: str, chosen: str | None) -> str | None:
    """Going by how a text starts: "jsonl", "json:PATH", or None if it is not JSON."""
    if not start or start[0] == "{":
        lines = [line for line in start.split("\n", 20)[:20] if line.strip()]
        first = parsed(lines[0]) if lines else {}
        is_wrapper = isinstance(first, dict) and len(lines) == 1 and _holds_records(first, chosen)
        is_spread = first is None and ((len(start) == MAX_LINE and len(lines) == 1) or _opens(lines))
        return f"json:{_records_in(source, chosen)}" if is_wrapper or is_spread else "jsonl"
    return f"json:{_records_in(source, chosen)}" if start[0] == "[" and start[1:].lstrip()[:1] in "{]" else None


def _opens(lines: list[str]) -> bool:
    """Whether a first line that is not JSON by itself is the start of one document, not a bad event."""
    return lines[0].rstrip()[-1] in "{[," and len(lines) > 1 and not isinstance(parsed(lines[-1]), dict)


def parsed(line: str) -> Any:
    try:
        return from_json(line)
    except ValueError:
        return None


def _holds_records(wrapper: dict[str, Any], chosen: str | None) -> bool:
    """Whether an object is no record itself. The sides of a match, and what lies deep in one, are part of it."""
    is_bare = chosen or all(isinstance(value, dict | list) for value in wrapper.values())
    return any(
        (isinstance(value, list) and key != "sides" and any(isinstance(item, dict) for item in value[:1]))
        or (isinstance(value, dict) and is_bare and _holds_records(value, "any"))
        for key, value in wrapper.items()
    )


def json_table(source: Source, kind: str) -> Table:
    """Nested fields are named by dotted path."""
    paths: dict[str, Any] = {}
    for _, line in json_lines(source, kind):
        if isinstance(record := parsed(line), dict) and len(paths) < _MOST_PATHS:
            paths |= _leaves(record)
    header = list(paths)

    def rows() -> Rows:
        for number, line in json_lines(source, kind):
            if isinstance(record := parsed(line), dict):
                leaves = _leaves(record)
                yield number, [as_text(leaves[path]) if path in leaves else "" for path in header]
            else:
                yield number, [UNREADABLE, "not a JSON object", line]

    return Table("JSON records", header, rows)


def _leaves(value: Any, path: str = "") -> dict[str, Any]:
    leaves: dict[str, Any] = {}
    for key, item in value.items() if isinstance(value, dict) else enumerate(value[:MOST_LIST_ITEMS]):
        if isinstance(item, dict | list):
            leaves |= _leaves(item, f"{path}{key}.")
        else:
            leaves[f"{path}{key}"] = item
    return leaves


def json_lines(source: Source, kind: str) -> Iterator[tuple[int, str]]:
    """Each object's text, with its line or, in a JSON document, its place in the list."""
    if kind == "jsonl":
        yield from chain.from_iterable(source.passages())
        return
    import ijson

    try:
        with source.text() as text:
            # A list inside an object has been measured already, in the search for it.
            stream = _Bounded(source.name, text, MAX_LINE if kind == "json:item" else math.inf)
            for number, item in enumerate(
                ijson.items(stream, kind.partition(":")[2], buf_size=4096, use_float=True), 1
            ):
                stream.since_record = 0
                if item != []:
                    yield number, to_json(item).decode()
    except (ijson.JSONError, PydanticSerializationError, UnicodeEncodeError) as error:
        raise _not_json(source, error) from None


def _records_in(source: Source, chosen: str | None) -> str:
    """The path to a document's list of records, in ijson's terms."""
    import ijson

    lists: dict[str, str] = {}
    try:
        with source.text() as text:
            stream = _Bounded(source.name, text)
            for prefix, event, _ in ijson.parse(stream, buf_size=4096):
                if len(prefix) > 1000:
                    raise BadInput(f"{source.name} is nested too deeply.")
                if (
                    event == "end_map"
                    and f".{prefix}.".find(".item.") == len(prefix) - 4 >= 0
                    and prefix != "sides.item"
                ):
                    lists[prefix[:-5]], stream.since_record = prefix, 0
                    if prefix == "item" or len(lists) > 100:
                        break
    except (ijson.JSONError, ValueError) as error:
        raise error if isinstance(error, BadInput) else _not_json(source, error) from None
    if len(lists) > 1 and chosen not in lists:
        raise BadInput(f"{source.name} has the lists {quoted(list(lists))}. Choose one with --sheet.")
    return lists[chosen] if chosen in lists else next(iter(lists.values()), "")


def _not_json(source: Source, error: Exception) -> BadInput:
    return BadInput(f"{source.name} is not valid JSON: {' '.join(str(error).split())[:200]}")


@dataclass
class _Bounded:
    """Text as UTF-8 for the parser, which would otherwise hold a record of any size."""

    name: str
    text: IO[str]
    most: float = MAX_LINE
    since_record: int = 0

    def read(self, size: int) -> bytes:
        self.since_record += size
        if self.since_record > self.most:
            raise BadInput(f"{self.name}: a record is over {MAX_LINE:,} characters long.")
        return self.text.read(size).encode()
