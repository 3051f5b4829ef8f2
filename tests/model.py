"""A naive model of the rules, for the tests to compare with. It shares no code with the product.

It sorts the whole log, visits every standing at every tick, settles decay day by day, scans the kit for
each title match, and rounds in exact fractions.
"""

from datetime import UTC, datetime, timedelta
from fractions import Fraction
from itertools import combinations
from math import floor, inf, log
from statistics import mean

from tests.naive_ratings import LEAST_CHANCE, MODELS, forecast, grown, score

NAMES = ["Bronze", "Silver", "Gold", "Platinum", "Diamond", "Master", "Grandmaster", "Legend"]
TIERED = {
    "start": 1000,
    "floor": 100,
    "scale": 400,
    "whole_points": True,
    "k": [{"from_games": 0, "k": 40}, {"from_games": 31, "k": 24}, {"from_games": 101, "k": 16}],
    "inactive_after_days": 14,
    "returning_k": 32,
    "returning_games": 5,
    "draws_move_ratings": False,
    "tiers": [{"name": name, "from": 600 + 200 * i if i else 0} for i, name in enumerate(NAMES)],
    "promotion": "title_match",
    "win_multipliers": [1, 0.75, 0.5, 0.25],
    "min_gain": 1,
    "min_duration": 15,
    "max_duration": 300,
    "decay_per_day": 2,
    "decay_from": 1000,
    "season_anchor": 1000,
    "season_keep": 0.5,
    "placement_games": 10,
    "composite_weights": [0.6, 0.4],
    "title_reach": 300,
}
LATER = {
    **{"model": "elo", "advantage": 0, "margin": False, "title_reach": False, "min_loss": 0, "kits": {}},
    **{"placement_deviation": False, "season_deviation": 0, "hide_after_days": False, "in_composite": True},
    "glicko2": {"deviation": 500, "min_deviation": 45, "volatility": 0.09, "max_volatility": 0.1, "tau": 0.75}
    | {"periods_per_day": 0.21436, "max_change": 700},
    "openskill": {"deviation": 500, "beta": 250, "tau": 5, "idle_tau": 0},
}
CLASSIC = {
    **TIERED,
    **{"start": 1500, "floor": False, "whole_points": False, "k": 32, "returning_games": 0, "tiers": False},
    **{"draws_move_ratings": True, "promotion": "free", "win_multipliers": [1], "min_gain": 0, "min_duration": 0},
    **{"max_duration": False, "decay_per_day": 0, "season_anchor": 1500, "placement_games": 0},
}
PRESETS = {
    "tiered": TIERED,
    "classic": CLASSIC,
    "glicko2": CLASSIC | {"model": "glicko2", "placement_deviation": 110},
    "openskill": CLASSIC | {"model": "openskill", "placement_games": 10},
}
OPENING = {"type": "RulesChanged", "rules": {"extends": "tiered"}, "retroactive": True}
BEGINNING = datetime.min.replace(tzinfo=UTC)
COUNTS = ("games", "wins", "losses", "draws", "season_games")
RETRACTABLE = ("SeasonEnded", "DecayTick", "RatingImported", "RatingAdjusted", "PlayersMerged")
FACTS = ("at", "kit", "player_a", "player_b", "ending", "winner", "duration", "damage_a", "damage_b", "meta")
FACTS += ("sides", "score_a", "score_b", "neutral")


def resolve(table, base=LATER):
    base = LATER | PRESETS[table["extends"]] if "extends" in table else base
    nested = {name: base[name] | table.get(name, {}) for name in ("glicko2", "openskill")}
    return base | {key: value for key, value in table.items() if key != "extends"} | nested


def rules_of(rules, kit):
    return resolve(rules["kits"].get(kit, {}), rules)


