"""What the ruling commands share: their options, and showing who moved."""

from collections.abc import Callable
from functools import partial
from inspect import Signature, signature
from typing import TYPE_CHECKING, Any

from rating_ledger.adapters.cli.options import DEFAULT_DB, Actor, Db, DryRun, Json, PreviewedAt, opened
from rating_ledger.adapters.cli.output import emit, moment, say, table
from rating_ledger.domain.events import Recorded
from rating_ledger.projections.views.naming import Name, Names, count
from rating_ledger.projections.views.receipts import points
from rating_ledger.projections.views.standings import Change
from rating_ledger.projections.views.wording import event_in_words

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
            emit(effect, json, partial(_show_effect, Names(ledger.names)))

    own, shared = (list(signature(each).parameters.values()) for each in (rule, command))
    command.__name__, command.__doc__ = rule.__name__, rule.__doc__
    command.__annotations__ = {option.name: option.annotation for option in own[2:] + shared[:-1]}
    vars(command)["__signature__"] = Signature(own[2:] + shared[:-1])
    return command


def show_changes(changes: list[Change], names: Names, most: int = 40) -> None:
    def shown(rating: float | None) -> str:
        return "none" if rating is None else points(rating)

    rows = [
        (
            c.player,
            names.get(c.player),
            c.kit,
            shown(c.before),
            shown(c.after),
            points(c.delta, "+") if c.delta else "",
            c.note,
        )
        for c in changes[:most]
    ]
    table(["Player", "Name", "Kit", ">Before", ">After", ">Change", ""], rows)
    if changes[most:]:
        say(f"... and {len(changes) - most:,} more. --json lists them all.")


def record_in_words(record: Recorded, names: Names) -> str:
    by = f"by {record.actor}, {moment(record.recorded_at)} UTC, at position {record.position}"
    return f"{event_in_words(record.event, names.with_id)}, {by}."


def show_people(effect: "Effect", names: Names) -> None:
    lists: dict[str, tuple[list[str], Name]] = {
        "Matches": (effect.matches, str),
        "Void already": (effect.already_void, str),
        "Notify, as they played": (effect.opponents, names),
        "Notify, as their tier changed": (effect.changed_tier, names),
    }
    for label, (items, name) in lists.items():
        if items:
            say(f"{label} ({len(items):,}): {', '.join(map(name, items[:30]))}{', ...' if items[30:] else ''}")
    if others := set(effect.notify).difference(effect.opponents, effect.changed_tier):
        say(f"{count(len(others), 'other player')} only moved.")


def _show_effect(names: Names, effect: "Effect") -> None:
    if not (effect.appended or effect.changes or effect.matches):
        for record in effect.already[:5]:
            say(record_in_words(record, names))
        return say("That is already so: nothing was appended." if effect.duplicates else "No match fits.")
    for event in effect.events[:3]:
        say(event_in_words(event, names.with_id))
    show_changes(effect.changes, names)
    show_people(effect, names)
    moved, events = count(len(effect.changes), "standing"), count(effect.appended, "event")
    if not effect.appended:
        return say(f"That is already so, since position {effect.position}: nothing was appended now.", bold=True)
    if effect.dry_run:
        say(f"Dry run: {events} would be appended, changing {moved}. Nothing was written.", bold=True)
        return say(f"To commit only if this still holds, replace --dry-run with --previewed-at {effect.position}.")
    return say(f"Appended {events}, changing {moved}. The log is at position {effect.position}.", bold=True)
