"""The shapes of open answers. Each lists what it lets through, so a new field is private until added here."""

from dataclasses import dataclass
from datetime import datetime

from rating_ledger.domain.events import MatchFinished, Recorded
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.settings import settings_of
from rating_ledger.domain.standing import is_placed
from rating_ledger.domain.values import to_us
from rating_ledger.projections.views.boards import KitProfile, Profile
from rating_ledger.projections.views.explanation import Explanation, MatchVersion, Working
from rating_ledger.projections.views.statement import Statement
from rating_ledger.projections.views.visibility import Visibility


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
class PublicVersion:
    """`players` is empty if any rating is hidden, since one's arithmetic gives away the others'."""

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

    @classmethod
    def of(cls, record: Recorded) -> "PublicRecord":
        return cls(record.position, record.recorded_at, record.event.type)


@dataclass(frozen=True)
class PublicExplanation:
    match_id: str
    first: PublicVersion
    now: PublicVersion
    history: list[PublicRecord]

    @property
    def has_changed(self) -> bool:
        first, now = self.first, self.now
        return (first.facts, first.rated, first.players) != (now.facts, now.rated, now.players)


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
    place: int | None
    teammates: tuple[str, ...]
    opponents: tuple[str, ...]
    lost_to: int
    beat: int
    kit: str
    note: str
    deviation: float | None


def public_profile(profile: Profile) -> PublicProfile:
    """A standing's rating is shown where its board shows it, or would but for idleness."""
    kits = [
        kit if kit.rank or kit.hidden else HiddenKit(kit.kit, kit.games, kit.season_games, kit.placed, kit.placement)
        for kit in profile.kits
    ]
    return PublicProfile(
        profile.player, profile.name, profile.banned, profile.rank, profile.rating, kits, profile.position
    )


def public_explanation(explanation: Explanation, visibility: Visibility) -> PublicExplanation:
    history = list(map(PublicRecord.of, explanation.history))
    first, now = (_public(version, visibility) for version in (explanation.first, explanation.now))
    return PublicExplanation(explanation.match_id, first, now, history)


def _public(version: MatchVersion, visibility: Visibility) -> PublicVersion:
    facts = MatchFinished.model_validate(version.facts.facts() | {"meta": None})
    shown = [
        visibility.shows(p.player, facts.kit, to_us(facts.at), p.placed_before and p.placed) for p in version.players
    ]
    players = version.players if all(shown) else []
    return PublicVersion(facts, version.rated, version.unrated_because, version.rules, players)


def public_lines(statement: Statement, rules: RuleSet, visibility: Visibility) -> list[PublicLine]:
    """A change is shown only if the ratings on both sides of it are, and everyone else's in the match was too."""
    settings = settings_of(rules.of(statement.kit))
    lines, was_shown = [], is_placed(settings, 0, settings.start_deviation)
    for x in statement.lines:
        at_us = to_us(x.at)
        is_shown = visibility.shows(statement.player, statement.kit, at_us, x.placed)
        others, were_placed = (*x.teammates, *x.opponents), x.opponent_placed is not False
        are_others_shown = all(visibility.shows(other, statement.kit, at_us, were_placed) for other in others)
        delta = x.delta if is_shown and was_shown and are_others_shown else None
        match = x.opponent, x.result, x.corrected, x.match_id, x.place, x.teammates, x.opponents, x.lost_to, x.beat
        # A note can tell of a ceiling, and so of a rating.
        note = x.note if delta is not None or x.kind in ("unrated", "season", "rules") else ""
        rating, deviation = (x.rating, x.deviation) if is_shown else (None, None)
        lines.append(PublicLine(x.at, x.kind, delta, rating, *match, statement.kit, note, deviation))
        was_shown = is_shown
    return lines
