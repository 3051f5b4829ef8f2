"""Writing refused lines to a file that can be mended and imported."""

from itertools import count
from pathlib import Path

from rating_ledger.adapters.files.columns import write_csv
from rating_ledger.adapters.files.options import ReadOptions
from rating_ledger.adapters.files.parsing import Problem
from rating_ledger.adapters.files.records import json_lines
from rating_ledger.adapters.files.staging import Staged
from rating_ledger.adapters.files.tables import UNREADABLE
from rating_ledger.domain.errors import BadInput


def write_rejects(staged: Staged, folder: Path, options: ReadOptions) -> Path:
    """The file is new: one that is being mended is never overwritten."""
    problems = {problem.line: problem for problem in staged.problems}
    stem = Path(staged.source.name.replace(" ", "-")).name.split(".")[0]
    suffix = "csv" if staged.table else "jsonl"
    names = (folder / f"{stem}.rejects{f'-{n}' if n > 1 else ''}.{suffix}" for n in count(1))
    path = next(name for name in names if not name.exists())
    try:
        with path.open("x", encoding="utf-8", newline="") as out:
            if staged.table is None:
                lines = json_lines(staged.source, staged.kind)
                out.writelines(text.rstrip("\r\n") + "\n" for line, text in lines if line in problems)
            else:
                rows = ((cells, problems[line]) for line, cells in staged.table.rows() if line in problems)
                records = [_record(staged.table.header, staged.columns, *row, options) for row in rows]
                headings = dict.fromkeys(name for record in records for name in record)
                write_csv(out, {name: [record.get(name, "") for record in records] for name in headings})
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}. Choose a folder for the rejects with --rejects.") from None
    return path


def _record(
    header: list[str], columns: dict[str, int], cells: list[str], problem: Problem, options: ReadOptions
) -> dict[str, str]:
    """A match gets all that the options said, so that it needs none again. A balance keeps its own headings."""
    readable = [] if cells[0] == UNREADABLE else cells
    is_match = "at" in columns
    record = {f if is_match else header[i]: "".join(readable[i : i + 1]).strip() for f, i in columns.items()}
    if is_match:
        record = {"match_id": ""} | record | {"match_id": problem.match_id}
        if problem.at:
            record |= {"at": problem.at} | ({"time": ""} if "time" in record else {})
        elif options.timezone != "UTC" and not record.get("timezone"):
            record["timezone"] = options.timezone
        if options.kit and not record.get("kit"):
            record["kit"] = options.kit
    original = "" if len(readable) == len(header) else " | ".join(cells[not readable :])
    return record | {"problem": problem.message, "line": str(problem.line), "original": original}
