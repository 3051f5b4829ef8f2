"""Which ratings the public may see. Every open answer, page and chat line goes by this.

A rating is public if its standing was placed at the time, unless that would give away one that is hidden now. So a
banned player shows none, and a standing that is unplaced now shows none from this season.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from rating_ledger.domain.calendar import Calendar
from rating_ledger.domain.timeline import Timeline
from rating_ledger.domain.values import DAWN_US
from rating_ledger.projections.standing_rows import StandingRow
from rating_ledger.projections.views.naming import for_chat
from rating_ledger.projections.views.receipts import PlayerResult

if TYPE_CHECKING:
    from rating_ledger.projections.views.world import World


def _gives_nothing_away(now: Calendar, is_placed_now: Any, at_us: Any) -> Any:
    """It takes one standing, or columns of them."""
    return is_placed_now | (at_us < now.season_start_us)


@dataclass(frozen=True)
class Visibility:
    """For some players, given the calendar and their standings as they are now."""

    now: Calendar
    placed: Collection[tuple[str, str]]

    @classmethod
    def of(cls, now: Calendar, rows: Sequence[StandingRow]) -> "Visibility":
        return cls(now, {(row.player, row.kit) for row in rows if row.placed})

    def shows(self, player: str, kit: str, at_us: int, was_placed: bool) -> bool:
        is_harmless = _gives_nothing_away(self.now, (self.now.accounts.of(player), kit) in self.placed, at_us)
        return was_placed and is_harmless and player not in self.now.bans


def withhold(past: "World", timeline: Timeline, present: "World", now: Calendar) -> None:
    """Take off the boards of `past`, a replay of `timeline`, what the public may not see. Both are of one tape."""
    past.bans, past.unlisted = {*past.bans, *now.bans}, {*past.unlisted, *now.unlisted}
    last_reset_us = max((b.moment.at_us for b in timeline.boundaries if b.season), default=DAWN_US)
    for name, kit in past.by_kit.items():
        dates_from_us = kit.standings.states["last_played_us"].clip(last_reset_us)
        past.withheld[name] = ~_gives_nothing_away(now, present.by_kit[name].standings.placed, dates_from_us)


def announced(result: PlayerResult, banned: Collection[str]) -> PlayerResult:
    """A receipt has the numbers, for the server. What a server would announce must not give a hidden tier away."""
    if result.placed and result.player not in banned:
        return result
    chat = f"{for_chat(result.name or result.player)}: rating hidden." if result.placed else result.chat
    return replace(result, promoted=False, demoted=False, ceiling_message=None, chat=chat)
