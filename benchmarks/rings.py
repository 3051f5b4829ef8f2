"""How many planted rings `suspects` finds, and how many honest players it names.

python -m benchmarks.rings FIRST_SEED LADDERS
"""

import sys
from collections import Counter
from itertools import cycle
from tempfile import TemporaryDirectory

from rating_ledger import Ledger, parse_event
from tests.rings import Town

if __name__ == "__main__":
    first, ladders = map(int, sys.argv[1:])
    for side in (1, 2, 5):
        planted, found, honest, wronged = Counter(), Counter(), 0, 0
        for seed, rules in zip(range(first, first + ladders), cycle(["tiered", "classic", "glicko2", "openskill"])):
            town = Town(seed, side=side)
            with TemporaryDirectory() as folder, Ledger.open(f"{folder}/ratings.db", rules=rules) as ledger:
                ledger.append_many(map(parse_event, town.events))
                rings, named = town.score(ledger.suspects())
            planted.update(kind for kind, _ in rings)
            found.update(kind for kind, was_found in rings if was_found)
            honest, wronged = honest + len(town.strength.keys() - town.guilty), wronged + len(named)
        kinds = ", ".join(f"{kind} {found[kind]}/{planted[kind]}" for kind in planted)
        print(
            f"{side} v {side}: {found.total()} of {planted.total()} rings ({kinds}); {wronged} of {honest:,} honest "
            "named"
        )
