"""A simulated ladder with boosting rings planted among honest players, some of whom look a little like rings."""

from datetime import timedelta
from itertools import count
from random import Random

from tests.histories import START

RINGS = ("feeding", "forfeits", "alts", "throwaways", "trading", "quick trading")
DAYS = 120


class Town:
    """Everyone has a true strength, which decides each honest match as Elo's curve would."""

    def __init__(self, seed, players=1000, games=60, side=1, rings_of_a_kind=2):
        self.random = random = Random(seed)
        self.side, self.events, self.rings, self._serial = side, [], [], count()
        self.strength = {f"p{n}": random.gauss(0, 200) for n in range(players)}
        self.crowd = sorted(self.strength, key=self.strength.get)
        self.quits = {player: 0.4 if random.random() < 0.03 else 0.03 for player in self.crowd}
        self._queue(players * games // (2 * side))
        free = random.sample(self.crowd, players)
        for _ in range(players // 25):
            self._friends(self._some(free), self._some(free))
        for _ in range(players // 100):
            self._friends(self._some(free), self._newcomers(-100))  # They play nobody else.
        for strong in self.crowd[-players // 100 :]:
            self._farm(strong)
        for _ in range(players // 5):  # Newcomers who try a game or two, and leave.
            newcomers = self._newcomers(-200)
            for _ in range(random.randint(1, 3)):
                self._fair(newcomers, random.sample(self.crowd, side), random.uniform(0, DAYS))
        for kind in RINGS * rings_of_a_kind:
            self._ring(kind, free)
        self.events.sort(key=lambda event: event["at"])
        self.guilty = {player for _, gainers, helpers in self.rings for player in gainers + helpers}

    def _some(self, free):
        return [free.pop() for _ in range(self.side)]

    def _newcomers(self, mean):
        names = [f"n{next(self._serial)}" for _ in range(self.side)]
        self.strength |= {name: self.random.gauss(mean, 200) for name in names}
        return names

    def _record(self, winners, losers, day, duration=None, left=False):
        sides = [
            {"players": winners, "place": 1},
            {"players": losers, "place": 2} | ({"left": losers[:1]} if left else {}),
        ]
        at, seconds = START + timedelta(days=day), duration or max(16, self.random.lognormvariate(4.6, 0.5))
        self.events.append(
            {"match_id": f"m{next(self._serial)}", "at": at.isoformat(), "duration": seconds, "sides": sides}
        )

    def _fair(self, one, other, day):
        lead = (sum(map(self.strength.get, one)) - sum(map(self.strength.get, other))) / self.side
        winners, losers = (one, other) if self.random.random() < 1 / (1 + 10 ** (-lead / 400)) else (other, one)
        self._record(winners, losers, day, left=self.random.random() < self.quits.get(losers[0], 0.03))

    def _queue(self, matches):
        random, weights = self.random, [self.random.lognormvariate(0, 0.8) for _ in self.crowd]
        for centre in random.choices(range(len(self.crowd)), weights, k=matches):
            near = self.crowd[max(0, centre - len(self.crowd) // 5) : centre + len(self.crowd) // 5]
            others = [each for each in random.sample(near, 2 * self.side) if each != self.crowd[centre]]
            players = [self.crowd[centre], *others]
            self._fair(players[: self.side], players[self.side : 2 * self.side], random.uniform(0, DAYS))

    def _days(self, matches):
        length = self.random.choice([1, 7, 30, 100])
        start = self.random.uniform(0, DAYS - length)
        return sorted(self.random.uniform(start, start + length) for _ in range(matches))

    def _friends(self, one, other):
        for day in self._days(self.random.randint(15, 150)):
            self._fair(one, other, day)

    def _farm(self, strong):
        weak = self.random.sample(self.crowd[: len(self.crowd) // 3], 15 * self.side)
        for day in self._days(self.random.randint(60, 200)):
            (*mates,) = self.random.sample([p for p in self.crowd[-50:] if p != strong], self.side - 1)
            self._fair([strong, *mates], self.random.sample(weak, self.side), day)

    def _ring(self, kind, free):
        random, gainers = self.random, self._some(free)
        if kind in ("alts", "throwaways"):
            teams = [
                self._newcomers(0) for _ in range(random.randint(1, 5) if kind == "alts" else random.randint(12, 30))
            ]
        else:
            teams = [self._some(free) for _ in range(1 if "trading" in kind else random.randint(1, 3))]
        matches = 2 * len(teams) if kind == "throwaways" else random.randint(30, 100)
        for number, day in enumerate(self._days(matches)):
            helpers = teams[number % len(teams)]
            is_returned = number % 2 if "trading" in kind else kind == "feeding" and random.random() < 0.03
            sides = (
                (helpers, gainers)
                if bool(is_returned) != ("trading" in kind and random.random() < 0.05)
                else (gainers, helpers)
            )
            is_quick = kind in ("forfeits", "quick trading")
            self._record(*sides, day, random.uniform(2, 10) if is_quick else None, left=is_quick)
        for helpers in teams if kind == "alts" else ():  # A little cover.
            for _ in range(random.randint(0, 1)):
                self._fair(helpers, random.sample(self.crowd, self.side), random.uniform(0, DAYS))
        self.rings.append((kind, gainers, [player for team in teams for player in team]))

    def score(self, suspects):
        """Whether each ring was found, by its kind; and the honest players named, as suspects or as partners."""
        listed = {each.player for each in suspects}
        named = listed.union(*(each.partners for each in suspects))
        found = [
            (kind, not listed.isdisjoint(gainers + helpers * ("trading" in kind)))
            for kind, gainers, helpers in self.rings
        ]
        return found, named - self.guilty
