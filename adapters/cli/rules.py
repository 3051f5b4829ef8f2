"""rules show, history and apply."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from rating_ledger.adapters.cli.effects import ruling
from rating_ledger.adapters.cli.options import (
    DEFAULT_DB,
    RULES_HELP,
    Db,
    Json,
    group,
    opened,
    text,
    time,
)
from rating_ledger.adapters.cli.output import emit, moment, safe, say, table
from rating_ledger.adapters.files.rules import Rules
from rating_ledger.domain.errors import BadInput, quoted, suggest
from rating_ledger.domain.rule_tables import settings_in_words

if TYPE_CHECKING:
    from rating_ledger.adapters.ledger.arguments import RulingOptions
    from rating_ledger.adapters.ledger.effects import Effect
    from rating_ledger.adapters.ledger.ledger import Ledger
    from rating_ledger.adapters.ledger.reading import RulesEntry

app, rules_app = group(), group(help="Show and change the rules.")
app.add_typer(rules_app, name="rules")


@rules_app.command(epilog="Example: rating-ledger rules show > mine.toml")
def show(
    rules: Annotated[str | None, Argument(help=f"{RULES_HELP} Default: the rules in force.")] = None,
    kit: Annotated[str | None, text("Show every key as it is for this kit.", "KIT", "--kit")] = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """Print the rules as commented TOML, ready to edit."""
    if rules is None:
        with opened(db) as ledger:
            found = ledger.rules()
    else:
        found = Rules.load(rules)
    found = found if kit is None else Rules.load(found.of(kit))
    emit(found, json, lambda _: typer.echo("\n".join(map(safe, found.to_toml().rstrip().split("\n")))))


@rules_app.command()
def history(db: Db = DEFAULT_DB, json: Json = False) -> None:
    """Show which rules applied when."""
    with opened(db) as ledger:
        entries = ledger.rules_history()
    rows = [
        (
            entry.record.position,
            moment(entry.record.recorded_at),
            entry.record.actor,
            f"{moment(entry.applies_from) or 'the start'} to {moment(entry.applies_until) or 'now'}"
            if entry.applies
            else "superseded",
            _in_words(entry),
            getattr(entry.record.event, "reason", None),
        )
        for entry in entries
    ]
    emit(entries, json, lambda _: table([">Position", "Recorded", "By", "Applies", "Set", "Reason"], rows))


@rules_app.command(epilog='Example: rating-ledger rules apply k32.toml --from now --reason "faster ladder"')
@ruling
def apply(
    ledger: "Ledger",
    options: "RulingOptions",
    rules: Annotated[str, Argument(help=RULES_HELP)],
    start: Annotated[str | None, text("Apply them to play from this time on.", "TIME", "--from")] = None,
    retroactive: Annotated[bool, Option("--retroactive", help="Apply them to all history.")] = False,
    reason: Annotated[str | None, text("Why. It is kept in the log.")] = None,
) -> "Effect":
    """Change the rules, from a time on or for all history."""
    if retroactive == (start is not None):
        raise BadInput("Give either --from TIME or --retroactive.")
    old, new = ledger.rules(), Rules.load(rules)
    note_unplayed_kits(ledger, new)
    effect = ledger.apply_rules(new, at=time(start, "--from"), retroactive=retroactive, reason=reason, **options)
    if changed := settings_in_words({key: value for key, (_, value) in old.differences(new).items()}):
        if effect.appended:
            say(f"This sets {changed}.", err=True)
        elif old.is_meant_by(new):
            say(f"The stored rules are older than title_reach. To adopt {changed}, write it in the file.", err=True)
    return effect


def note_unplayed_kits(ledger: "Ledger", rules: Rules) -> None:
    """A kit may get its rules before its first match, but a near miss is more likely a slip."""
    played = ledger.kits()
    for kit in sorted(rules.kits.keys() - {*played, *ledger.rules().kits}) if played else ():
        say(f"Nothing has been played in {quoted(kit)}.{suggest(kit, played)}", err=True)


def _in_words(entry: "RulesEntry") -> str:
    """Whichever is shorter: what changed, or what the rules became."""
    changed = settings_in_words({key: new for key, (_, new) in entry.changed.items()})
    return changed if 0 < len(changed) <= max(len(entry.rules.summary()), 60) else entry.rules.summary()