def sides_of(event):
    """The players, places and scores of each side, and the leavers. Scores are None unless all have one."""
    if "sides" in event:
        sides = event["sides"]
        scores = [side["score"] for side in sides] if "score" in sides[0] else None
        places = [side.get("place", -side.get("score", 0)) for side in sides]
        left = {player for side in sides for player in side.get("left", ())}
        players = [side["players"] for side in sides]
    else:
        players, left = [[event["player_a"]], [event["player_b"]]], set()
        scores = [event["score_a"], event["score_b"]] if "score_a" in event else None
        if "winner" in event:
            places = [int(side != [event["winner"]]) for side in players]
        elif "damage_a" in event:
            places = [-event["damage_a"], -event["damage_b"]]
        else:
            places = [-each for each in scores or (0, 0)]
    return players, [0] * len(players) if event.get("ending") == "draw" else places, scores, left


def kind(event):
    return event.get("type", "MatchFinished")


def when(event):
    return datetime.fromisoformat(event["at"]) if "at" in event else BEGINNING


def exact(number):
    return Fraction(str(number))


def eras(log):
    kept = []
    for position, event in enumerate(log, 1):
        if kind(event) == "RulesChanged":
            kept = [era for era in kept if era[0] < when(event)] + [(when(event), position, resolve(event["rules"]))]
    return kept


