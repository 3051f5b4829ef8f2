"""What the ruling commands share: their options, and showing who moved."""

from collections.abc import Callable
from inspect import Signature, signature
from typing import TYPE_CHECKING, Any

from rating_ledger.adapters.cli.options import DEFAULT_DB, Actor, Db, DryRun, Json, PreviewedAt, opened
from rating_ledger.adapters.cli.output import count, emit, say, table
from rating_ledger.projections.views.receipts import points
from rating_ledger.projections.views.standings import Change

if TYPE_CHECKING:
    from rating_ledger.adapters.ledger.effects import Effect


def ruling(rule: Callable[..., "Effect"]) -> Callable[..., None]:
    """Make a command of a function that takes a ledger, the ruling's `RulingOptions`, and then options of its own."""

    def command(
        dry_run: DryRun = False,
        previewed_at: PreviewedAt = None,
        actor: Actor = None,
        db: Db = DEFAULT_DB,
        json: Json = False,
        **own: Any,
    ) -> None:
        with opened(db, actor) as ledger:
            effect = rule(ledger, {"dry_run": dry_run, "previewed_at": previewed_at}, **own)
        emit(effect, json, _show_effect)

    own, shared = (list(signature(each).parameters.values()) for each in (rule, command))
    command.__name__, command.__doc__ = rule.__name__, rule.__doc__
    command.__annotations__ = {option.name: option.annotation for option in own[2:] + shared[:-1]}
    vars(command)["__signature__"] = Signature(own[2:] + shared[:-1])
    return command


def show_changes(changes: list[Change], most: int = 40) -> None:
    def shown(rating: float | None) -> str:
        return "none" if rating is None else points(rating)

    rows = [
        (c.player, c.kit, shown(c.before), shown(c.after), points(c.delta, "+") * bool(c.delta), c.note)
        for c in changes[:most]
    ]
    table(["Player", "Kit", ">Before", ">After", ">Change", ""], rows)
    if changes[most:]:
        say(f"... and {len(changes) - most:,} more. --json lists them all.")


def show_people(effect: "Effect") -> None:
    lists = {
        "Matches": effect.matches,
        "Notify, as they played": effect.opponents,
        "Notify, as their tier changed": effect.changed_tier,
    }
    for label, items in lists.items():
        if items:
            say(f"{label} ({len(items):,}): {', '.join(items[:30])}{', ...' if items[30:] else ''}")
    if others := set(effect.notify).difference(effect.opponents, effect.changed_tier):
        say(f"{count(len(others), 'other player')} only moved.")


def _show_effect(effect: "Effect") -> None:
    if not (effect.appended or effect.changes or effect.matches):
        return say("That is already so: nothing was appended." if effect.duplicates else "No match fits.")
    show_changes(effect.changes)
    show_people(effect)
    moved, events = count(len(effect.changes), "standing"), count(effect.appended, "event")
    if not effect.appended:
        return say(f"That is already so, since position {effect.position}: nothing was appended now.", bold=True)
    if effect.dry_run:
        say(f"Dry run: {events} would change {moved}. Nothing was written.", bold=True)
        return say(f"To commit only if this still holds, replace --dry-run with --previewed-at {effect.position}.")
    return say(f"Appended {events}, changing {moved}. The log is at position {effect.position}.", bold=True)
