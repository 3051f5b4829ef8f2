"""The demo's ladder: an established one, paired by the ledger's own matchmaker, with a cheater and a boosting ring."""

from datetime import datetime, timedelta
from math import log
from random import Random
from typing import Any

from rating_ledger.adapters.files.rules import Rules
from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.work import Work
from rating_ledger.domain.events import DecayTick, Event, RatingImported, SeasonEnded, parse_event
from rating_ledger.domain.matchmaking import Waiting

DAYS = 60
KITS = {"sword": 4, "axe": 2, "duos": 2, "arena": 2}  # With how popular each is.
_OWN_RULES = {"duos": {"side_size": 2, "model": "openskill"}, "arena": {"sides": 4}}
RULES = Rules.preset("tiered").changed(season_keep=0.9, season_anchor=1200, placement_games=5, kits=_OWN_RULES)

_SEASON_END_DAY = 15
_RING_MATCHES = 36
_LONGEST_QUEUE = 2000
_FIRST = "amber ash bold brisk coal dusk ember frost gale iron jade lunar moss neon onyx pale quick rust sly thorn"
_SECOND = "adder badger crow drake eel fox gecko hawk ibis jackal kite lynx mole newt otter pike raven stoat toad wren"


class DemoLadder:
    def __init__(self, ledger: Ledger, players: int, seed: int, end: datetime) -> None:
        self._ledger, self._start, self._played = ledger, end - timedelta(days=DAYS), 0
        self._random = random = Random(seed)
        handles = random.sample([f"{a}_{b}" for a in _FIRST.split() for b in _SECOND.split()], 400)
        self.players = [handles[n % 400] + str(n // 400 or "") for n in range(players)]
        self.cheater, self.booster = self.players[:2]
        self._skill = {player: min(max(random.gauss(1330, 340), 500), 2250) for player in self.players}
        self._kits = {player: random.choices(list(KITS), list(KITS.values()), k=2) for player in self.players}
        self._keenness = [random.lognormvariate(0, 0.45) for _ in self.players]
        self._skill[self.cheater] = self._skill[self.booster] = 1250
        self._kits[self.cheater] = self._kits[self.booster] = ["sword"]

    def play(self, matches: int, work: Work) -> None:
        self._ledger.append_each(self._balances(), players=False)
        self._skill[self.cheater] += 450
        ring, day = _RING_MATCHES if matches > 20 * _RING_MATCHES else 0, 0
        while self._played < matches:
            events: list[Event] = []
            at = self._start + timedelta(days=DAYS * self._played / matches)
            while day < (at - self._start).days:
                midnight = self._start + timedelta(days=(day := day + 1))
                events.append(
                    SeasonEnded(season="season-1", at=midnight) if day == _SEASON_END_DAY else DecayTick(at=midnight)
                )
            line_ups, step = self._line_ups(at), timedelta(days=DAYS / matches)
            while ring > 2 * (DAYS - day - 1):  # Two a day, towards the end.
                ring -= 1
                line_ups.insert(0, ("", [[self.booster], [f"{self.booster}_alt{ring % 3 + 1}"]]))
            for index, (kit, sides) in enumerate(line_ups[: matches - self._played]):
                events.append(self._match(kit, sides, at + index * step))
            self._ledger.append_each(events, players=False)
            work.progress("Playing", self._played, matches)

    def _balances(self) -> list[Event]:
        def balance(player: str, kit: str) -> Event:
            rating, games = round(self._skill[player] + self._random.gauss(0, 40)), self._random.randint(40, 400)
            return RatingImported(
                player=player, kit=kit, rating=rating, games=games, season_games=5, deviation=90, at=self._start
            )

        return [balance(player, kit) for player in self.players for kit in dict.fromkeys(self._kits[player])]

    def _line_ups(self, at: datetime) -> list[tuple[str, list[list[str]]]]:
        random = self._random
        online = dict.fromkeys(random.choices(self.players, self._keenness, k=min(len(self.players), _LONGEST_QUEUE)))
        queue = [
            Waiting(
                player=player,
                kit=random.choice(self._kits[player]),
                since=at - timedelta(seconds=random.uniform(5, 90)),
            )
            for player in online
        ]
        found = [(pairing.kit, pairing.sides) for pairing in self._ledger.matchmake(queue, at=at).pairings]
        return found or [("sword", [[player] for player in random.sample(self.players, 2)])]

    def _match(self, kit: str, sides: list[list[str]], at: datetime) -> Event:
        """With no kit, it is one of the ring's: an alt joins, and leaves at once."""
        random, self._played = self._random, self._played + 1
        facts: dict[str, Any] = {
            "match_id": f"m-{self._played}",
            "at": at.replace(microsecond=0),
            "kit": kit or "sword",
        }
        if kit:
            facts["duration"] = round(random.lognormvariate(4.4, 0.42), 1)  # A few run over, and are flagged.
            sides = sorted(sides, key=self._performance, reverse=True)
        else:
            facts |= {"duration": round(random.uniform(3, 9), 1), "ending": "disconnect"}
        placed = [{"players": side, "place": place} for place, side in enumerate(sides, 1)]
        return parse_event(facts | {"sides": placed, "meta": {"server": random.choice(["eu-1", "eu-2", "us-1"])}})

    def _performance(self, side: list[str]) -> float:
        """This luck gives the odds of Elo's curve."""
        return sum(map(self._skill.__getitem__, side)) / len(side) - 400 / log(10) * log(self._random.expovariate(1))
