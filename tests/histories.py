"""Random events and rule sets, crowded so that ceilings, ties, decay and duplicates come up all the time."""

from datetime import UTC, datetime, timedelta

from tests.model import RETRACTABLE, kind

START = datetime(2024, 1, 1, tzinfo=UTC)
NARROW_TIERS = [{"name": f"T{i}", "from": start} for i, start in enumerate([900, 980, 1000, 1012, 1030, 1060])]
MANY_TIERS = [{"name": f"T{i}", "from": 950 + 9 * i} for i in range(19)]


def random_rules(random):
    choices = {
        "k": [1, 22, 64, [{"from_games": 0, "k": 50}, {"from_games": 3, "k": 25}]],
        "inactive_after_days": [1, 3, 14],
        "returning_k": [0, 70],
        "returning_games": [0, 2],
        "draws_move_ratings": [True, False],
        "tiers": [NARROW_TIERS, NARROW_TIERS, MANY_TIERS, False],
        "min_gain": [0, 3],
        "min_duration": [0, 30],
        "decay_per_day": [0, 1, 7],
        "decay_from": [900, 1005],
        "floor": [False, 0, 985],
        "season_keep": [0, 0.58, 1],
        "placement_games": [0, 1, 3],
        "composite_weights": [[1, 0], [0.5, 0.5]],
        "scale": [100, 400],
    }
    rules = {key: random.choice(values) for key, values in choices.items() if random.random() < 0.6}
    if random.random() < 0.25:
        return {"extends": "classic", "start": 1000, **rules}
    return {"extends": "tiered", "promotion": random.choice(["title_match"] * 4 + ["strict", "free"]), **rules}


class History:
    """Makes up the next event for a log. Most are new; some are repeats, conflicts or about nothing."""

    def __init__(self, random):
        self.random, self.now, self.serial = random, START, 0
        self.players = ["ada", "Ben", "Zoë", "a/b c", "0", "eve", "fay", "gus"][: random.randint(3, 8)]
        self.kits = ["sword", "axe", "bow"][: random.choice([1, 1, 2, 3])]

    def time(self):
        self.now += timedelta(hours=self.random.choice([0, 0, 1, 1, 5, 24, 24, 90, 400]))
        back = self.random.choice([0] * 8 + [1, 1, 5, 24, 25, 500])
        return (self.now - timedelta(hours=back)).isoformat()

    def name(self, prefix):
        self.serial += 1
        return f"{prefix}{self.random.randint(1, self.serial) if self.random.random() < 0.05 else self.serial}"

    def facts(self):
        random = self.random
        a, b = random.sample(self.players, 2)
        ending = random.choice(["win"] * 9 + ["draw", "draw", "timeout", "disconnect", "aborted"])
        facts = {"at": self.time(), "kit": random.choice(self.kits), "player_a": a, "player_b": b, "ending": ending}
        if ending == "timeout":
            return facts | {
                "duration": random.choice([300, 299.95, 20]),
                "damage_a": random.randint(1, 3),
                "damage_b": random.randint(1, 3),
            }
        if random.random() < 0.5:
            facts["duration"] = random.choice([5, 15, 29.5, 60, 60, 60, 400])
        return facts | ({"winner": random.choice([a, b])} if ending in ("win", "disconnect") else {})

    def next(self, log):
        random = self.random
        weights = {"MatchFinished": 50, "again": 5, "MatchVoided": 7, "MatchReinstated": 3, "MatchCorrected": 4}
        weights |= {"DecayTick": 5, "SeasonEnded": 2, "RatingImported": 10, "RatingAdjusted": 3, "RulesChanged": 3}
        weights |= {"EventRetracted": 3, "PlayerBanned": 2, "PlayerUnbanned": 2}
        (name,) = random.choices(list(weights), list(weights.values()))
        event, reason = {"type": name}, {"reason": "ruling"}
        standing = {"player": random.choice(self.players), "kit": random.choice(self.kits)}
        match name:
            case "again":
                return random.choice(log)
            case "MatchFinished":
                return event | {"match_id": self.name("m")} | self.facts()
            case "DecayTick":
                return event | {"at": self.time()}
            case "SeasonEnded":
                return event | {"season": self.name("s"), "at": self.time()}
            case "RatingImported":
                rating = random.choice([1199, 1199, 1011, 1011, 1029, 999, 1200, 1035, 1599, 50, 1003.5, 2100])
                return event | standing | {"rating": rating, "games": random.choice([0, 9, 30, 200]), "at": self.time()}
            case "RatingAdjusted":
                delta = random.choice([1, -1, 2.5, 200, -1000])
                return event | standing | reason | {"adjustment_id": self.name("a"), "delta": delta, "at": self.time()}
            case "EventRetracted":
                targets = [p for p, e in enumerate(log, 1) if kind(e) in RETRACTABLE]
                return event | reason | {"target_position": random.choice([*targets, 1, len(log) + 9])}
            case "RulesChanged":
                event |= {"rules": random_rules(random)}
                event |= {"retroactive": True} if random.random() < 0.4 else {"at": self.time()}
            case "PlayerBanned" | "PlayerUnbanned":
                event |= reason | {"player": standing["player"]}
            case _:
                known = [e["match_id"] for e in log if "match_id" in e]
                event |= reason | {"match_id": random.choice([*known[-4:], random.choice([*known, "unknown"])])}
                event |= self.facts() if name == "MatchCorrected" else {}
        return event | ({"event_id": self.name("e")} if random.random() < 0.3 else {})
