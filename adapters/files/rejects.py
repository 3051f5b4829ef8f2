"""Writing refused lines to a file that can be mended and imported."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from rating_ledger.adapters.files.columns import write_csv
from rating_ledger.adapters.files.matches import MatchReader
from rating_ledger.adapters.files.parsing import Problem
from rating_ledger.adapters.files.records import json_lines
from rating_ledger.adapters.files.staging import Staged
from rating_ledger.adapters.files.tables import UNREADABLE, Row, Table, cell_at
from rating_ledger.domain.errors import BadInput

Record = dict[str, str]


def write_rejects(staged: Staged, folder: Path) -> Path:
    """The file is new: one that is being mended is never overwritten."""
    stem = Path(staged.source.name.replace(" ", "-")).name.split(".")[0]
    suffix = "csv" if staged.rejected else "jsonl"
    names = (folder / f"{stem}.rejects{f'-{n}' if n > 1 else ''}.{suffix}" for n in count(1))
    path = next(name for name in names if not name.exists())
    try:
        with path.open("x", encoding="utf-8", newline="") as out:
            if staged.rejected is None:
                refused, lines = {each.line for each in staged.problems}, json_lines(staged.source, staged.kind)
                out.writelines(text.rstrip("\r\n") + "\n" for line, text in lines if line in refused)
            else:
                records = list(staged.rejected(staged.problems))
                headings = dict.fromkeys(name for record in records for name in record)
                write_csv(out, {name: [record.get(name, "") for record in records] for name in headings})
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}. Choose a folder for the rejects with --rejects.") from None
    return path


def rejected_matches(
    reader: MatchReader, games: Callable[[], Iterator[list[Row]]], problems: Sequence[Problem]
) -> Iterator[Record]:
    """Every row of each match that has a problem. It gets all that the options said, so that it needs none again."""
    layout, options, by_line = reader.layout, reader.options, {problem.line: problem for problem in problems}
    for game in games():
        problem = next((by_line[line] for line, _ in game if line in by_line), None)
        for line, cells in game if problem else ():
            if problem and not reader.is_skipped(cells):
                record = {"match_id": ""} | _as_written(cells, layout.columns) | layout.constants
                with suppress(BadInput):
                    record |= reader.fields(cells) or {}
                record["match_id"] = problem.match_id
                if problem.at:
                    record |= {"at": problem.at} | ({"time": ""} if "time" in record else {})
                elif options.timezone != "UTC" and not record.get("timezone"):
                    record["timezone"] = options.timezone
                if options.kit and not record.get("kit"):
                    record["kit"] = options.kit
                yield record | _about(problem, line, cells, layout.header)


def rejected_balances(table: Table, columns: Mapping[str, int], problems: Sequence[Problem]) -> Iterator[Record]:
    """They keep their own headings."""
    by_line, headings = {each.line: each for each in problems}, {table.header[i]: i for i in columns.values()}
    for line, cells in table.rows():
        if line in by_line:
            yield _as_written(cells, headings) | _about(by_line[line], line, cells, table.header)


def _as_written(cells: list[str], columns: Mapping[str, int]) -> Record:
    readable = [] if cells[:1] == [UNREADABLE] else cells
    return {name: cell_at(readable, index) for name, index in columns.items()}


def _about(problem: Problem, line: int, cells: list[str], header: Sequence[str]) -> Record:
    is_unreadable = cells[:1] == [UNREADABLE]
    original = cells[2:] if is_unreadable else [] if len(cells) == len(header) else cells
    return {"problem": problem.message, "line": str(line), "original": " | ".join(original)}
