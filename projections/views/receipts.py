"""Receipts: what an appended event did, in a form that a game server can put in chat."""

from dataclasses import dataclass, field

from rating_ledger.domain import kinds
from rating_ledger.domain.ladder import is_held
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.settings import settings_of
from rating_ledger.domain.standing import is_placed, tier_of
from rating_ledger.domain.trace import DRAW, LOSS, WIN, Trace
from rating_ledger.domain.values import plain
from rating_ledger.projections.views.naming import for_chat
from rating_ledger.projections.views.standings import tier_and_division

RESULTS = {WIN: "win", DRAW: "draw", LOSS: "loss"}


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
    deviation: float | None  # After the match. None under Elo.
    account: str | None = field(default=None, kw_only=True)  # Whose rating it is, if `player` has been merged.
    name: str | None = field(default=None, kw_only=True)  # Their display name, which `chat` uses.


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


def plus_minus(deviation: float | None) -> str:
    return "" if deviation is None else f"±{deviation:.0f}"


def rank_name(tier: str | None, division: str | None) -> str:
    return f"{tier} {division}" if division else tier or ""


def placement_progress(rules: RuleSet, season_games: int) -> str | None:
    """Such as 3/10, up to the game that completes placement."""
    needed = rules.placement_games
    return f"{season_games}/{needed}" if needed and season_games <= needed else None


def ceiling_message(rules: RuleSet, ceiling: float, is_title_open: bool = False) -> str:
    above = rules.tiers[tier_of(settings_of(rules), ceiling) + 1].name
    message = f"Tier ceiling reached! Beat a {above} player to promote."
    if is_title_open:
        message += f" While none is active, beating another player at {points(ceiling)} also promotes."
    return message


def why_unrated(rules: RuleSet, kind: int, duration: float) -> str | None:
    if kinds.is_rated(kind, duration, rules.min_duration):
        return None
    if kind == kinds.VOIDED:
        return "it is voided"
    if kind == kinds.ONE_ACCOUNT:
        return "two of its players are one account"
    if kinds.was_played(kind):
        return f"it lasted {duration:g} s, and a rated match takes at least {rules.min_duration:g} s"
    return "it was aborted"


def was_placed(rules: RuleSet, trace: Trace) -> bool:
    return bool(is_placed(settings_of(rules), trace.season_games_before, trace.deviation_before))


def is_left_placed(rules: RuleSet, trace: Trace) -> bool:
    return bool(is_placed(settings_of(rules), trace.season_games, trace.deviation_after))


def player_result(rules: RuleSet, player: str, trace: Trace, name: str | None = None) -> PlayerResult:
    """`rules` are the kit's own."""
    settings, before, after = settings_of(rules), trace.before, trace.after
    tier, division = tier_and_division(rules, after)
    climbed = tier_of(settings, after) - tier_of(settings, before)
    placed, placement = is_left_placed(rules, trace), placement_progress(rules, trace.season_games)
    notice = ceiling_message(rules, after, trace.is_title_open) if is_held(trace) else None

    # A rating stays hidden until its standing is placed.
    is_short_of_games = trace.season_games < rules.placement_games
    who = for_chat(name or player)
    chat = [f"{who}: placement {placement}." if is_short_of_games else f"{who}: not yet placed."]
    if placed:
        rank = f", {rank_name(tier, division)}" if tier else ""
        chat = [f"{who}: {points(before)} → {points(after)} ({points(after - before, '+')}){rank}."]
        if not was_placed(rules, trace):
            chat.append("Placement complete!")
        if climbed:
            chat.append("Promoted!" if climbed > 0 else "Demoted.")
        if notice:
            chat.append(notice)
    numbers = plain(before), plain(after), plain(after - before)
    moved = climbed > 0, climbed < 0
    deviation = trace.deviation_after if rules.has_deviation else None
    said = notice, " ".join(chat)
    return PlayerResult(player, *numbers, tier, division, *moved, placed, placement, *said, deviation, name=name)