class Model:
    """`log` holds the appended events from position 1 on, as JSON objects."""

    def __init__(self, log, at=None, rules=None):
        self.players, self.seasons, self.results, self.banned = {}, {}, {}, set()
        self.matches, self.voided, self.losses, self.settled = {}, set(), {}, BEGINNING
        retracted = {event["target_position"] for event in log if kind(event) == "EventRetracted"}
        schedule = [(BEGINNING, 0, resolve(rules))] if rules else eras(log)
        self.rules = schedule[0][2]
        todo = [(time, position, {"type": "Rules", "rules": table}) for time, position, table in schedule[1:]]
        merges = [e for position, e in enumerate(log, 1) if kind(e) == "PlayersMerged" and position not in retracted]
        self.merged = {merge["player"]: merge["into"] for merge in merges}
        self.forgotten = {player for event in log for player in event.get("stand_ins", ())}
        for position, event in enumerate(log, 1):
            match kind(event):
                case "MatchFinished":
                    self.matches[event["match_id"]] = position, event
                case "MatchCorrected":
                    self.matches[event["match_id"]] = self.matches[event["match_id"]][0], event
                case "MatchVoided":
                    self.voided.add(event["match_id"])
                case "MatchReinstated":
                    self.voided.discard(event["match_id"])
                case "PlayerBanned":
                    self.banned.add(event["player"])
                case "PlayerUnbanned":
                    self.banned.discard(event["player"])
                case "DecayTick" | "SeasonEnded" | "RatingImported" | "RatingAdjusted" if position not in retracted:
                    todo.append((when(event), position, event))
        todo += [(when(e), p, e) for name, (p, e) in self.matches.items() if name not in self.voided]
        balances = {}
        for time, position, event in todo:
            if kind(event) == "RatingImported":
                key = self.account(event["player"]), event["kit"], time
                balances[key] = max(balances.get(key, (0, 0)), (event["games"], position))
        counted = {position for _, position in balances.values()}
        for time, position, event in sorted(todo, key=lambda item: item[:2]):
            if (at is None or time <= at) and (kind(event) != "RatingImported" or position in counted):
                self.apply(time, event)
        if at is not None:
            self.settle_everyone(at)

    def account(self, player):
        return self.account(self.merged[player]) if player in self.merged else player

    def of(self, standing):
        return rules_of(self.rules, standing["kit"])

    def apply(self, time, event):
        match kind(event):
            case "DecayTick":
                self.settle_everyone(time)
            case "Rules":
                self.settle_everyone(time)
                old, self.rules = self.rules, event["rules"]
                for standing in self.players.values():
                    self.set_rating(standing, standing["rating"])
                    if rules_of(old, standing["kit"])["model"] != self.of(standing)["model"]:
                        self.set_deviation(standing, {})
            case "SeasonEnded":
                self.settle_everyone(time)
                self.seasons[event["season"]] = self.board()
                for standing in self.players.values():
                    rules = self.of(standing)
                    anchor = exact(rules["season_anchor"])
                    reset = anchor + exact(rules["season_keep"]) * (Fraction(standing["rating"]) - anchor)
                    self.set_rating(standing, floor(reset) if rules["whole_points"] else float(reset))
                    standing["season_games"] = 0
                    standing["deviation"] = standing["deviation"] and max(
                        standing["deviation"], rules["season_deviation"]
                    )
            case "RatingImported":
                standing = self.standing(self.account(event["player"]), event["kit"], time)
                self.set_rating(standing, event["rating"])
                self.set_deviation(standing, event)
                standing.update(games=event["games"], season_games=event.get("season_games", event["games"]))
                last = datetime.fromisoformat(event.get("last_played", event["at"]))
                standing.update(run=0, last=last, settled=(time - last).days)
            case "RatingAdjusted":
                standing = self.standing(self.account(event["player"]), event["kit"], time)
                self.settle(standing, time)
                self.set_rating(standing, standing["rating"] + event["delta"])
            case _:
                self.play(time, event)

    def play(self, time, event):
        kit, ending = event.get("kit", "default"), event.get("ending")
        rules, (names, places, scores, left) = rules_of(self.rules, kit), sides_of(event)
        too_short = event.get("duration") is not None and event["duration"] < rules["min_duration"]
        if ending == "aborted" or (too_short and ending != "disconnect" and not left):
            return
        reported_as = {self.account(name): name for side in names for name in side}
        if len(reported_as) < sum(map(len, names)):
            return
        left = set(map(self.account, left))
        sides = [[self.arrival(self.account(name), kit, time) for name in side] for side in names]
        advantage = rules["advantage"] if len(sides) == 2 and not event.get("neutral") else 0
        self.losses[event["match_id"]] = self.forecast_scores(rules, sides, places, advantage)
        others = [s for (_, k), s in self.players.items() if k == kit and self.is_active(s, time)]
        active = [standing["rating"] for standing in others + [player for side in sides for player in side]]
        updates, results = [], self.results.setdefault(event["match_id"], {})
        for i, side in enumerate(sides):
            reported = MODELS[rules["model"]](rules, sides, places, scores, advantage, i)
            if len(set(places)) == 1 and not rules["draws_move_ratings"]:
                reported = [(0, player["deviation"], player["volatility"]) for player in side]
            for n, player in enumerate(side):
                order, proposal = places, reported[n]
                if player["name"] in left:
                    order = [inf if j == i else place for j, place in enumerate(places)]
                    as_last = MODELS[rules["model"]](rules, sides, order, None, advantage, i)[n]
                    proposal = min(as_last, proposal, key=lambda each: each[0])
                beaten = [p["rating"] for j, other in enumerate(sides) if order[j] > order[i] for p in other]
                updates.append(
                    (player, *self.ladder(rules, player, proposal[0], order, i, beaten, active), *proposal[1:])
                )
        for player, rating, column, deviation, volatility in updates:
            standing = self.players[player["name"], kit]
            self.set_rating(standing, rating)
            standing.update({name: standing[name] + 1 for name in ("games", "season_games", column)})
            standing.update(last=time, settled=0, deviation=deviation, volatility=volatility)
            results[reported_as[player["name"]]] = player["rating"], standing["rating"]

    def arrival(self, name, kit, time):
        """A copy of the standing as it comes to a match."""
        standing = self.standing(name, kit, time)
        self.settle(standing, time)
        return standing | {"name": name, "k": self.k_for(standing, time), "deviation": self.deviation(standing, time)}

    def ladder(self, rules, player, change, places, i, beaten, active):
        """The new rating, and which of wins, draws and losses it counts as."""
        tier, is_first, is_alone = (
            self.tier(rules, player["rating"]),
            places[i] == min(places),
            places.count(places[i]) == 1,
        )
        top = self.tier(rules, max(beaten)) if beaten else tier
        if beaten and change > 0:
            change *= exact(rules["win_multipliers"][min(max(tier - top, 0), len(rules["win_multipliers"]) - 1)])
        change = self.size(rules, change) if change > 0 else -self.size(rules, -change)
        if is_alone and is_first:
            change = max(change, rules["min_gain"])
        if is_alone and places[i] == max(places):
            change = min(change, -rules["min_loss"])
        own, reach = self.ceiling(rules, tier), inf if rules["title_reach"] is False else rules["title_reach"]
        is_open = rules["promotion"] == "title_match" and not any(own < rating <= own + reach for rating in active)
        if beaten and max(beaten) == own and is_open:
            top = tier + 1
        column = "losses" if not is_first else "wins" if is_alone else "draws"
        return min(player["rating"] + change, self.ceiling(rules, max(tier, top))), column

    def forecast_scores(self, rules, sides, places, advantage):
        """A match's log loss and Brier score."""
        pairs = [(forecast(rules, sides, advantage, *p), score(places, *p)) for p in combinations(range(len(sides)), 2)]
        pairs = [(min(max(p, LEAST_CHANCE), 1 - LEAST_CHANCE), float(s)) for p, s in pairs]
        return mean(-s * log(p) - (1 - s) * log(1 - p) for p, s in pairs), mean((p - s) ** 2 for p, s in pairs)

    def k_for(self, standing, time):
        rules = self.of(standing)
        steps = rules["k"] if isinstance(rules["k"], list) else [{"k": rules["k"]}]
        steps = [s for s in steps if s.get("from_games", 0) <= standing["games"]]
        k = [s["k"] for s in steps if s.get("from_rating", -inf) <= standing["rating"]][-1]
        if not self.is_active(standing, time):
            standing["run"] = rules["returning_games"]
        if standing["run"]:
            standing["run"] -= 1
            k = max(k, rules["returning_k"])
        return exact(k)

    def size(self, rules, change):
        return floor(Fraction(change) + Fraction(1, 2)) if rules["whole_points"] else float(change)

    def set_rating(self, standing, rating):
        rules = self.of(standing)
        rating = self.size(rules, rating)
        standing["rating"] = rating if rules["floor"] is False else max(rating, rules["floor"])

    def set_deviation(self, standing, given):
        rules = self.of(standing)
        start = rules.get(rules["model"], {})
        standing.update(
            {name: start.get(name) and given.get(name, start[name]) for name in ("deviation", "volatility")}
        )

    def deviation(self, standing, time):
        days = max((time - standing["last"]) / timedelta(days=1), 0)
        return grown(self.of(standing), standing["deviation"], standing["volatility"], days)

    def standing(self, player, kit, time):
        if (player, kit) not in self.players:
            counts = dict.fromkeys((*COUNTS, "run", "settled"), 0)
            self.players[player, kit] = {
                "kit": kit,
                "rating": rules_of(self.rules, kit)["start"],
                "last": time,
                **counts,
            }
            self.set_deviation(self.players[player, kit], {})
        return self.players[player, kit]

    def is_active(self, standing, time):
        return time - standing["last"] < timedelta(days=self.of(standing)["inactive_after_days"])

    def is_placed(self, standing):
        rules, deviation = self.of(standing), self.deviation(standing, self.settled)
        is_sure = deviation is None or deviation <= (rules["placement_deviation"] or inf)
        return standing["season_games"] >= rules["placement_games"] and is_sure

    def tier(self, rules, rating):
        return max([0, *(i for i, tier in enumerate(rules["tiers"] or []) if rating >= tier["from"])])

    def ceiling(self, rules, tier):
        above = (rules["tiers"] or [])[tier + 1 :]
        return above[0]["from"] - 1 if above and rules["promotion"] != "free" else inf

    def settle_everyone(self, time):
        self.settled = time
        for standing in self.players.values():
            self.settle(standing, time)

    def settle(self, standing, time):
        rules = self.of(standing)
        while standing["settled"] < (time - standing["last"]).days:
            standing["settled"] += 1
            stops = [rules["decay_from"], *([] if rules["floor"] is False else [rules["floor"]])]
            stops += [rules["tiers"][self.tier(rules, standing["rating"])]["from"]] if rules["tiers"] else []
            if standing["settled"] > rules["inactive_after_days"] and standing["rating"] > max(stops):
                standing["rating"] = max(standing["rating"] - rules["decay_per_day"], *stops)

    def standings(self):
        shown = {}
        for key, standing in self.players.items():
            tiers = self.of(standing)["tiers"] or []
            index, division = self.tier(self.of(standing), standing["rating"]), None
            if index + 1 < len(tiers):
                start, end = tiers[index]["from"], tiers[index + 1]["from"]
                division = ["III", "II", "I"][max(0, int((standing["rating"] - start) * 3 // (end - start)))]
            shown[key] = {name: standing[name] for name in ("rating", *COUNTS)}
            shown[key].update(tier=tiers[index]["name"] if tiers else None, division=division)
            shown[key].update(placed=self.is_placed(standing), deviation=self.deviation(standing, self.settled))
        return shown

    def board(self, kit=None):
        """Rank, player and rating."""
        placed = {}
        for (player, own_kit), standing in self.players.items():
            rules = self.of(standing)
            is_idle = (self.settled - standing["last"]).days >= (rules["hide_after_days"] or inf)
            if (own_kit == kit if kit else rules["in_composite"]) and self.is_placed(standing) and not is_idle:
                placed.setdefault(player, []).append(standing["rating"])
        scores, (first, second) = {}, self.rules["composite_weights"]
        for player in placed.keys() - set(map(self.account, self.banned)) - set(map(self.account, self.forgotten)):
            best = sorted(placed[player], reverse=True)
            scores[player] = round(first * best[0] + second * best[1] if best[1:] else best[0], 6)
        ranked = [(1 + sum(other > own for other in scores.values()), p, own) for p, own in scores.items()]
        return sorted(ranked)


def renamed(value, stand_ins):
    """A log, or any part of one, once some players have been forgotten."""
    if isinstance(value, dict):
        return {key: renamed(item, stand_ins) for key, item in value.items()}
    if isinstance(value, list):
        return [renamed(item, stand_ins) for item in value]
    return stand_ins.get(value, value) if isinstance(value, str) else value


def verdict(log, event):
    """What appending a well-formed event should do: "new", "duplicate" or "refused"."""
    name, model = kind(event), Model(log)
    retracted = {e["target_position"] for e in log if kind(e) == "EventRetracted"}
    live = [e for position, e in enumerate(log, 1) if position not in retracted]
    keys = {
        "MatchFinished": ["match_id"],
        "DecayTick": ["at"],
        "SeasonEnded": ["season"],
        "RatingImported": ["player", "kit", "at"],
        "RatingAdjusted": ["adjustment_id"],
        "PlayersMerged": ["player"],
        "EventRetracted": ["target_position"],
    }.get(name, ["event_id"] * ("event_id" in event))
    for other in live if keys else ():
        if (kind(other) == name or keys == ["event_id"]) and all(other.get(key) == event[key] for key in keys):
            is_same_merge = name == "PlayersMerged" and other["into"] == event["into"]
            return "duplicate" if other == event or name == "EventRetracted" or is_same_merge else "refused"
    if name.startswith("Match") and name != "MatchFinished" and event["match_id"] not in model.matches:
        return "refused"
    if name == "EventRetracted":
        target = log[event["target_position"] - 1 :][:1]
        return "new" if target and kind(target[0]) in RETRACTABLE else "refused"
    if name == "PlayersMerged":
        return "refused" if model.account(event["into"]) == event["player"] else "new"
    if keys:
        return "new"

    def spans(schedule):
        return [(e[0], e[2]) for i, e in enumerate(schedule) if i == 0 or e[2] != schedule[i - 1][2]]

    if name == "RulesChanged":
        is_so = spans(eras([*log, event])) == spans(eras(log))
    elif name == "MatchCorrected":
        is_so = all(model.matches[event["match_id"]][1].get(fact) == event.get(fact) for fact in FACTS)
    elif name.startswith("Match"):
        is_so = (event["match_id"] in model.voided) == (name == "MatchVoided")
    else:
        is_so = (event["player"] in model.banned) == (name == "PlayerBanned")
    return "duplicate" if is_so else "new"
