"""whatif, with its sweeps."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from rating_ledger.adapters.cli.comparing import show_sweep, show_whatif
from rating_ledger.adapters.cli.options import (
    DEFAULT_DB,
    RULES_HELP,
    Csv,
    Db,
    Json,
    group,
    opened,
    pairs,
    text,
)
from rating_ledger.adapters.cli.output import print_json, save_csv, save_text, say
from rating_ledger.adapters.cli.rules import note_unplayed_kits
from rating_ledger.adapters.files.columns import columns
from rating_ledger.adapters.files.rules import Rules
from rating_ledger.domain.errors import BadInput
from rating_ledger.domain.rule_tables import for_kit, settings_in_words
from rating_ledger.domain.values import checked_id
from rating_ledger.projections.views.naming import Names
from rating_ledger.projections.views.standings import Change

app = group()


@app.command(epilog="Example: rating-ledger whatif --sweep k=16,24,32,40 --sweep decay_per_day=0,2 --write best.toml")
def whatif(
    rules: Annotated[
        list[str] | None, Argument(metavar="RULES...", help=f"{RULES_HELP} Default: those in force.")
    ] = None,
    settings: Annotated[list[str] | None, text("Change a setting of each rule set.", "KEY=VALUE", "--set")] = None,
    sweep: Annotated[list[str] | None, text("Try these values, in every combination.", "KEY=A,B,C")] = None,
    kit: Annotated[str | None, text("Judge this kit alone, and try the rules on it alone.", "KIT", "--kit")] = None,
    holdout: Annotated[float, Option(help="Share of the latest matches kept out of a sweep's ranking.")] = 0.2,
    write: Annotated[Path | None, text("Write the best rules of a sweep, or the one tried, as TOML.", "FILE")] = None,
    html: Annotated[Path | None, text("Write a report with charts.", "FILE")] = None,
    csv: Csv = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """Replay the real history under other rules, and compare. It changes nothing."""
    if not (rules or settings or sweep):
        raise BadInput("Say what to try: a rules file, --set k=32 or --sweep k=16,24,32.")
    if len(rules or ()) > 1 and (sweep or write):
        raise BadInput("--sweep and --write take one rule set, not several.")
    changed = {key: _values(key, value, one=True)[0] for key, value in pairs(settings, "--set", "k=32").items()}
    grid = {key: _values(key, values) for key, values in pairs(sweep, "--sweep", "k=16,32").items()}
    with opened(db) as ledger:
        bases = [(name, Rules.load(name)) for name in rules or ()] or [("", ledger.rules())]
        if kit is not None:
            bases = [(name, ledger.rules().with_kit(checked_id(kit, "kit"), base)) for name, base in bases]
        candidates = [
            (", ".join(filter(None, [name, settings_in_words(changed)])), base.changed(**for_kit(changed, kit)))
            for name, base in bases
        ]
        for _, candidate in candidates:
            note_unplayed_kits(ledger, candidate)
        swept = ledger.sweep(grid, candidates[0][1], holdout=holdout, kit=kit) if grid else None
        if swept:
            candidates = [(settings_in_words(swept.trials[0].settings), swept.best)]
        result = ledger.whatif(*candidates, kit=kit)
        names = Names(ledger.names).load(result.players)
        if sum(entry.applies for entry in ledger.rules_history()) > 1:
            say("The rules have changed over time, but a candidate replaces them for all of it.", err=True)
    if write:
        save_text(write, db, lambda file: file.write(candidates[0][1].to_toml()))
    if html:
        from rating_ledger.adapters.cli.report import report_html

        save_text(html, db, lambda file: file.write(report_html(result, swept, names)))
    changes = [each.changes() for each in result.candidates] if csv or json else []
    if csv:
        labels = [each.name for each, found in zip(result.candidates, changes, strict=True) for _ in found]
        save_csv(csv, db, {"rules": labels} | columns([c for found in changes for c in found], Change), json)
    if json:
        listed = [vars(each) | {"changes": found} for each, found in zip(result.candidates, changes, strict=True)]
        return print_json(
            vars(result) | {"candidates": listed, "sweep": swept} | ({} if changes[1:] else {"changes": changes[0]})
        )
    if swept:
        show_sweep(swept)
    return show_whatif(result, names)


def _values(key: str, written: str, one: bool = False) -> list[Any]:
    """Values as TOML has them, except that a word needs no quotes."""
    try:
        values: list[Any] = tomllib.loads(f"values = [{written}]")["values"]
    except (tomllib.TOMLDecodeError, RecursionError):
        parts = written.split(",")
        return [written.strip()] if one or len(parts) == 1 else [_values(key, part)[0] for part in parts]
    if not values or (one and len(values) > 1):
        raise BadInput(f"{key}: give {'one value; a list goes in brackets' if one else 'at least one value'}.")
    return values
