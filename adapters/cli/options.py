"""The options that commands share, and turning their text into values."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from rating_ledger.adapters.cli.output import say
from rating_ledger.domain.errors import BadInput, quoted

if TYPE_CHECKING:
    from rating_ledger.adapters.ledger.ledger import Ledger

DEFAULT_DB = "ratings.db"
RULES_HELP = "A preset (tiered, classic, glicko2 or openskill) or a TOML file."
NEGATIVE_NUMBERS = {"ignore_unknown_options": True}


def group(**settings: Any) -> Typer:
    return Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False, **settings)


def text(help: str, metavar: str = "TEXT", *names: str) -> Any:
    return Option(*names, help=help, metavar=metavar, show_default=False)


Db = Annotated[str, Option("--db", envvar="RATING_LEDGER_DB", metavar="PATH_OR_URL", help="The ledger.")]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
Csv = Annotated[Path | None, text('Write CSV to a file, or with "-" print it.', "FILE", "--csv")]
Actor = Annotated[str | None, text("Who is recorded as doing this. Default: your login name.", "NAME")]
Kit = Annotated[str | None, text("A game mode.", "KIT", "--kit")]
Player = Annotated[str, Argument(metavar="PLAYER", help="A player's id.")]
NamedPlayer = Annotated[str, Argument(metavar="PLAYER", help="A player's id, or their exact display name.")]
At = Annotated[str | None, text("Stop at this moment of play.", "TIME")]
Dated = Annotated[str | None, text("When it happened. Default: now.", "TIME")]
KnownAt = Annotated[str | None, text("Use only what was recorded by this time or position.", "WHEN")]
Reason = Annotated[str, text("Why. It is kept in the log.")]
Winner = Annotated[str | None, text("The winner's id.", "PLAYER")]
EndingOption = Annotated[str | None, text("win, draw, timeout, disconnect or aborted.", "ENDING", "--ending")]
Duration = Annotated[float | None, text("How long it lasted.", "SECONDS")]
Damage = Annotated[float | None, text("Damage dealt by that player. It decides a timeout.", "NUMBER")]
Sides = Annotated[list[str] | None, text("A side's players, such as ada,ben. Give one for each.", "PLAYERS", "--side")]
Places = Annotated[str | None, text("Each side's place, such as 1,1,3. Default: the order of --side.", "NUMBERS")]
Scores = Annotated[str | None, text("Each side's score, such as 16,9. Without --places, they decide.", "NUMBERS")]
Left = Annotated[list[str] | None, text("Players who left before the end.", "PLAYERS", "--left")]
Score = Annotated[float | None, text("That player's score.", "NUMBER")]
Neutral = Annotated[bool, Option("--neutral", help="The first side has no advantage.")]
Meta = Annotated[list[str] | None, text("A detail for moderators, such as the server.", "KEY=VALUE")]
DryRun = Annotated[bool, Option("--dry-run", help="Show what would happen, and write nothing.")]
PreviewedAt = Annotated[int | None, text("Refuse if the dry run that gave this position no longer holds.", "POSITION")]


def opened(db: str, actor: str | None = None, *, create: bool = False) -> "Ledger":
    from rating_ledger.adapters.ledger.ledger import Ledger

    ledger = Ledger.open(db, create=create, actor=actor)
    if ledger.created:
        say(f"Created a new ledger at {ledger.location}, with tiered rules.", err=True)
    return ledger


def time(value: str | None, flag: str = "--at", *, whole_day: bool = False) -> datetime | None:
    """RFC 3339; a date or time without a zone is UTC; or now, yesterday, or an age such as 3d, 12h or 90m."""
    if value is None:
        return None
    try:
        if age := re.fullmatch(r"(\d+)([dhm])", {"now": "0m", "yesterday": "1d"}.get(value, value)):
            return datetime.now(UTC) - timedelta(minutes=int(age[1]) * {"d": 1440, "h": 60, "m": 1}[age[2]])
        time = "T23:59:59.999999" if whole_day and len(value) <= 10 else ""
        at = datetime.fromisoformat(value.upper() + time)
        return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise BadInput(
            f"{flag}: {quoted(value)} is not a time. Write 2025-03-01, 2025-03-01T18:30:00Z, yesterday or 3d."
        ) from None


def when(value: str | None, flag: str = "--known-at") -> int | datetime | None:
    return int(value) if value and value.isdecimal() and len(value) < 20 else time(value, flag)


def pairs(items: Iterable[str] | None, flag: str, example: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for item in items or ():
        key, equals, value = item.partition("=")
        if not (key.strip() and equals):
            raise BadInput(f"{flag}: {quoted(item)} needs a name and a value, as in {flag} {example}.")
        if found.setdefault(key.strip(), value) != value:
            raise BadInput(f"{flag}: {quoted(key)} is given twice.")
    return found


def span(since: str | None, until: str | None) -> dict[str, Any]:
    return {"since": time(since, "--since"), "until": time(until, "--until", whole_day=True)}
