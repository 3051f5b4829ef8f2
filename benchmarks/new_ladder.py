"""What the `tiered` rules do to a new ladder in its first season, with the ledger's own matchmaker.

python -m benchmarks.new_ladder
"""

from collections import Counter
from datetime import timedelta
from random import Random
from statistics import mean
from unittest.mock import patch

from benchmarks.histories import END, FOLDER, fresh
from rating_ledger import Ledger, MatchFinished, Rules, Waiting
from rating_ledger.domain import matchmaking

PLAYERS, DAYS, ROUNDS_A_DAY, SEEDS = 400, 60, 24, (1, 2, 3)
VARIANTS = {
    "tiered": {},
    "promotion = free": {"promotion": "free"},
    "start = 1100": {"start": 1100},
    "win_multipliers = [1]": {"win_multipliers": [1]},
}


def season(rules, seed):
    """Hidden skills have a deviation of 200, and some players queue far more often than others."""
    random, counts = Random(seed), Counter()
    skills = {f"p{n}": random.gauss(0, 200) for n in range(PLAYERS)}
    keenness = {player: 0.05 * random.lognormvariate(0, 0.8) for player in skills}
    ceilings = {tier.start - 1 for tier in rules.tiers} if rules.has_ceilings else set()
    with Ledger.open(fresh("new-ladder"), rules=rules) as ledger:
        for turn in range(DAYS * ROUNDS_A_DAY):
            at = END - timedelta(days=DAYS - turn / ROUNDS_A_DAY)
            if turn % ROUNDS_A_DAY == 0:
                ledger.tick(at)
            online = [player for player in skills if random.random() < keenness[player]]
            queue = [Waiting(player=player, since=at - timedelta(seconds=random.uniform(0, 30))) for player in online]
            matches = []
            for pairing in ledger.matchmake(queue, at=at).pairings:
                a, b = pairing.player_a, pairing.player_b
                winner = a if random.random() < 1 / (1 + 10 ** ((skills[b] - skills[a]) / 400)) else b
                loser = b if winner == a else a
                matches.append(
                    MatchFinished(match_id=pairing.match_id, at=at, player_a=winner, player_b=loser, winner=winner)
                )
            for receipt in ledger.append_many(matches):
                won, lost = receipt.players
                counts.update(wins=1, unpaid=won.change == 0, unpaid_at_999=won.change == 0 and won.before == 999)
                for one, other in ((won, lost), (lost, won)):
                    counts.update(
                        held=one.before in ceilings, met_higher=one.before in ceilings and other.before > one.before
                    )
        placed = [standing.rating for standing in ledger.standings() if standing.placed]
    return {
        "matches": counts["wins"],
        "mean rating": mean(placed),
        "% placed under Gold": 100 * mean(rating < 1000 for rating in placed),
        "% wins unpaid": 100 * counts["unpaid"] / counts["wins"],
        "% of those at 999": 100 * counts["unpaid_at_999"] / (counts["unpaid"] or 1),
        "% held who met higher": 100 * counts["met_higher"] / (counts["held"] or 1),
    }


def show(name, rules):
    seasons = [season(rules, seed) for seed in SEEDS]
    print(
        f"{name}: " + ", ".join(f"{key} {mean(each[key] for each in seasons):,.1f}" for key in seasons[0]), flush=True
    )


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name, settings in VARIANTS.items():
        show(name, Rules.preset("tiered").changed(**settings))
    with patch.object(matchmaking.Seeker, "lifted_by", float("inf")):
        show("tiered, if the matchmaker did not look for a lift", Rules.preset("tiered"))
