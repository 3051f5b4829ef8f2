"""void, reinstate, correct, adjust, retract, ban and unban."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from rating_ledger.adapters.cli.options import (
    DEFAULT_DB,
    NEGATIVE_NUMBERS,
    Actor,
    Damage,
    Dated,
    Db,
    DryRun,
    Duration,
    EndingOption,
    Json,
    Kit,
    Meta,
    Player,
    PreviewedAt,
    Reason,
    Winner,
    group,
    opened,
    pairs,
    text,
    time,
)
from rating_ledger.adapters.cli.output import count, emit, say, table
from rating_ledger.domain.errors import BadInput
from rating_ledger.projections.receipts import points
from rating_ledger.projections.seats import Change

if TYPE_CHECKING:
    from rating_ledger.adapters.ledger.rulings import Effect

app = group()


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


def show_effect(effect: "Effect") -> None:
    if not effect.appended:
        return say("That is already so: nothing was appended." if effect.duplicates else "No match fits.")
    show_changes(effect.changes)
    for label, items in (("Matches", effect.matches), ("Notify", effect.notify)):
        if items:
            say(f"{label} ({len(items):,}): {', '.join(items[:30])}{', ...' * bool(items[30:])}")
    moved, events = count(len(effect.changes), "standing"), count(effect.appended, "event")
    if effect.dry_run:
        say(f"Dry run: {events} would change {moved}. Nothing was written.", bold=True)
        return say(f"To commit only if this still holds, replace --dry-run with --previewed-at {effect.position}.")
    return say(f"Appended {events}, changing {moved}. The log is at position {effect.position}.", bold=True)


@app.command(epilog='Example: rating-ledger void --meta server=eu-1 --since 2h --reason "server crash" --dry-run')
def void(
    reason: Reason,
    match_ids: Annotated[list[str] | None, Argument(metavar="MATCH_ID...", help="The matches.")] = None,
    player: Annotated[str | None, text("All matches of this player.", "PLAYER", "--player")] = None,
    kit: Annotated[str | None, text("All matches in this kit.", "KIT", "--kit")] = None,
    since: Annotated[str | None, text("All matches from this time on.", "TIME")] = None,
    until: Annotated[str | None, text("All matches up to this time, or to the end of this date.", "TIME")] = None,
    meta: Annotated[list[str] | None, text("All matches with this in their meta.", "KEY=VALUE")] = None,
    dry_run: DryRun = False,
    previewed_at: PreviewedAt = None,
    actor: Actor = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """Leave matches out, as if never played: those named, or all that meet every filter."""
    with opened(db, actor) as ledger:
        effect = ledger.void(
            *match_ids or (),
            reason=reason,
            player=player,
            kit=kit,
            since=time(since, "--since"),
            until=time(until, "--until", whole_day=True),
            meta=pairs(meta, "--meta", "server=eu-1"),
            dry_run=dry_run,
            previewed_at=previewed_at,
        )
    emit(effect, json, show_effect)


@app.command(epilog='Example: rating-ledger reinstate m-17 --reason "appeal upheld"')
def reinstate(
    match_ids: Annotated[list[str], Argument(metavar="MATCH_ID...", help="The matches.")],
    reason: Reason,
    dry_run: DryRun = False,
    previewed_at: PreviewedAt = None,
    actor: Actor = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """Count voided matches again."""
    with opened(db, actor) as ledger:
        emit(ledger.reinstate(*match_ids, reason=reason, dry_run=dry_run, previewed_at=previewed_at), json, show_effect)


@app.command(epilog='Example: rating-ledger correct m-17 --winner ben --reason "sides were swapped"')
def correct(
    match_id: Annotated[str, Argument(help="The match.")],
    reason: Reason,
    winner: Winner = None,
    ending: EndingOption = None,
    player_a: Annotated[str | None, text("The first player.", "PLAYER")] = None,
    player_b: Annotated[str | None, text("The second player.", "PLAYER")] = None,
    kit: Kit = None,
    at: Annotated[str | None, text("When it ended.", "TIME")] = None,
    duration: Duration = None,
    damage_a: Damage = None,
    damage_b: Damage = None,
    meta: Meta = None,
    dry_run: DryRun = False,
    previewed_at: PreviewedAt = None,
    actor: Actor = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """Replace some of a match's facts. The others stay."""
    given = {"winner": winner, "ending": ending, "player_a": player_a, "player_b": player_b, "kit": kit, "at": time(at)}
    numbers = {"duration": duration, "damage_a": damage_a, "damage_b": damage_b}
    stated = given | numbers | {"meta": pairs(meta, "--meta", "server=eu-1") or None}
    if not (facts := {name: value for name, value in stated.items() if value is not None}):
        raise BadInput("Say what was wrong, with an option such as --winner.")
    with opened(db, actor) as ledger:
        effect = ledger.correct(match_id, facts, reason=reason, dry_run=dry_run, previewed_at=previewed_at)
    emit(effect, json, show_effect)


