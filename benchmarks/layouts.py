"""How fast each layout of table is imported, in players a second, beside duels.

python -m benchmarks.layouts
"""

from datetime import timedelta
from random import Random

from benchmarks.histories import END, FOLDER, fresh, player_id
from benchmarks.timing import run, seconds

SEATS = 400_000  # Players, counted once for each of their matches.


def pgn(at, a, b):
    tags = {"UTCDate": at[:10].replace("-", "."), "UTCTime": at[11:], "White": a, "Black": b, "Result": "1-0"}
    return "".join(f'[{tag} "{value}"]\n' for tag, value in tags.items()) + "\n1. e4 e5 2. Qh5 Nc6 1-0\n"


# The players of a match, the header, the text of a match, and the options.
LAYOUTS = {
    "duels": (2, "date,winner,loser", lambda n, at, p: ",".join([at, *p]), ""),
    "a column for each teammate": (4, "date,winner,winner 2,loser,loser 2", lambda n, at, p: ",".join([at, *p]), ""),
    "a line-up in a cell": (
        10,
        "date,winner,loser",
        lambda n, at, p: f"{at},{'+'.join(p[:5])},{'+'.join(p[5:])}",
        "--split +",
    ),
    "a column for each rival": (4, "date,1st,2nd,3rd,4th", lambda n, at, p: ",".join([at, *p]), "--ffa"),
    "a row for each player": (
        8,
        "game,date,player,place",
        lambda n, at, p: "\n".join(f"{n},{at},{player},{place}" for place, player in enumerate(p, 1)),
        "",
    ),
    "a row for each side": (
        2,
        "date,player,opponent,result",
        lambda n, at, p: f"{at},{p[0]},{p[1]},W\n{at},{p[1]},{p[0]},L",
        "",
    ),
    "PGN": (2, "", lambda n, at, p: pgn(at, *p), ""),
}

if __name__ == "__main__":
    random, players, rates = Random(0), list(map(player_id, range(20_000))), {}
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name, (size, header, text, options) in LAYOUTS.items():
        times = (f"{END - timedelta(seconds=SEATS - n):%Y-%m-%d %H:%M:%S}" for n in range(SEATS // size))
        matches = (text(n, at, random.sample(players, size)) for n, at in enumerate(times))
        (path := FOLDER / "layout.txt").write_text("\n".join([header, *matches, ""]))
        arguments = "import", path, *options.split(), "--db"
        rates[name] = SEATS / seconds(lambda: run(*arguments, fresh("scratch")), 1, name == "duels")  # noqa: B023
        print(f"{name:<28}{rates[name]:>9,.0f} a second{rates[name] / rates['duels']:>7.2f}x  goal 0.5x", flush=True)
