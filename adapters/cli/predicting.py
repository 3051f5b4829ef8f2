"""calc, predict and balance."""

from functools import partial
from typing import Annotated

from typer import Argument, Option

from rating_ledger.adapters.cli.options import (
    DEFAULT_DB,
    NEGATIVE_NUMBERS,
    RULES_HELP,
    Db,
    Json,
    Kit,
    Neutral,
    Sides,
    group,
    opened,
    text,
    time,
)
from rating_ledger.adapters.cli.output import emit, say, table
from rating_ledger.adapters.cli.sides import players_in
from rating_ledger.adapters.files.rules import Rules
from rating_ledger.domain.errors import BadInput, quoted
from rating_ledger.domain.values import DEFAULT_KIT
from rating_ledger.projections.views.calculator import Calculation, Result, calculate
from rating_ledger.projections.views.naming import Names
from rating_ledger.projections.views.prediction import Prediction
from rating_ledger.projections.views.receipts import plus_minus, points

app = group()
Starting = Annotated[str | None, text("When it would be played, for decay and idleness. Default: now.", "TIME")]
Deviation = Annotated[float | None, text("Under glicko2 or openskill. Default: a newcomer's.", "NUMBER")]


@app.command(
    epilog="Example: rating-ledger calc 1500 1650 win --rules glicko2 --deviation 80", context_settings=NEGATIVE_NUMBERS
)
def calc(
    rating: Annotated[float, Argument(help="The player's rating.")],
    opponent: Annotated[float, Argument(help="The opponent's rating.")],
    result: Annotated[Result, Argument(help="The player's result.")],
    k: Annotated[float | None, text("The most that one match can move a rating. Default: 32.", "NUMBER", "--k")] = None,
    rules: Annotated[str | None, text(f"{RULES_HELP} Default: plain Elo.", "RULES", "--rules")] = None,
    kit: Annotated[str | None, text("Use the rules of this kit, from --rules or the ledger.", "KIT", "--kit")] = None,
    games: Annotated[int, Option(min=0, help="The player's earlier games, which can set K.")] = 0,
    deviation: Deviation = None,
    opponent_deviation: Deviation = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """Work out one duel between imagined players. It needs no ledger."""
    chosen = None if rules is None else Rules.load(rules).of(kit)
    if kit is not None and rules is None:
        with opened(db) as ledger:
            chosen = ledger.rules().of(kit)

    def show(answer: Calculation) -> None:
        for step in answer.steps[:-1] if chosen else ():
            say(step)
        say(f"Expected score {answer.expected:.4f}, change {answer.change:+.1f}, new rating {answer.rating:.1f}")

    spreads = {"deviation": deviation, "opponent_deviation": opponent_deviation}
    emit(calculate(rating, opponent, result, k, rules=chosen, games=games, **spreads), json, show)


@app.command(epilog="Example: rating-ledger predict --side ada,ben --side cy,dee --kit duos")
def predict(
    players: Annotated[list[str] | None, Argument(metavar="PLAYER...", help="Players who are each a side.")] = None,
    side: Sides = None,
    kit: Kit = None,
    neutral: Neutral = False,
    at: Starting = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """Show each side's chances, and what each player stands to gain or lose."""
    if bool(players) == bool(side):
        raise BadInput("Name players who each play alone, or give every side: --side ada,ben --side cy,dee.")
    sides = [[player] for player in players or ()] + list(map(players_in, side or ()))
    with opened(db) as ledger:
        found = ledger.predict(list(map(ledger.ids_of, sides)), kit or DEFAULT_KIT, neutral=neutral, at=time(at))
        emit(found, json, partial(_show_prediction, Names(ledger.names)))


@app.command(epilog="Example: rating-ledger balance ada ben cy dee eve fay --party ada,ben --kit trios")
def balance(
    players: Annotated[list[str] | None, Argument(metavar="PLAYER...", help="The players.")] = None,
    party: Annotated[list[str] | None, text("Players who stay together, such as ada,ben.", "PLAYERS")] = None,
    sides: Annotated[int | None, text("How many sides. Default: the kit's `sides`.", "NUMBER")] = None,
    kit: Kit = None,
    neutral: Neutral = False,
    at: Starting = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """Split players into the fairest sides."""
    with opened(db) as ledger:
        parties = [ledger.ids_of(players_in(each)) for each in party or ()]
        found = ledger.balance(
            ledger.ids_of(players or ()), kit or DEFAULT_KIT, parties=parties, sides=sides, neutral=neutral, at=time(at)
        )
        emit(found, json, partial(_show_prediction, Names(ledger.names)))


def _show_prediction(names: Names, prediction: Prediction) -> None:
    rows = []
    for number, side in enumerate(prediction.sides, 1):
        heading = [str(number), f"{side.chance:.1%}", points(side.strength)]
        for each in side.players:
            stakes = (points(change, "+") for change in (each.win, each.draw, each.loss))
            note = "" if each.placed and each.games else "unplaced" if each.games else "new"
            rows.append((*heading, names(each.player), points(each.rating), plus_minus(each.deviation), *stakes, note))
            heading = ["", "", ""]
    outcomes = (">Win", ">Draw", ">Loss") if len(prediction.sides) == 2 else (">First", ">All tied", ">Last")
    table([">Side", ">Chance", ">Strength", "Player", ">Rating", ">Deviation", *outcomes, ""], rows)
    if not any(each.games for side in prediction.sides for each in side.players):
        say(f"None of them has played {quoted(prediction.kit)}. To use another kit, give --kit.", err=True)
