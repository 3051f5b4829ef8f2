"""record, tick and name."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated
from uuid import uuid4

from typer import Argument

from rating_ledger.adapters.cli.options import (
    DEFAULT_DB,
    Actor,
    Damage,
    Dated,
    Db,
    Duration,
    EndingOption,
    Json,
    Kit,
    Left,
    Meta,
    Neutral,
    Places,
    Player,
    Score,
    Scores,
    Sides,
    Winner,
    group,
    opened,
    pairs,
    text,
    time,
)
from rating_ledger.adapters.cli.output import emit, say, table
from rating_ledger.adapters.cli.sides import sides_of
from rating_ledger.adapters.store.recorder import now
from rating_ledger.domain.errors import BadInput, quoted
from rating_ledger.domain.events import MatchFinished, checked
from rating_ledger.projections.views.receipts import Receipt, plus_minus, points, rank_name

if TYPE_CHECKING:
    from rating_ledger.adapters.ledger.ledger import Ledger

app = group()


@app.command(
    epilog="Example: rating-ledger record ada ben --winner ada --kit sword --id m-17\n\n"
    "Teams, best first: rating-ledger record --side ada,ben --side cy,dee"
)
def record(
    player_a: Annotated[str | None, Argument(help="In a duel, one player's id.")] = None,
    player_b: Annotated[str | None, Argument(help="The other's.")] = None,
    winner: Winner = None,
    side: Sides = None,
    places: Places = None,
    scores: Scores = None,
    left: Left = None,
    ending: EndingOption = None,
    kit: Kit = None,
    match_id: Annotated[
        str | None, text("With an id, recording it again is harmless.", "ID", "--id", "--match-id")
    ] = None,
    at: Dated = None,
    duration: Duration = None,
    damage_a: Damage = None,
    damage_b: Damage = None,
    score_a: Score = None,
    score_b: Score = None,
    neutral: Neutral = False,
    meta: Meta = None,
    actor: Actor = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """Record one match, and show what it did."""
    if not (side or player_b is not None):
        raise BadInput("Name the two players of a duel, or give each side, best first: --side ada,ben --side cy,dee.")
    facts = {
        "match_id": uuid4().hex[:16] if match_id is None else match_id,
        "at": time(at) or now(),
        "kit": kit,
        "player_a": player_a,
        "player_b": player_b,
        "ending": ending,
        "winner": winner,
        "duration": duration,
        "damage_a": damage_a,
        "damage_b": damage_b,
        "score_a": score_a,
        "score_b": score_b,
        "sides": sides_of(side, places, scores, left, ending),
        "neutral": neutral,
        "meta": pairs(meta, "--meta", "server=eu-1") or None,
    }
    match = checked(MatchFinished, {name: value for name, value in facts.items() if value is not None})
    with opened(db, actor, create=True) as ledger:
        for given in match.players:
            if owner := _owner_of_name(ledger, given):
                say(
                    f"{quoted(given)} is taken as a new id. If you meant {owner}, whose name it is, `correct` this.",
                    err=True,
                )
        if match_id and not at and (earlier := ledger.match_history(match_id)):
            match = match.model_copy(update={"at": getattr(earlier[0].event, "at", None)})
        emit(ledger.append(match), json, _show_receipt)


def _owner_of_name(ledger: "Ledger", text: str) -> str | None:
    with suppress(BadInput):
        return owner if (owner := ledger.player_id(text)) != text else None
    return None


def _show_receipt(receipt: Receipt) -> None:
    what = f"Match {receipt.match_id}" if receipt.match_id else "The tick"
    unrated = f" It is not rated: {receipt.unrated_because}." if receipt.unrated_because else ""
    say(f"{what} {'was already' if receipt.duplicate else 'is'} recorded, at position {receipt.position}.{unrated}")
    rows = [
        (
            p.player,
            p.name,
            *(points(p.before), points(p.after), points(p.change, "+")),
            plus_minus(p.deviation),
            rank_name(p.tier, p.division),
            p.placement,
            p.ceiling_message or ("Promoted!" if p.promoted else "Demoted." if p.demoted else ""),
        )
        for p in receipt.players
    ]
    table(["Player", "Name", ">Before", ">After", ">Change", ">Deviation", "Tier", "Placement", ""], rows)


@app.command(epilog="Example: rating-ledger tick --at 2025-03-01")
def tick(at: Dated = None, actor: Actor = None, db: Db = DEFAULT_DB, json: Json = False) -> None:
    """Settle everyone's decay. Ticking often or seldom gives the same ratings."""
    with opened(db, actor) as ledger:
        emit(ledger.tick(time(at)), json, _show_receipt)


@app.command(epilog='Example: rating-ledger name ada "Ada the Swift"')
def name(
    player: Player,
    name: Annotated[str | None, Argument(help="The display name. Leave it out to remove one.")] = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """Set a player's display name. Names are kept outside the log."""
    with opened(db) as ledger:
        if name is not None and (owner := _owner_of_name(ledger, player)):
            raise BadInput(f"{quoted(player)} is the display name of {owner}. Give their id.")
        ledger.set_names({player: name})
        if name is not None and not ledger.names([player]):
            raise BadInput(f"{quoted(player)} has been forgotten, and can have a name only after playing again.")
    emit({"player": player, "name": name}, json, lambda _: say(f"{player} is shown as {name or player}."))
