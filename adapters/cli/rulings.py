"""void, reinstate, correct, adjust, retract, ban and unban."""

from typing import Annotated

from typer import Argument, Option

from rating_ledger.adapters.cli.effects import ruling
from rating_ledger.adapters.cli.options import (
    NEGATIVE_NUMBERS,
    Damage,
    Dated,
    Duration,
    EndingOption,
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
    pairs,
    text,
    time,
)
from rating_ledger.adapters.cli.sides import changes_to_sides, sides_of
from rating_ledger.adapters.ledger.arguments import RulingOptions
from rating_ledger.adapters.ledger.effects import Effect
from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.domain.errors import BadInput

app = group()


@app.command(epilog='Example: rating-ledger void --meta server=eu-1 --since 2h --reason "server crash" --dry-run')
@ruling
def void(
    ledger: Ledger,
    options: RulingOptions,
    reason: Reason,
    match_ids: Annotated[list[str] | None, Argument(metavar="MATCH_ID...", help="The matches.")] = None,
    player: Annotated[str | None, text("All matches of this player.", "PLAYER", "--player")] = None,
    kit: Annotated[str | None, text("All matches in this kit.", "KIT", "--kit")] = None,
    since: Annotated[str | None, text("All matches from this time on.", "TIME")] = None,
    until: Annotated[str | None, text("All matches up to this time, or to the end of this date.", "TIME")] = None,
    meta: Annotated[list[str] | None, text("All matches with this in their meta.", "KEY=VALUE")] = None,
) -> Effect:
    """Leave matches out, as if never played: those named, or all that meet every filter."""
    return ledger.void(
        *match_ids or (),
        reason=reason,
        player=player,
        kit=kit,
        since=time(since, "--since"),
        until=time(until, "--until", whole_day=True),
        meta=pairs(meta, "--meta", "server=eu-1"),
        **options,
    )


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
    match_id: Annotated[str, Argument(help="The match.")],
    reason: Reason,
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
) -> Effect:
    """Replace some of a match's facts. The others stay.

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
    return ledger.correct(match_id, facts, reason=reason, **options)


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
    """Leave out a mistaken season end, tick, import or adjustment."""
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
) -> Effect:
    """Show a banned player again."""
    return ledger.unban(player, reason=reason, reinstate=reinstate, **options)