@app.command(
    epilog='Example: rating-ledger adjust ada -25 --kit sword --reason "left a final"',
    context_settings=NEGATIVE_NUMBERS,
)
def adjust(
    player: Player,
    delta: Annotated[float, Argument(help="Points to add; negative to take away.")],
    reason: Reason,
    kit: Annotated[str, text("The game mode.", "KIT", "--kit")] = "default",
    at: Dated = None,
    adjustment_id: Annotated[str | None, text("With an id, sending it again is harmless.", "ID", "--id")] = None,
    dry_run: DryRun = False,
    previewed_at: PreviewedAt = None,
    actor: Actor = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """Add points to a rating by hand. Ceilings do not apply; the floor does."""
    with opened(db, actor) as ledger:
        effect = ledger.adjust(
            player,
            delta,
            reason=reason,
            kit=kit,
            at=time(at),
            adjustment_id=adjustment_id,
            dry_run=dry_run,
            previewed_at=previewed_at,
        )
    emit(effect, json, show_effect)


@app.command(epilog='Example: rating-ledger retract 4182 --reason "ended a day early"')
def retract(
    position: Annotated[int, Argument(help="Its position, from `season list`, `statement` or `log`.")],
    reason: Reason,
    dry_run: DryRun = False,
    previewed_at: PreviewedAt = None,
    actor: Actor = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """Leave out a mistaken season end, import or adjustment."""
    with opened(db, actor) as ledger:
        emit(ledger.retract(position, reason=reason, dry_run=dry_run, previewed_at=previewed_at), json, show_effect)


@app.command(epilog='Example: rating-ledger ban eve --void-since 2025-03-01 --reason "kill aura" --dry-run')
def ban(
    player: Player,
    reason: Reason,
    void_since: Annotated[str | None, text("Also void their wins from this time on.", "TIME")] = None,
    all_matches: Annotated[bool, Option("--all-matches", help="Void their losses and draws too.")] = False,
    dry_run: DryRun = False,
    previewed_at: PreviewedAt = None,
    actor: Actor = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """Hide a player from the boards."""
    with opened(db, actor) as ledger:
        since = time(void_since, "--void-since")
        effect = ledger.ban(
            player, reason=reason, void_since=since, all_matches=all_matches, dry_run=dry_run, previewed_at=previewed_at
        )
    emit(effect, json, show_effect)


@app.command(epilog='Example: rating-ledger unban eve --reinstate --reason "appeal upheld"')
def unban(
    player: Player,
    reason: Reason,
    reinstate: Annotated[bool, Option("--reinstate", help="Also undo the voids that rest on the ban alone.")] = False,
    dry_run: DryRun = False,
    previewed_at: PreviewedAt = None,
    actor: Actor = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """Show a banned player again."""
    with opened(db, actor) as ledger:
        effect = ledger.unban(player, reason=reason, reinstate=reinstate, dry_run=dry_run, previewed_at=previewed_at)
    emit(effect, json, show_effect)
