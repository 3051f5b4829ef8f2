"""Chess games in PGN, as a table of their tags. The moves are passed over."""

import re
from collections.abc import Iterator

from rating_ledger.adapters.files.source import Source
from rating_ledger.adapters.files.tables import Rows, Table

_TAG = re.compile(r'\[(\w+)[ \t]+"((?:[^"\\\n]++|\\.)*+|.*)"[ \t]*\]')
_TAG_LINES = re.compile(r"((?:\n[ \t]*+\[.*)++)")
_FIRST_TAG = re.compile(r'(?:[%;].*\s+)*\[\w+\s+"')
_MOST_TAGS = 200
# Other tags, such as Mode and WhiteTeam, do not mean what those headings do in a table.
TAGS = {"White": "player_a", "Black": "player_b", "Result": "result", "GameId": "match_id"}
TAGS |= {"Date": "at", "Time": "time", "Timezone": "timezone"}


def is_pgn(start: str) -> bool:
    return bool(_FIRST_TAG.match(start))


def pgn_table(source: Source) -> Table:
    header = dict.fromkeys(["Date", "White", "Black", "Result"])
    for _, tags in _games(source):
        header |= dict.fromkeys(tags if len(header) < _MOST_TAGS else ())

    def rows() -> Rows:
        return ((line, [tags.get(name, "") for name in header]) for line, tags in _games(source))

    return Table("chess games in PGN", list(header), rows)


def _games(source: Source) -> Iterator[tuple[int, dict[str, str]]]:
    first, tags, has_moves = 0, dict[str, str](), False
    for number, text, found in _sections(source):
        if not found:
            has_moves = has_moves or bool(text.strip())
            continue
        if tags and (has_moves or found[0][0] in tags):
            yield first, _tidied(tags)
            tags = {}
        first, has_moves = first if tags else number, False
        tags.update([(name, re.sub(r"\\(.)", r"\1", value)) for name, value in found] if "\\" in text else found)
    if tags:
        yield first, _tidied(tags)


def _sections(source: Source) -> Iterator[tuple[int, str, list[tuple[str, str]]]]:
    """Each run of tags or of other lines, with its first line's number. Going line by line is much slower."""
    for passage in source.passages():
        number, lines = passage.first, "\n" + passage.text.replace("\r\n", "\n").replace("\r", "\n")
        for index, run in enumerate(_TAG_LINES.split(lines)):
            found = _TAG.findall(run) if index % 2 else []
            if len(dict(found)) == len(found):
                yield number, run, found
            else:  # Games with nothing between them.
                yield from ((n, line, _TAG.findall(line)) for n, line in enumerate(run[1:].split("\n"), number))
            number += run.count("\n")


def _tidied(tags: dict[str, str]) -> dict[str, str]:
    """Question marks mean that a tag is unknown, and the time in UTC is the better one."""
    known = {name: value for name, value in tags.items() if value.strip("?.:")}
    if "UTCDate" in known:
        known |= {"Date": known.pop("UTCDate"), "Time": known.pop("UTCTime", ""), "Timezone": "UTC"}
    return known
