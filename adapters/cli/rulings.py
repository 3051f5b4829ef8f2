"""void, reinstate, correct, adjust, retract, ban, unban, merge and ruling."""

from typing import Annotated, Any

from typer import Argument, Option

from rating_ledger.adapters.cli.effects import record_in_words, ruling, show_changes, show_people
from rating_ledger.adapters.cli.options import (
    DEFAULT_DB,
    NEGATIVE_NUMBERS,
    Damage,
    Dated,
    Db,
    Duration,
    EndingOption,
    Json,
    Kit,
    Left,
    Meta,
    Places,
    Player,
    Reason,
    Score,
    Scores,
    Sides,
    Winner,
    group,
    opened,
    pairs,
    span,
    text,
    time,
)
from rating_ledger.adapters.cli.output import emit, say
from rating_ledger.adapters.cli.sides import changes_to_sides, sides_of
from rating_ledger.adapters.ledger.arguments import RulingOptions
from rating_ledger.adapters.ledger.effects import Effect
from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.domain.errors import BadInput
from rating_ledger.projections.views.naming import Names, count

app = group()
OfPlayer = Annotated[str | None, text("All matches of this player.", "PLAYER", "--player")]
Vs = Annotated[str | None, text("With --player, all their matches against this one.", "PLAYER", "--vs")]
OfSuspect = Annotated[str | None, text("The matches that `suspects` lists for this player.", "PLAYER", "--suspect")]
Since = Annotated[str | None, text("All matches from this time on.", "TIME")]
Until = Annotated[str | None, text("All matches up to this time, or to the end of this date.", "TIME")]


@app.command(epilog='Example: rating-ledger void --meta server=eu-1 --since 2h --reason "server crash" --dry-run')
@ruling
def void(
    ledger: Ledger,
    options: RulingOptions,
    reason: Reason,
    match_ids: Annotated[list[str] | None, Argument(metavar="MATCH_ID...", help="The matches.")] = None,
    player: OfPlayer = None,
    vs: Vs = None,
    suspect: OfSuspect = None,
    kit: Annotated[str | None, text("All matches in this kit.", "KIT", "--kit")] = None,
    since: Since = None,
    until: Until = None,
    meta: Annotated[list[str] | None, text("All matches with this in their meta.", "KEY=VALUE")] = None,
) -> Effect:
    """Leave matches out, as if never played: those named, or all that meet every filter."""
    filters = _filters(player, vs, suspect, kit, since, until, pairs(meta, "--meta", "server=eu-1"))
    return ledger.void(*match_ids or (), reason=reason, **filters, **options)


def _filters(
    player: str | None,
    vs: str | None,
    suspect: str | None,
    kit: str | None,
    since: str | None,
    until: str | None,
    meta: Any,
) -> dict[str, Any]:
    return {"player": player, "vs": vs, "suspect": suspect, "kit": kit, "meta": meta} | span(since, until)


@app.command(epilog='Example: rating-ledger reinstate m-17 --reason "appeal upheld"')
@ruling
def reinstate(
    ledger: Ledger,
    options: RulingOptions,
    match_ids: Annotated[list[str], Argument(metavar="MATCH_ID...", help="The matches.")],
    reason: Reason,
) -> Effect:
    """Count voided matches again."""
    return ledger.reinstate(*match_ids, reason=reason, **options)


@app.command(epilog='Example: rating-ledger correct m-17 --winner ben --reason "sides were swapped"')
@ruling
def correct(
    ledger: Ledger,
    options: RulingOptions,
    reason: Reason,
    match_id: Annotated[str | None, Argument(help="The match.")] = None,
    winner: Winner = None,
    ending: EndingOption = None,
    player_a: Annotated[str | None, text("The first player.", "PLAYER")] = None,
    player_b: Annotated[str | None, text("The second player.", "PLAYER")] = None,
    side: Sides = None,
    places: Places = None,
    scores: Scores = None,
    left: Left = None,
    kit: Kit = None,
    at: Annotated[str | None, text("When it ended.", "TIME")] = None,
    duration: Duration = None,
    damage_a: Damage = None,
    damage_b: Damage = None,
    score_a: Score = None,
    score_b: Score = None,
    neutral: Annotated[bool | None, Option(help="Whether the first side had no advantage.")] = None,
    meta: Meta = None,
    player: OfPlayer = None,
    vs: Vs = None,
    suspect: OfSuspect = None,
    in_kit: Annotated[str | None, text("All matches that are now in this kit.", "KIT")] = None,
    since: Since = None,
    until: Until = None,
    with_meta: Annotated[list[str] | None, text("All matches with this in their meta.", "KEY=VALUE")] = None,
) -> Effect:
    """Replace some facts of the match named, or of all that meet every filter. The other facts stay.

    --winner puts that player's side first. --places, --scores and --left change the sides that the match has, and
    --left "" means nobody. --side replaces them all.
    """
    given = {
        "winner": winner,
        "ending": ending,
        "player_a": player_a,
        "player_b": player_b,
        "kit": kit,
        "at": time(at),
        "neutral": neutral,
    }
    numbers = {"duration": duration, "damage_a": damage_a, "damage_b": damage_b, "score_a": score_a, "score_b": score_b}
    line_up = (
        {"sides": sides_of(side, places, scores, left, ending)} if side else changes_to_sides(places, scores, left)
    )
    stated = given | numbers | line_up | {"meta": pairs(meta, "--meta", "server=eu-1") or None}
    if not (facts := {name: value for name, value in stated.items() if value is not None}):
        raise BadInput("Say what was wrong, with an option such as --winner.")
    filters = _filters(player, vs, suspect, in_kit, since, until, pairs(with_meta, "--with-meta", "server=eu-1"))
    return ledger.correct(match_id, facts, reason=reason, **filters, **options)


