"""A naive model of the rules, for the tests to compare with. It shares no code with the product.

It sorts the whole log, visits every standing at every tick, settles decay day by day, scans the kit for
each title match, and rounds in exact fractions.
"""

from copy import deepcopy
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from math import floor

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
}
CLASSIC = {
    **TIERED,
    **{"start": 1500, "floor": False, "whole_points": False, "k": 32, "returning_games": 0, "tiers": False},
    **{"draws_move_ratings": True, "promotion": "free", "win_multipliers": [1], "min_gain": 0, "min_duration": 0},
    **{"max_duration": False, "decay_per_day": 0, "season_anchor": 1500, "placement_games": 0},
}
OPENING = {"type": "RulesChanged", "rules": {"extends": "tiered"}, "retroactive": True}
BEGINNING = datetime.min.replace(tzinfo=UTC)
RETRACTABLE = ("SeasonEnded", "DecayTick", "RatingImported", "RatingAdjusted")
FACTS = ("at", "kit", "player_a", "player_b", "ending", "winner", "duration", "damage_a", "damage_b", "meta")


def resolve(table):
    base = {"tiered": TIERED, "classic": CLASSIC, None: {}}[table.get("extends")]
    return base | {key: value for key, value in table.items() if key != "extends"}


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
        self.matches, self.voided = {}, set()
        retracted = {event["target_position"] for event in log if kind(event) == "EventRetracted"}
        schedule = [(BEGINNING, 0, resolve(rules))] if rules else eras(log)
        self.rules = schedule[0][2]
        todo = [(time, position, {"type": "Rules", "rules": table}) for time, position, table in schedule[1:]]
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
        for time, _, event in sorted(todo, key=lambda item: item[:2]):
            if at is None or time <= at:
                self.apply(time, event)
        if at is not None:
            self.settle_everyone(at)

    def apply(self, time, event):
        rules = self.rules
        match kind(event):
            case "DecayTick":
                self.settle_everyone(time)
            case "Rules":
                self.settle_everyone(time)
                self.rules = event["rules"]
                for standing in self.players.values():
                    self.set_rating(standing, standing["rating"])
            case "SeasonEnded":
                self.settle_everyone(time)
                self.seasons[event["season"]] = self.board()
                for standing in self.players.values():
                    anchor = exact(rules["season_anchor"])
                    reset = anchor + exact(rules["season_keep"]) * (Fraction(standing["rating"]) - anchor)
                    self.set_rating(standing, floor(reset) if rules["whole_points"] else float(reset))
                    standing["season_games"] = 0
            case "RatingImported":
                standing = self.standing(event["player"], event["kit"], time)
                self.set_rating(standing, event["rating"])
                standing.update(games=event["games"], season_games=event.get("season_games", event["games"]))
                standing.update(run=0, last=time, settled=0)
            case "RatingAdjusted":
                standing = self.standing(event["player"], event["kit"], time)
                self.settle(standing, time)
                self.set_rating(standing, standing["rating"] + event["delta"])
            case _:
                self.play(time, event)

    def play(self, time, event):
        rules, kit, winner = self.rules, event.get("kit", "default"), event.get("winner")
        ending = event.get("ending") or ("win" if winner else "timeout")
        too_short = event.get("duration") is not None and event["duration"] < rules["min_duration"]
        if ending == "aborted" or (too_short and ending != "disconnect"):
            return
        names = [event["player_a"], event["player_b"]]
        if ending == "timeout" and event["damage_a"] != event["damage_b"]:
            winner = names[event["damage_b"] > event["damage_a"]]
        if winner == names[1]:
            names.reverse()
        pair = [self.standing(name, kit, time) for name in names]
        for standing in pair:
            self.settle(standing, time)
        before = [standing["rating"] for standing in pair]
        ks = [self.k_for(standing, time) for standing in pair]
        expected = [self.expected(before[0], before[1]), self.expected(before[1], before[0])]
        tiers = [self.tier(rating) for rating in before]
        if winner:
            below = min(max(tiers[0] - tiers[1], 0), len(rules["win_multipliers"]) - 1)
            gain = max(self.size(ks[0] * (1 - expected[0]) * exact(rules["win_multipliers"][below])), rules["min_gain"])
            own = self.ceiling(tiers[0])
            others = (s for (_, k), s in self.players.items() if k == kit and self.is_active(s, time))
            if rules["promotion"] == "title_match" and before[1] == own and all(s["rating"] <= own for s in others):
                tiers[1] = tiers[0] + 1
            after = [min(before[0] + gain, self.ceiling(max(tiers))), before[1] - self.size(ks[1] * expected[1])]
            pair[0]["wins"] += 1
            pair[1]["losses"] += 1
        else:
            after = list(before)
            for side, standing in enumerate(pair):
                standing["draws"] += 1
                if rules["draws_move_ratings"]:
                    change = ks[side] * (Fraction(1, 2) - expected[side])
                    after[side] += self.size(change) if change > 0 else -self.size(-change)
                    after[side] = min(after[side], self.ceiling(tiers[side]))
        for standing, rating in zip(pair, after, strict=True):
            self.set_rating(standing, rating)
            standing.update(
                games=standing["games"] + 1, season_games=standing["season_games"] + 1, last=time, settled=0
            )
        self.results[event["match_id"]] = {n: (b, s["rating"]) for n, b, s in zip(names, before, pair, strict=True)}

    def expected(self, own, opponent):
        power = (opponent - own) / self.rules["scale"]
        return 1 / (1 + (Fraction(10) ** int(power) if power in range(-20, 21) else Fraction(10 ** min(power, 300))))

    def k_for(self, standing, time):
        steps = self.rules["k"]
        k = [s["k"] for s in steps if s["from_games"] <= standing["games"]][-1] if isinstance(steps, list) else steps
        if not self.is_active(standing, time):
            standing["run"] = self.rules["returning_games"]
        if standing["run"]:
            standing["run"] -= 1
            k = max(k, self.rules["returning_k"])
        return exact(k)

    def size(self, change):
        return floor(Fraction(change) + Fraction(1, 2)) if self.rules["whole_points"] else float(change)

    def set_rating(self, standing, rating):
        rating = self.size(rating)
        standing["rating"] = rating if self.rules["floor"] is False else max(rating, self.rules["floor"])

    def standing(self, player, kit, time):
        counts = dict.fromkeys(("games", "wins", "losses", "draws", "season_games", "run", "settled"), 0)
        return self.players.setdefault((player, kit), {"rating": self.rules["start"], "last": time, **counts})

    def is_active(self, standing, time):
        return time - standing["last"] < timedelta(days=self.rules["inactive_after_days"])

    def tier(self, rating):
        return max([0, *(i for i, tier in enumerate(self.rules["tiers"] or []) if rating >= tier["from"])])

    def ceiling(self, tier):
        above = (self.rules["tiers"] or [])[tier + 1 :]
        return above[0]["from"] - 1 if above and self.rules["promotion"] != "free" else float("inf")

    def settle_everyone(self, time):
        for standing in self.players.values():
            self.settle(standing, time)

    def settle(self, standing, time):
        rules = self.rules
        while standing["settled"] < (time - standing["last"]).days:
            standing["settled"] += 1
            stops = [rules["decay_from"], *([] if rules["floor"] is False else [rules["floor"]])]
            stops += [rules["tiers"][self.tier(standing["rating"])]["from"]] if rules["tiers"] else []
            if standing["settled"] > rules["inactive_after_days"] and standing["rating"] > max(stops):
                standing["rating"] = max(standing["rating"] - rules["decay_per_day"], *stops)

    def standings(self):
        shown, tiers = {}, self.rules["tiers"] or []
        for key, standing in deepcopy(self.players).items():
            index, division = self.tier(standing["rating"]), None
            if index + 1 < len(tiers):
                start, end = tiers[index]["from"], tiers[index + 1]["from"]
                division = ["III", "II", "I"][max(0, int((standing["rating"] - start) * 3 // (end - start)))]
            shown[key] = {name: value for name, value in standing.items() if name not in ("run", "settled", "last")}
            shown[key].update(tier=tiers[index]["name"] if tiers else None, division=division)
            shown[key].update(placed=standing["season_games"] >= self.rules["placement_games"])
        return shown

    def board(self, kit=None):
        """Rank, player and rating."""
        placed = {}
        for (player, own_kit), standing in self.players.items():
            if kit in (None, own_kit) and standing["season_games"] >= self.rules["placement_games"]:
                placed.setdefault(player, []).append(standing["rating"])
        scores, (first, second) = {}, self.rules["composite_weights"]
        for player in placed.keys() - self.banned:
            best = sorted(placed[player], reverse=True)
            scores[player] = round(first * best[0] + second * best[1] if best[1:] else best[0], 6)
        ranked = [(1 + sum(other > score for other in scores.values()), p, score) for p, score in scores.items()]
        return sorted(ranked)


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
        "EventRetracted": ["target_position"],
    }.get(name, ["event_id"] * ("event_id" in event))
    for other in live if keys else ():
        if (kind(other) == name or keys == ["event_id"]) and all(other.get(key) == event[key] for key in keys):
            return "duplicate" if other == event or name == "EventRetracted" else "refused"
    if name.startswith("Match") and name != "MatchFinished" and event["match_id"] not in model.matches:
        return "refused"
    if name == "EventRetracted":
        target = log[event["target_position"] - 1 :][:1]
        return "new" if target and kind(target[0]) in RETRACTABLE else "refused"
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
