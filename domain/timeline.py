"""Which history to replay, and the season ends and rule changes that it crosses."""

from dataclasses import dataclass, field
from typing import NamedTuple

from rating_ledger.domain.calendar import DAWN, Calendar, Era, Moment, rules_at
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.values import DAWN_US, DUSK_US, LAST_POSITION

END_OF_TIME = Moment(DUSK_US, 0)


class Boundary(NamedTuple):
    """A season end, or with no `season` a change of rules; `rules` apply after it."""

    moment: Moment
    rules: RuleSet
    season: str | None


@dataclass(frozen=True)
class Timeline:
    """What was known at a position, played up to a moment, under the recorded rules or others."""

    calendar: Calendar
    known_at: int
    eras: list[Era]
    until: Moment
    settled_us: int
    boundaries: list[Boundary] = field(repr=False)

    @classmethod
    def of(
        cls, calendar: Calendar, known_at: int, until: Moment = END_OF_TIME, rules: RuleSet | None = None
    ) -> "Timeline":
        calendar = calendar.known_at(known_at)
        eras = [Era(DAWN, rules)] if rules else [era for era in calendar.eras if era.start < until]
        boundaries = [Boundary(era.start, era.rules, None) for era in eras[1:]]
        boundaries += [Boundary(at, rules_at(eras, at), name) for at, name in calendar.seasons.items()]
        settled_us = calendar.settled_us_under(eras) if until == END_OF_TIME else until.at_us
        return cls(calendar, known_at, eras, until, settled_us, sorted(b for b in boundaries if b.moment < until))

    @classmethod
    def under(cls, rules: RuleSet) -> "Timeline":
        """For a match that is only imagined: one rule set, no calendar, and every row known."""
        return cls(Calendar([]), LAST_POSITION, [Era(DAWN, rules)], END_OF_TIME, DAWN_US, [])

    @property
    def rules(self) -> RuleSet:
        """The rules in force at the end."""
        return self.eras[-1].rules

    def has_boundary_between(self, start: Moment, end: Moment = END_OF_TIME) -> bool:
        return any(start <= boundary.moment <= end for boundary in self.boundaries)

    def agrees_with(self, other: "Timeline", until: Moment = END_OF_TIME) -> bool:
        """Whether the same rules, season ends and merges apply before a moment."""
        mine, theirs = ([b for b in each.boundaries if b.moment < until] for each in (self, other))
        has_same_accounts = self.calendar.accounts.merged == other.calendar.accounts.merged
        return mine == theirs and self.eras[0].rules == other.eras[0].rules and has_same_accounts
