"""verify, checkpoint, rebuild, backup, export, restore and forget."""

import gzip
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Annotated, cast

import typer
from pydantic import TypeAdapter, ValidationError
from typer import Argument

from rating_ledger.adapters.cli.options import DEFAULT_DB, Actor, Db, DryRun, Json, group, opened, text
from rating_ledger.adapters.cli.output import emit, print_json, say, working
from rating_ledger.adapters.files.source import Source
from rating_ledger.adapters.files.writing import new_file
from rating_ledger.adapters.ledger.integrity import Checkpoint, Verification
from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.domain.errors import BadInput
from rating_ledger.projections.views.naming import count

app = group()


@app.command(epilog="Example: rating-ledger verify --checkpoint monday.json")
def verify(
    checkpoint: Annotated[str | None, text("Also hold the log to what `checkpoint` printed.", "FILE")] = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """Check the hash chain, and that all derived data equals a fresh replay."""
    kept = None
    if checkpoint is not None:
        with Source.open(checkpoint) as source, source.text() as file:
            try:
                kept = TypeAdapter(Checkpoint).validate_json(file.read(10_000))
            except ValidationError:
                raise BadInput(f"{checkpoint} is not a checkpoint. Make one with `rating-ledger checkpoint`.") from None
    with opened(db) as ledger, working() as work:
        result = ledger.verify(kept, work)
    emit(result, json, _show_verification)
    raise typer.Exit(0 if result.ok else 1)


def _show_verification(result: Verification) -> None:
    if not result.ok:
        return say(f"FAILED: {result.problem}", bold=True)
    say(f"OK: {result.position:,} events are chained, and the tape and tables equal a fresh replay.", bold=True)
    say(f"Head hash         {result.hash}")
    return say(f"Standings digest  {result.digest}")


@app.command(epilog="Example: rating-ledger checkpoint > monday.json")
def checkpoint(db: Db = DEFAULT_DB, json: Json = False) -> None:
    """Print the last position and its hashes, to keep somewhere else."""
    with opened(db) as ledger, working() as work:
        kept = ledger.checkpoint(work)
    print_json(kept)


@app.command()
def rebuild(db: Db = DEFAULT_DB, json: Json = False) -> None:
    """Drop all derived data, and derive it again from the log alone."""
    with opened(db) as ledger, working() as work:
        position = ledger.rebuild(work)
    emit({"position": position}, json, lambda _: say(f"Rebuilt from {position:,} events."))


@app.command(epilog="Example: rating-ledger backup monday.db")
def backup(file: Annotated[Path, Argument(help="A new file.")], db: Db = DEFAULT_DB, json: Json = False) -> None:
    """Copy a SQLite ledger, tokens included, while it is in use. The copy is a ledger too."""
    with opened(db) as ledger:
        head = ledger.backup(file)
    emit(head, json, lambda _: say(f"Backed up {head.position:,} events to {file}. Head hash {head.hash}"))


@app.command(epilog="Example: rating-ledger export ladder.jsonl.gz")
def export(
    file: Annotated[Path | None, Argument(help="Compressed if it ends in .gz. Default: standard output.")] = None,
    players: Annotated[
        list[str] | None, text("Replace this player's id with a random token.", "PLAYER", "--forget")
    ] = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """Write the log and display names as JSON Lines."""
    forget, *others = players or [""]
    if others:
        raise BadInput("--forget takes one player. Restore that export, and export it again for the next.")
    with opened(db) as ledger, working() as work:
        if file is None or str(file) == "-":
            if json:
                raise BadInput("An export is many JSON documents. With --json, name a file to write it to.")
            ledger.export(sys.stdout.buffer, forget=forget if players else None, work=work)
            return
        with (
            new_file(file, ledger.path) as empty,
            empty.open("wb") as raw,
            gzip.GzipFile(file.name, "wb", 3, raw) if file.suffix == ".gz" else nullcontext(raw) as out,
        ):
            head = ledger.export(cast("IO[bytes]", out), forget=forget if players else None, work=work)
    emit(head, json, lambda _: say(f"Exported {head.position:,} events to {file}. Head hash {head.hash}"))


@app.command(epilog="Example: rating-ledger restore ladder.jsonl.gz --db postgresql://ledger@localhost/ladder")
def restore(
    file: Annotated[str, Argument(help='An export; "-" is standard input.')], db: Db = DEFAULT_DB, json: Json = False
) -> None:
    """Make a new ledger from an export, with the same positions, times and hashes."""
    with working() as work, Ledger.restore(file, db, work) as ledger:
        head = ledger.head()
    emit(
        head,
        json,
        lambda _: say(f"Restored {head.position:,} events to a new ledger at {ledger.location}. Head hash {head.hash}"),
    )


@app.command(epilog="Example: rating-ledger forget ben --dry-run")
def forget(
    players: Annotated[list[str], Argument(metavar="PLAYER...", help="Their ids.")],
    dry_run: DryRun = False,
    actor: Actor = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """Remove players' ids and names from the ledger, for good. Everyone else's numbers stay."""
    with opened(db, actor) as ledger, working() as work:
        result = ledger.forget(*players, dry_run=dry_run, work=work)
    what = f"{', '.join(result.ids)}, in {count(result.events, 'event')}"
    done = f"Forgot {what}. Backups and exports that were made before now still name them."
    text = f"Dry run: this would forget {what}. Nothing was written." if dry_run else done
    emit(result, json, lambda _: say(text if result.ids else "They have been forgotten already."))
