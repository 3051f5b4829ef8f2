"""What anyone may see. Each view lists what it lets through, so a new field is private until added here."""

from dataclasses import dataclass
from datetime import datetime

from rating_ledger.domain.events import MatchFinished
from rating_ledger.domain.rules import RuleSet
from rating_ledger.projections.boards import KitProfile, Profile
from rating_ledger.projections.explanation import Account, Explanation, Working
from rating_ledger.projections.statement import Line


@dataclass(frozen=True)
class HiddenKit:
    """A standing that is unplaced, or whose player is banned."""

    kit: str
    games: int
    season_games: int
    placed: bool
    placement: str | None
    rating: None = None


@dataclass(frozen=True)
class PublicProfile:
    player: str
    name: str | None
    banned: bool
    rank: int | None
    rating: float | None
    kits: list[KitProfile | HiddenKit]
    position: int


@dataclass(frozen=True)
class PublicAccount:
    """`players` is empty if either was unplaced, since one's arithmetic gives away the other's rating."""

    facts: MatchFinished
    rated: bool
    unrated_because: str | None
    rules: RuleSet
    players: list[Working]


@dataclass(frozen=True)
class PublicRecord:
    position: int
    recorded_at: datetime
    type: str


@dataclass(frozen=True)
class PublicExplanation:
    match_id: str
    first: PublicAccount
    now: PublicAccount
    history: list[PublicRecord]


@dataclass(frozen=True)
class PublicLine:
    at: datetime
    kind: str
    delta: float | None
    rating: float | None
    opponent: str | None
    result: str | None
    corrected: bool
    match_id: str | None


def public_profile(profile: Profile) -> PublicProfile:
    kits = [
        kit
        if kit.placed and not kit.banned
        else HiddenKit(kit.kit, kit.games, kit.season_games, kit.placed, kit.placement)
        for kit in profile.kits
    ]
    return PublicProfile(
        profile.player, profile.name, profile.banned, profile.rank, profile.rating, kits, profile.position
    )


def public_explanation(explanation: Explanation) -> PublicExplanation:
    history = [PublicRecord(r.position, r.recorded_at, r.event.type) for r in explanation.history]
    return PublicExplanation(explanation.match_id, _public(explanation.first), _public(explanation.now), history)


def _public(account: Account) -> PublicAccount:
    facts = MatchFinished.model_validate(account.facts.facts() | {"meta": None})
    # Placement progress is shown up to and including the game that completes it.
    players = [] if any(player.placement for player in account.players) else account.players
    return PublicAccount(facts, account.rated, account.unrated_because, account.rules, players)


def public_lines(lines: list[Line], rules: RuleSet) -> list[PublicLine]:
    """A change is shown only if the ratings on both sides of it are, and the opponent's was too."""
    shown, was_placed = [], not rules.placement_games
    for x in lines:
        delta = x.delta if x.placed and was_placed and x.opponent_placed is not False else None
        rating = x.rating if x.placed else None
        shown.append(PublicLine(x.at, x.kind, delta, rating, x.opponent, x.result, x.corrected, x.match_id))
        was_placed = x.placed
    return shown
