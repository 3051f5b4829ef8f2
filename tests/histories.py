"""Random events and rule sets, crowded so that ceilings, ties, decay and duplicates come up all the time."""

from datetime import UTC, datetime, timedelta

from tests.model import RETRACTABLE, kind

START = datetime(2024, 1, 1, tzinfo=UTC)
NARROW_TIERS = [{"name": f"T{i}", "from": start} for i, start in enumerate([900, 980, 1000, 1012, 1030, 1060])]
MANY_TIERS = [{"name": f"T{i}", "from": 950 + 9 * i} for i in range(19)]


def random_rules(random):
    rules = kit_rules(random)
    if random.random() < 0.4:
        rules["composite_weights"] = random.choice([[1, 0], [0.5, 0.5]])
    if random.random() < 0.3:
        inherits = {"min_duration": 3, "in_composite": False, "model": "openskill", "glicko2": {"tau": 0.3}, "k": 9}
        rules["kits"] = {"axe": kit_rules(random), "sword": dict(random.sample(list(inherits.items()), 2))}
    return rules


def kit_rules(random):
    by_rating = [{"k": 40}, {"from_rating": 1010, "k": 20}, {"from_games": 2, "from_rating": 1025, "k": 9}]
    choices = {
        "k": [1, 22, 64, [{"from_games": 0, "k": 50}, {"from_games": 3, "k": 25}], by_rating],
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
        "scale": [100, 400],
        "model": ["elo", "elo", "elo", "glicko2", "openskill"],
        "glicko2": [{"deviation": 90, "min_deviation": 70}, {"tau": 1.2, "max_change": 30}, {"periods_per_day": 9}],
        "openskill": [{"deviation": 90, "idle_tau": 6}, {"beta": 40, "tau": 0}, {"idle_tau": 60}],
        "advantage": [0, 17, -4.5],
        "margin": [True, False],
        "title_reach": [False, 0, 15, 40],
        "min_loss": [0, 4],
        "placement_deviation": [False, 85, 400],
        "season_deviation": [0, 200],
        "hide_after_days": [False, False, 2, 20],
    }
    rules = {key: random.choice(values) for key, values in choices.items() if random.random() < 0.6}
    if random.random() < 0.25:
        return {"extends": random.choice(["classic", "classic", "glicko2", "openskill"]), "start": 1000, **rules}
    return {"extends": "tiered", "promotion": random.choice(["title_match"] * 4 + ["strict", "free"]), **rules}


class History:
    """Makes up the next event for a log. Most are new; some are repeats, conflicts or about nothing."""

    def __init__(self, random):
        self.random, self.now, self.serial = random, START, 0
        self.players = ["ada", "Ben", "Zoë", "a/b c", "0", "eve", "fay", "gus"][: random.randint(3, 8)]
        self.kits = ["sword", "axe", "bow"][: random.choice([1, 1, 2, 3])]
        self.merges, self.newcomer = random.choice([0, 2, 6]), "hal"
        self.team_share = random.choice([0, 0.3, 0.8])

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
        facts = {"at": self.time(), "kit": random.choice(self.kits), "ending": ending}
        facts |= {"neutral": True} if random.random() < 0.2 else {}
        if random.random() < self.team_share:
            facts |= {"sides": self.sides(ending), "duration": random.choice([5, 60, 60, 60])}
            return {name: value for name, value in facts.items() if value != "win"}
        facts |= {"player_a": a, "player_b": b}
        facts |= {"score_a": random.randint(-1, 4), "score_b": random.randint(0, 9)} if random.random() < 0.3 else {}
        if ending == "timeout":
            return facts | {
                "duration": random.choice([300, 299.95, 20]),
                "damage_a": random.randint(1, 3),
                "damage_b": random.randint(1, 3),
            }
        if random.random() < 0.5:
            facts["duration"] = random.choice([5, 15, 29.5, 60, 60, 60, 400])
        return facts | ({"winner": random.choice([a, b])} if ending in ("win", "disconnect") else {})

    def sides(self, ending):
        random = self.random
        players = random.sample(self.players, random.randint(2, len(self.players)))
        count = random.choice([2, random.randint(2, len(players))])
        fields = random.choice([["score"], ["place"], ["place", "score"]])
        sides = [{"players": players[n::count]} for n in range(count)]
        for side in sides:
            side |= {
                field: 1 if (field, ending) == ("place", "draw") else random.randint(0, count + 1) for field in fields
            }
            side |= {"left": side["players"][: random.randint(1, 2)]} if random.random() < 0.1 else {}
        return sides

    def next(self, log):
        random = self.random
        weights = {"MatchFinished": 50, "again": 5, "MatchVoided": 7, "MatchReinstated": 3, "MatchCorrected": 4}
        weights |= {"DecayTick": 5, "SeasonEnded": 2, "RatingImported": 10, "RatingAdjusted": 3, "RulesChanged": 3}
        weights |= {"EventRetracted": 3, "PlayerBanned": 2, "PlayerUnbanned": 2, "PlayersMerged": self.merges}
        (name,) = random.choices(list(weights), list(weights.values()))
        event, reason = {"type": name}, {"reason": "ruling"}
        standing = {"player": random.choice(self.players), "kit": random.choice(self.kits)}
        match name:
            case "again":
                return random.choice([e for e in log if kind(e) != "PlayersForgotten"])
            case "MatchFinished":
                return event | {"match_id": self.name("m")} | self.facts()
            case "DecayTick":
                return event | {"at": self.time()}
            case "SeasonEnded":
                return event | {"season": self.name("s"), "at": self.time()}
            case "RatingImported":
                rating = random.choice([1199, 1199, 1011, 1011, 1029, 999, 1200, 1035, 1599, 50, 1003.5, 2100])
                event |= random.choice([{}, {"deviation": 60}, {"deviation": 700, "volatility": 0.05}])
                event |= {"last_played": (START - timedelta(days=40)).isoformat()} if random.random() < 0.1 else {}
                times = [e["at"] for e in log if kind(e) == name]  # Those of one instant compete, once merged.
                event |= {"at": random.choice(times) if times and random.random() < 0.4 else self.time()}
                return event | standing | {"rating": rating, "games": random.choice([0, 9, 30, 200])}
            case "RatingAdjusted":
                delta = random.choice([1, -1, 2.5, 200, -1000])
                return event | standing | reason | {"adjustment_id": self.name("a"), "delta": delta, "at": self.time()}
            case "EventRetracted":
                targets = [p for p, e in enumerate(log, 1) if kind(e) in RETRACTABLE]
                return event | reason | {"target_position": random.choice([*targets, 1, len(log) + 9])}
            case "PlayersMerged":
                return (
                    event
                    | reason
                    | {"player": standing["player"], "into": random.choice([*self.players, self.newcomer])}
                )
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
