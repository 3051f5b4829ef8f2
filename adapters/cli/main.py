"""The command's entry point, and how errors become messages and exit statuses."""

import gc
import os
import signal
import sys
from importlib import import_module
from typing import Annotated

import typer

from rating_ledger.adapters.cli.options import group
from rating_ledger.adapters.cli.output import print_json, say
from rating_ledger.domain.errors import BadInput, LedgerError

_MODULES = {
    "demo": "demo",
    "starting": "init",
    "importing": "import import-ratings",
    "recording": "record tick name",
    "boards": "leaderboard standings player",
    "audit": "statement explain log",
    "watching": "flags dismiss suspects",
    "rulings": "void reinstate correct adjust retract ban unban merge ruling",
    "seasons": "season",
    "rules": "rules",
    "whatif": "whatif",
    "predicting": "calc predict balance",
    "keeping": "verify checkpoint rebuild backup export restore forget",
    "service": "serve token matchmake",
    "streaming": "changes consume",
}
_HELP = """An event-sourced rating ledger. Try `rating-ledger demo` first.

Options, including --db and --json, go after the command. A TIME is RFC 3339, a date, or an age such as 3d;
without a zone it is UTC. Exit status: 0 done, 1 a check failed or the store is at fault, 2 bad input.
"""


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"rating-ledger {version('rating-ledger')}")
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version.")] = False,
) -> None:
    pass


def app_for(command: str | None = None) -> typer.Typer:
    """Only the module that has `command` is loaded, so that quick commands start quickly."""
    app = group(help=_HELP, callback=_root, add_completion=False)
    for name in [name for name, commands in _MODULES.items() if command in commands.split()] or _MODULES:
        app.add_typer(import_module(f"rating_ledger.adapters.cli.{name}").app)
    return app


def run(arguments: list[str]) -> int:
    try:
        app_for(arguments[0] if arguments else None)(arguments, prog_name="rating-ledger")
    except SystemExit as leaving:
        # Typer has shown any usage error by now, and was still handling it when it exited.
        if "--json" in arguments and (usage := getattr(leaving.__context__, "format_message", None)):
            print_json({"error": usage()})
        return int(leaving.code or 0)
    except LedgerError as error:
        *details, summary = str(error).split("\n")
        for line in [*details, f"Error: {summary}"]:
            say(line, err=True)
        if "--json" in arguments:
            problems = getattr(error, "problems", None)
            print_json({"error": summary, "problems": problems} if problems else {"error": str(error)})
        return 2 if isinstance(error, BadInput) else 1
    return 0


def _interrupt(*_: object) -> None:
    """The first Ctrl-C lets the job tidy up. A second ends the process at once, which no transaction minds."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    raise KeyboardInterrupt


def main() -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    # Jobs make millions of small objects and almost no cycles, so frequent collections only cost time.
    gc.set_threshold(10_000_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Nothing here uses those threads, and they spin as they start.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            say(f"Error: {error}", err=True)
        status = 1
    gc.freeze()
    sys.exit(status)
