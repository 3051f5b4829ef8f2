"""A believable, seeded ladder: hidden skills, uneven activity, and idle spells."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from rating_ledger.domain.values import DAY_US, SECOND_US, from_us, iso, to_us

_ENDINGS = {"win": 0.86, "timeout": 0.06, "disconnect": 0.04, "draw": 0.03, "aborted": 0.01}


@dataclass(frozen=True)
class Ladder:
    matches: int
    players: Sequence[str]
    end: datetime
    seed: int = 0
    kits: Sequence[str] = ("sword", "axe", "bow", "crystal")
    days: int = 365
    season_ends: Sequence[int] = (80, 160, 240, 320)  # In days from the start.
    late_share: float = 0.05
    void_share: float = 0.001
    unevenness: float = 1.2
    reach: float = 0.14  # How far apart in the order of skill opponents tend to be, as a share of it.

    def events(self) -> Iterator[dict[str, Any]]:
        """In the order that they reach the ledger."""
        random, count = np.random.default_rng(self.seed), len(self.players)
        skill = np.sort(random.normal(0, 260, count))
        who = random.permutation(count)  # The player at each rank of skill.
        keenness = random.lognormal(0, self.unevenness, count)
        break_start, break_days = random.uniform(0, self.days, count), random.exponential(self.days / 8, count)
        favourite_kit = random.integers(len(self.kits), size=count)
        start_us, played = to_us(self.end) - self.days * DAY_US, 0

        for day in range(self.days):
            day_us = start_us + day * DAY_US
            if day:
                yield {"type": "DecayTick", "at": iso(from_us(day_us))}
            if day in self.season_ends:
                name = f"season-{self.season_ends.index(day) + 1}"
                yield {"type": "SeasonEnded", "season": name, "at": iso(from_us(day_us))}
            size = self.matches * (day + 1) // self.days - played
            is_away = (break_start <= day) & (day < break_start + break_days)
            ladder = np.cumsum(keenness * np.where(is_away, 1e-6, 1))
            # Opponents are drawn near each other on the line of skill, and keen players take up more of it.
            place = random.random(size)
            a, b = (
                ladder.searchsorted(ladder[-1] * (1 - abs(1 - abs(spot))) % ladder[-1])
                for spot in (place, place + random.normal(0, self.reach, size))
            )
            b = np.where(a == b, (b + 1) % count, b)
            a_wins = random.random(size) < 1 / (1 + 10 ** ((skill[b] - skill[a]) / 400))
            kits = np.where(random.random(size) < 0.5, favourite_kit[a], random.integers(len(self.kits), size=size))
            at_us = day_us + np.sort(random.integers(0, 86_400, size)) * SECOND_US
            delay_us = (random.random(size) < self.late_share) * random.integers(1, 61, size) * SECOND_US
            columns = (
                np.arange(played + 1, played + size + 1),
                np.datetime_as_string(at_us.astype("datetime64[us]"), "s", "UTC"),
                kits,
                who[a],
                who[b],
                a_wins,
                random.choice(list(_ENDINGS), size, p=list(_ENDINGS.values())),
                np.minimum(random.lognormal(4.2, 0.7, size), 299).round(1),
            )
            arrival = np.argsort(at_us + delay_us, kind="stable")
            yield from map(self._match, *(column[arrival].tolist() for column in columns))
            played += size
            voids = random.binomial(size, self.void_share)
            for number in (
                sorted(set(random.integers(max(1, played - 7 * size), played + 1, voids).tolist())) if voids else ()
            ):
                yield {"type": "MatchVoided", "match_id": f"m-{number}", "reason": "macro use"}

    def _match(
        self, number: int, at: str, kit: int, a: int, b: int, a_wins: bool, ending: str, duration: float
    ) -> dict[str, Any]:
        match: dict[str, Any] = {
            "match_id": f"m-{number}",
            "at": at,
            "kit": self.kits[kit],
            "player_a": self.players[a],
            "player_b": self.players[b],
            "ending": ending,
            "duration": duration,
        }
        if ending == "timeout":
            more, less = 20 + duration // 8, 20 - number % 7
            match |= {"duration": 300, "damage_a": more if a_wins else less, "damage_b": less if a_wins else more}
        elif ending in ("win", "disconnect"):
            match["winner"] = self.players[a if a_wins else b]
        return match
