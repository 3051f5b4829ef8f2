"""Receipts: what an appended event did, in a form that a game server can put in chat."""

from dataclasses import dataclass, field

from rating_ledger.domain.events import MatchFacts
from rating_ledger.domain.match import SUMMIT_OPEN, VOIDED, Side, is_rated
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.settings import settings_of
from rating_ledger.domain.standing import division_of, is_placed, tier_of
from rating_ledger.domain.values import plain
from rating_ledger.projections.rows import Row
from rating_ledger.projections.seats import names_of


@dataclass(slots=True)
class PlayerResult:
    """What a match did to one player. `before` is after decay, and `after` is as the match ended."""

    player: str
    before: float
    after: float
    change: float
    tier: str | None
    division: str | None
    promoted: bool
    demoted: bool
    placed: bool
    placement: str | None
    ceiling_message: str | None
    chat: str


@dataclass(slots=True)
class Receipt:
    """`position` holds the event; for a duplicate, it is where the event was first stored."""

    position: int
    duplicate: bool
    type: str
    match_id: str | None = None
    kit: str | None = None
    rated: bool | None = None
    unrated_because: str | None = None
    players: list[PlayerResult] = field(default_factory=list)


def points(rating: float, sign: str = "") -> str:
    """A rating or a change, for people to read."""
    return f"{rating + 0.0:{sign}.{0 if rating % 1 == 0 else 1}f}"


def rank_name(tier: str | None, division: str | None) -> str:
    return f"{tier} {division}" if division else tier or ""


def placement_progress(rules: RuleSet, season_games: int) -> str | None:
    """Such as 3/10, up to the game that completes placement."""
    needed = rules.placement_games
    return f"{season_games}/{needed}" if needed and season_games <= needed else None


def ceiling_message(rules: RuleSet, ceiling: float, summit_open: bool = False) -> str:
    above = rules.tiers[tier_of(settings_of(rules), ceiling) + 1].name
    message = f"Tier ceiling reached! Beat a {above} player to promote."
    if summit_open:
        message += f" While none is active, beating another player at {points(ceiling)} also promotes."
    return message


def why_unrated(rules: RuleSet, kind: int, duration: float) -> str | None:
    if is_rated(settings_of(rules), kind, duration):
        return None
    if kind >= VOIDED:
        return "it is voided"
    if is_rated(settings_of(rules), kind, rules.min_duration):
        return f"it lasted {duration:g} s, and a rated match takes at least {rules.min_duration:g} s"
    return "it was aborted"


def by_player(facts: MatchFacts, row: Row, sides: tuple[Side, Side]) -> list[tuple[str, Side]]:
    """The tape names the winner first; people expect the order that they reported."""
    pairs = [(row.a, sides[0]), (row.b, sides[1])]
    return pairs if row.a == facts.player_a else pairs[::-1]


def player_result(rules: RuleSet, player: str, side: Side) -> PlayerResult:
    settings, before, after = settings_of(rules), side.approach.before, side.move.after
    level = tier_of(settings, after)
    tier, division = names_of(rules, level, division_of(settings, after, level))
    climbed = level - tier_of(settings, before)
    season_games = int(side.approach.season_games) + 1
    placed, placement = is_placed(settings, season_games), placement_progress(rules, season_games)
    held = before + side.move.wanted > after
    notice = ceiling_message(rules, after, side.move.summit == SUMMIT_OPEN) if held else None

    # A rating stays hidden until its standing is placed.
    chat = f"{player}: placement {placement}."
    if placed:
        rank = f", {rank_name(tier, division)}" if tier else ""
        chat = f"{player}: {points(before)} → {points(after)} ({points(after - before, '+')}){rank}."
        chat += " Placement complete!" * bool(placement) + " Promoted!" * (climbed > 0)
        chat += " Demoted." * (climbed < 0) + (f" {notice}" if notice else "")
    numbers = plain(before), plain(after), plain(after - before)
    return PlayerResult(player, *numbers, tier, division, climbed > 0, climbed < 0, placed, placement, notice, chat)
