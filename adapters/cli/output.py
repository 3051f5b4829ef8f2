"""Printing. All that is shown passes through here, so users' text stays text."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import typer
from pydantic_core import to_json

from rating_ledger.adapters.work import Work
from rating_ledger.domain.errors import BadInput
from rating_ledger.projections.views.naming import UNSAFE

if TYPE_CHECKING:
    from rich.progress import TaskID

_RIGHT = ">"


def safe(text: str) -> str:
    return text if text.isprintable() else UNSAFE.sub(lambda found: repr(found[0])[1:-1], text)


def say(text: str = "", *, bold: bool = False, err: bool = False) -> None:
    typer.secho(safe(text), bold=bold or None, err=err)


def moment(at: datetime | None) -> str:
    return "" if at is None else at.isoformat(" ", "seconds").removesuffix("+00:00")


def table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Plain aligned columns, never cut or wrapped, so that they can be pasted. Empty columns are left out.

    A heading that starts with > is aligned right.
    """
    from rich.cells import cell_len

    columns = []
    for heading, cells in zip(headings, zip(*rows, strict=True), strict=False):
        texts = [safe(heading.removeprefix(_RIGHT)), *("" if cell is None else safe(str(cell)) for cell in cells)]
        if any(texts[1:]):
            widths = [len(text) if text.isascii() else cell_len(text) for text in texts]
            widest, pad = max(widths), str.rjust if heading.startswith(_RIGHT) else str.ljust
            columns.append([pad(text, widest + len(text) - width) for text, width in zip(texts, widths, strict=True)])
    if lines := ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]:
        typer.secho(lines[0], bold=True)
        typer.echo("\n".join(lines[1:]))


def print_json(result: Any) -> None:
    text = to_json(result, inf_nan_mode="null").decode()
    if not text.isascii():
        text = UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode() + b"\n")


def emit(result: Any, as_json: bool, show: Callable[[Any], object]) -> None:
    if as_json:
        print_json(result)
    else:
        show(result)


def save_text(path: Path, db: str, write: Callable[[IO[str]], object]) -> None:
    """The file holds data from the ledger `db`, and is as private as that."""
    from rating_ledger.adapters.database.address import file_path, is_server
    from rating_ledger.adapters.files.writing import new_file

    with (
        new_file(path, None if is_server(db) else file_path(db)) as empty,
        empty.open("w", encoding="utf-8", newline="") as file,
    ):
        write(file)
    say(f"Wrote {path}.", err=True)


def save_csv(path: Path, db: str, columns: Mapping[str, Iterable[Any]], as_json: bool) -> None:
    from rating_ledger.adapters.files.columns import write_csv

    if str(path) != "-":
        save_text(path, db, lambda file: write_csv(file, columns))
    elif as_json:
        raise BadInput("--csv - and --json would both write to standard output. Give --csv a file.")
    else:
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
        if sys.stdout.isatty():
            columns = {name: [safe(c) if isinstance(c, str) else c for c in cells] for name, cells in columns.items()}
        write_csv(sys.stdout, columns)
        raise typer.Exit


@contextmanager
def working() -> Iterator[Work]:
    """Progress bars on standard error, if a person is watching."""
    if not sys.stderr.isatty():
        yield Work(processes=True)
        return
    from rich import progress as rich
    from rich.console import Console

    text = rich.TextColumn("{task.description}", markup=False)
    parts = text, rich.BarColumn(), rich.MofNCompleteColumn(), rich.TimeElapsedColumn()
    with rich.Progress(*parts, console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        stages: dict[str, TaskID] = {}

        def report(stage: str, done: int, total: int | None) -> None:
            if stage not in stages:
                for task in stages.values():
                    bars.update(task, visible=False)
                stages[stage] = bars.add_task(safe(stage), total=total)
            bars.update(stages[stage], completed=done)

        yield Work(report, processes=True)