@app.command(
    epilog='Example: rating-ledger adjust ada -25 --kit sword --reason "left a final"',
    context_settings=NEGATIVE_NUMBERS,
)
@ruling
def adjust(
    ledger: Ledger,
    options: RulingOptions,
    player: Player,
    delta: Annotated[float, Argument(help="Points to add; negative to take away.")],
    reason: Reason,
    kit: Annotated[str, text("The game mode.", "KIT", "--kit")] = "default",
    at: Dated = None,
    adjustment_id: Annotated[str | None, text("With an id, sending it again is harmless.", "ID", "--id")] = None,
) -> Effect:
    """Add points to a rating by hand. Ceilings do not apply; the floor does."""
    return ledger.adjust(player, delta, reason=reason, kit=kit, at=time(at), adjustment_id=adjustment_id, **options)


@app.command(epilog='Example: rating-ledger retract 4182 --reason "ended a day early"')
@ruling
def retract(
    ledger: Ledger,
    options: RulingOptions,
    position: Annotated[int, Argument(help="Its position, from `season list`, `statement` or `log`.")],
    reason: Reason,
) -> Effect:
    """Leave out a mistaken season end, tick, import, adjustment, merge or dismissal."""
    return ledger.retract(position, reason=reason, **options)


@app.command(epilog='Example: rating-ledger ban eve --void-since 2025-03-01 --reason "kill aura" --dry-run')
@ruling
def ban(
    ledger: Ledger,
    options: RulingOptions,
    player: Player,
    reason: Reason,
    void_since: Annotated[str | None, text("Also void their wins from this time on.", "TIME")] = None,
    all_matches: Annotated[bool, Option("--all-matches", help="Void their losses and draws too.")] = False,
) -> Effect:
    """Hide a player from the boards."""
    since = time(void_since, "--void-since")
    return ledger.ban(player, reason=reason, void_since=since, all_matches=all_matches, **options)


@app.command(epilog='Example: rating-ledger unban eve --reinstate --reason "appeal upheld"')
@ruling
def unban(
    ledger: Ledger,
    options: RulingOptions,
    player: Player,
    reason: Reason,
    reinstate: Annotated[bool, Option("--reinstate", help="Also undo the voids that rest on the ban alone.")] = False,
    ban: Annotated[int | None, Option(help="The position of that ban, if it is not their last.")] = None,
) -> Effect:
    """Show a banned player again."""
    return ledger.unban(player, reason=reason, reinstate=reinstate, ban=ban, **options)


@app.command(epilog='Example: rating-ledger merge ada2 --into ada --reason "same person" --dry-run')
@ruling
def merge(
    ledger: Ledger,
    options: RulingOptions,
    player: Player,
    into: Annotated[str, text("The account that goes on.", "PLAYER", "--into")],
    reason: Reason,
) -> Effect:
    """Rate all of a player's history, past and future, as another's. `retract` undoes it."""
    return ledger.merge(player, into, reason=reason, **options)


@app.command("ruling", epilog="Example: rating-ledger ruling 4182")
def look_up(
    position: Annotated[int, Argument(help="That of any of its events, from `log`.")],
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """Show what a ruling did when it was made."""
    with opened(db) as ledger:
        effect, (record,) = ledger.ruling(position), ledger.events(position - 1, 1)
        names = Names(ledger.names)

        def show(effect: Effect) -> None:
            say(record_in_words(record, names), bold=True)
            show_changes(effect.changes, names)
            show_people(effect, names)
            say(f"It appended {count(effect.appended, 'event')}, and changed {count(len(effect.changes), 'standing')}.")

        emit(effect, json, show)
