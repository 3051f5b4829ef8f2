"""Rule sets: every number that the rules use, checked for sense."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import combinations, pairwise
from math import isclose
from typing import Annotated, Any, Literal, Self

from pydantic import (
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_serializer,
    model_validator,
)

from rating_ledger.domain.errors import BadInput, describe, quoted, suggest
from rating_ledger.domain.presets import LATER_SETTINGS, PRESETS
from rating_ledger.domain.rule_tables import (
    Table,
    extended,
    flattened,
    merged,
    of_a_kit,
    settings_in_words,
    shortened,
    with_settings,
)
from rating_ledger.domain.values import (
    MAX_NUMBER,
    MAX_PLAYERS,
    Amount,
    Count,
    Frozen,
    Id,
    Points,
    Spread,
    Switch,
    plain,
)

_MAX_STEPS = 100
_NONE_AS_FALSE = ("floor", "max_duration", "tiers", "title_reach", "placement_deviation", "hide_after_days")
_IN_POINTS = ("start", "floor", "decay_per_day", "decay_from", "min_gain", "min_loss")
_MAX_KITS = 500
# The first release let any value through for these, so rules that are read back from the log are not held to them.
STORED = {"stored": True}
_RANGES = {
    "scale": (1, MAX_NUMBER),
    "inactive_after_days": (1, 1_000_000),
    "season_keep": (0, 1),
    "sides": (2, MAX_PLAYERS),
    "side_size": (1, MAX_PLAYERS // 2),
    "search_step_seconds": (0.001, MAX_NUMBER),
    "rematches_per_hour": (1, MAX_NUMBER),
    "countdown_seconds": (0, 86_400),
}


class KStep(Frozen):
    from_games: Count = 0
    from_rating: Points | None = None
    k: Amount

    def holds_for_all_who_meet(self, other: "KStep") -> bool:
        is_met = self.from_rating is None or (other.from_rating is not None and self.from_rating <= other.from_rating)
        return is_met and self.from_games <= other.from_games


class Tier(Frozen):
    name: Id
    start: Points = Field(alias="from")


class Glicko2Rules(Frozen):
    deviation: Spread = Field(description="Of a new standing, and the most that any has.")
    min_deviation: Spread = Field(description="The least deviation.")
    volatility: Spread = Field(description="Of a new standing. It sets how fast an idle deviation grows.")
    max_volatility: Spread = Field(description="The most volatility.")
    tau: Spread = Field(description="How readily volatility changes.")
    periods_per_day: Amount = Field(description="Rating periods in an idle day.")
    max_change: Amount = Field(description="The most that one match moves a rating.")


class OpenSkillRules(Frozen):
    deviation: Spread = Field(description="Of a new standing.")
    beta: Spread = Field(description="How much a performance varies from match to match.")
    tau: Amount = Field(description="Doubt that is added before each match.")
    idle_tau: Amount = Field(description="Doubt that is added for each idle day.")


MODEL_RULES: dict[str, type[Frozen]] = {"glicko2": Glicko2Rules, "openskill": OpenSkillRules}


def _as_written(schema: dict[str, Any]) -> None:
    """Describe the keys as they may be written, rather than as they are once resolved."""
    keys = schema.get("properties", {})
    for key in keys.keys() & {"k", *_NONE_AS_FALSE}:
        keys[key] = {"anyOf": [keys[key], {"type": "number", "minimum": 0} if key == "k" else {"const": False}]}
    for model in keys.keys() & MODEL_RULES.keys():
        keys[model] = {"type": "object", "properties": MODEL_RULES[model].model_json_schema()["properties"]}
    schema.pop("required", None)
    schema["properties"] = {"extends": {"enum": list(PRESETS)}, **keys}


class RuleSet(Frozen):
    """A fully resolved rule set. Give `extends` and the keys that differ, or every key."""

    model_config = ConfigDict(json_schema_extra=_as_written)

    model: Literal["elo", "glicko2", "openskill"] = Field(
        description='What proposes each change: "elo", "glicko2" or "openskill".'
    )
    start: Points = Field(description="Rating of a new standing.")
    floor: Points | None = Field(description="No rating falls below this. false: no floor.")
    scale: Amount = Field(description="Elo: a lead of this many points means odds of ten to one.")
    whole_points: Switch = Field(description="Round every change to whole points.")
    k: tuple[KStep, ...] = Field(
        max_length=_MAX_STEPS, fail_fast=True, description="Elo: K by from_games and from_rating, or one number."
    )
    inactive_after_days: Count = Field(description="Idle days after which a standing is inactive.")
    returning_k: Amount = Field(description="Elo: least K of a player who returns from inactivity.")
    returning_games: Count = Field(description="Rated matches for which returning_k applies.")
    advantage: Points = Field(description="Added to the strength of the first of two sides, unless it is neutral.")
    margin: Switch = Field(description="Elo: whether a larger gap between two scores moves ratings more.")
    draws_move_ratings: Switch = Field(description="Whether a draw changes ratings.")
    tiers: tuple[Tier, ...] = Field(max_length=_MAX_STEPS, fail_fast=True, description="Lowest first. false: no tiers.")
    promotion: Literal["title_match", "strict", "free"] = Field(
        description='How a tier ceiling is passed: "title_match", "strict" or "free" (no ceilings).'
    )
    title_reach: Amount | None = Field(
        description="Players further than this above a ceiling do not block its title matches. false: no limit."
    )
    win_multipliers: tuple[Amount, ...] = Field(
        max_length=_MAX_STEPS,
        fail_fast=True,
        description="Share of the gain kept, by tiers the loser is below the winner.",
    )
    min_gain: Amount = Field(description="Least gain for a win.")
    min_loss: Amount = Field(description="Least cost of coming last alone.")
    min_duration: Amount = Field(description="Seconds. Shorter matches are unrated, except disconnects.")
    max_duration: Amount | None = Field(description="Seconds. The time limit of a match. false: none.")
    decay_per_day: Amount = Field(description="Points lost for each idle day past inactive_after_days.")
    decay_from: Points = Field(description="Ratings decay no lower than this, nor out of their tier.")
    season_anchor: Points = Field(description="A season end pulls ratings towards this.")
    season_keep: Amount = Field(description="Share of the distance from the anchor that is kept.")
    season_deviation: Amount = Field(description="A season end raises every deviation to at least this.")
    placement_games: Count = Field(description="Games this season before a standing is on the boards.")
    placement_deviation: Spread | None = Field(description="The most deviation of a placed standing. false: any.")
    hide_after_days: Annotated[Count, Field(ge=1, le=1_000_000)] | None = Field(
        description="Idle days after which a standing leaves the boards. false: never."
    )
    in_composite: Switch = Field(description="Whether the kit counts on the overall board.")
    composite_weights: tuple[Amount, ...] = Field(
        max_length=_MAX_STEPS, fail_fast=True, description="Weights of a player's best kits on the overall board."
    )
    sides: Count = Field(description="Matchmaking: sides in a match.")
    side_size: Count = Field(description="Matchmaking: players on each side.")
    search_range: Amount = Field(description="Matchmaking: rating gap accepted at first.")
    search_step: Amount = Field(description="Matchmaking: points by which the range widens.")
    search_step_seconds: Amount = Field(description="Matchmaking: seconds between widenings.")
    search_max: Amount = Field(description="Matchmaking: the widest range.")
    rematches_per_hour: Count = Field(description="Meetings of the same players allowed in 60 minutes.")
    countdown_seconds: Amount = Field(description="Seconds from a pairing to its start.")
    glicko2: Glicko2Rules = Field(description='For model = "glicko2".')
    openskill: OpenSkillRules = Field(description='For model = "openskill".')
    kits: dict[Id, dict[str, Any]] = Field(
        max_length=_MAX_KITS, description="By kit, the keys that it changes, perhaps after an `extends` of its own."
    )

    @classmethod
    def parse(cls, table: Mapping[str, Any]) -> Self:
        """The rule set that a TOML file's keys describe."""
        try:
            return cls.model_validate(table)
        except ValidationError as error:
            inner = {name: model.model_fields for name, model in MODEL_RULES.items()} | {"k": KStep.model_fields}
            raise BadInput(describe(error, cls.model_fields, inner)) from None

    @classmethod
    def preset(cls, name: str) -> Self:
        return cls.parse({"extends": name})

    def of(self, kit: str | None) -> "RuleSet":
        """The rules of one kit. With None, those of every kit that has none of its own."""
        if not self.kits:
            return self
        by_kit = _by_kit(id(self), self)
        return by_kit[kit if kit in by_kit else None]

    def changed(self, /, **settings: Any) -> Self:
        """A copy with some settings replaced, and checked again. Keys may be dotted."""
        table = with_settings(self.as_table(), settings)
        return self.parse(table)._stating_reach(self.states_reach or "title_reach" in settings)

    def with_kit(self, kit: str, rules: "RuleSet") -> Self:
        """A copy in which one kit is played as `rules` would have it. Unless they give it a shape, it keeps its own."""
        own = of_a_kit(rules.of(kit).as_table())
        if (own["sides"], own["side_size"]) == (2, 1):
            own |= {"sides": self.of(kit).sides, "side_size": self.of(kit).side_size}
        if rules.of(None) == self.of(None) and (kit in rules.kits or kit not in self.kits):
            own = rules.kits.get(kit, {})  # So that it goes on following the keys above it.
        return self.changed(kits=self.kits | {kit: own})

    @model_serializer
    def as_table(self) -> Table:
        """Every key, spelt as in a TOML file."""
        table = {key: _plain(value) for key, value in self}
        if len(self.k) == 1:
            table["k"] = plain(self.k[0].k)
        table["tiers"] = table["tiers"] or None
        return table | {key: False for key in _NONE_AS_FALSE if table[key] is None}

    def short_kits(self) -> dict[str, Table]:
        """A kit that began again from a preset is stored with every key, but reads better as that preset."""
        every_key = of_a_kit(self.as_table()).keys()
        return {kit: shortened(own) if own.keys() == every_key else own for kit, own in self.kits.items()}

    def differences(self, other: "RuleSet") -> dict[str, tuple[Any, Any]]:
        """The dotted keys that differ, each with its value here and in `other`."""
        found: dict[str, tuple[Any, Any]] = {}
        for kit in [None, *(self.kits | other.kits)]:
            mine, theirs = (flattened(each.of(kit).as_table()) for each in (self, other))
            for key in mine:
                pair = mine[key], theirs[key]
                if pair[0] != pair[1] and found.get(key) != pair:
                    found[key if kit is None else f"kits.{kit}.{key}"] = pair
        return found

    def summary(self) -> str:
        """The nearest preset, and the settings that differ from it."""
        short = shortened(self.of(None).as_table()) | {"kits": self.short_kits()}
        name, changed = short.pop("extends"), settings_in_words(short)
        return f"{name} with {changed}" if changed else str(name)

    @property
    def states_reach(self) -> bool:
        """Whether `title_reach` was written out, and not left to a preset or to the age of the rules."""
        return "title_reach" in self.model_fields_set

    def is_meant_by(self, sent: "RuleSet") -> bool:
        """Presets gained a `title_reach`, but a sender who does not mention it still means the rules stored before."""
        if self.states_reach or sent.states_reach:
            return self == sent
        return vars(self) == vars(sent) | {"title_reach": self.title_reach}

    def head_start(self, sides: int, neutral: bool = False) -> float:
        return self.advantage if sides == 2 and not neutral else 0.0

    @property
    def ages_everyone(self) -> bool:
        """Whether time alone can change any standing, and not only take points from the few that decay."""
        grows = self.model == "glicko2" or (self.model == "openskill" and self.openskill.idle_tau > 0)
        return grows or bool(self.hide_after_days)

    @property
    def has_deviation(self) -> bool:
        return self.model != "elo"

    @property
    def tier_names(self) -> list[str | None]:
        """By tier index. Without tiers, everyone is in one that has no name."""
        return [tier.name for tier in self.tiers] if self.tiers else [None]

    @property
    def all_tier_names(self) -> list[str | None]:
        """Those of every kit."""
        return list(dict.fromkeys(name for kit in (None, *self.kits) for name in self.of(kit).tier_names))

    @property
    def has_ceilings(self) -> bool:
        return self.promotion != "free" and len(self.tiers) > 1

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, RuleSet) and vars(self) == vars(other))

    def __hash__(self) -> int:
        # A few keys are enough to tell rule sets apart, and this runs several times for every receipt.
        return hash((self.start, self.scale, self.k[0].k, self.decay_per_day, self.season_keep))

    def _stating_reach(self, is_stated: bool) -> Self:
        if not is_stated:
            self.model_fields_set.discard("title_reach")
        return self

    @model_validator(mode="wrap")
    @classmethod
    def _resolve(cls, written: Any, validate: Callable[[Any], Self]) -> Self:
        if not isinstance(written, Mapping):
            return validate(written)
        table = extended(written, LATER_SETTINGS)
        for key in sorted(map(str, table.keys() - cls.model_fields.keys())):
            hint = suggest(key, cls.model_fields) or " `rating-ledger rules show` lists them."
            raise ValueError(f"{quoted(key)} is not a setting.{hint}")
        if missing := [key for key in cls.model_fields if key not in table]:
            some = ", ".join(missing[:3]) + (f" and {len(missing) - 3} more" if missing[3:] else "")
            raise ValueError(f'{some}: missing. Give every key, or add extends = "tiered" (or another preset)')
        table |= {key: None for key in _NONE_AS_FALSE if table[key] is False}
        rules = validate(table | {"tiers": () if table["tiers"] is None else table["tiers"]})
        rules.__dict__["kits"] = {kit: rules._checked_kit(kit, own) for kit, own in sorted(rules.kits.items()) if own}
        return rules._stating_reach("title_reach" in written)

    def _checked_kit(self, kit: str, written: Table) -> Table:
        """The keys that the kit changes, with any preset resolved."""
        try:
            for key in sorted(written.keys() - of_a_kit(written).keys()):
                raise ValueError(f"{key}: it holds for the whole ladder, not for a kit. Set it above the kits")
            own = of_a_kit(extended(written, {}))
            resolved = self._with_own_keys(own).as_table()
        except ValueError as error:
            raise ValueError(f"kits.{kit}: {error}") from None
        models = {model: {key: resolved[model][key] for key in own[model]} for model in own.keys() & MODEL_RULES.keys()}
        return {key: value for key, value in resolved.items() if key in own} | models

    def _with_own_keys(self, own: Table) -> "RuleSet":
        return RuleSet.parse(merged(self.as_table(), own) | {"kits": {}})

    @field_validator("k", mode="before")
    @classmethod
    def _one_number_is_one_step(cls, k: Any) -> Any:
        if isinstance(k, int | float) and k < 0:
            raise ValueError(f"{k} is negative, so winners would lose points. Use 0 or more")
        return k if isinstance(k, list | tuple) else [{"from_games": 0, "k": k}]

    @model_validator(mode="after")
    def _check_sense(self, info: ValidationInfo) -> Self:
        weights = self.composite_weights
        faults = {
            "k: start the steps at from_games = 0, with no from_rating, and list them in rising order": (
                not (self.k and self.k[0].holds_for_all_who_meet(KStep(k=0)))
                or any(later.holds_for_all_who_meet(earlier) for earlier, later in combinations(self.k, 2))
            ),
            "tiers: list them lowest first, each `from` above the one before": any(
                low.start >= high.start for low, high in pairwise(self.tiers)
            ),
            "tiers: give each tier a name of its own": len({t.name for t in self.tiers}) < len(self.tiers),
            "start: it is under floor. Raise start or lower floor": (
                self.floor is not None and self.start < self.floor
            ),
            'promotion: ceilings need whole_points. Set whole_points = true or promotion = "free"': (
                self.has_ceilings and not self.whole_points
            ),
            "win_multipliers: give at least one, such as [1]": not self.win_multipliers,
            "min_duration: it is over max_duration. Lower it or raise max_duration": (
                self.max_duration is not None and self.min_duration > self.max_duration
            ),
            "composite_weights: make them add up to 1, with the first above 0": (
                not isclose(sum(weights), 1) or weights[0] == 0
            ),
            "search_max: it is under search_range. Raise it": self.search_max < self.search_range,
            f"sides, side_size: a match has at most {MAX_PLAYERS:,} players. Lower one": (
                self.sides * self.side_size > MAX_PLAYERS
            ),
            "glicko2.min_deviation: it is over glicko2.deviation. Lower it": (
                self.glicko2.min_deviation > self.glicko2.deviation
            ),
        }
        in_points = [(key, getattr(self, key)) for key in _IN_POINTS]
        for key, value in [*in_points, *(("tiers", t.start) for t in self.tiers)]:
            faults[f"{key}: {value} is not whole. Round it, or set whole_points = false"] = (
                self.whole_points and value is not None and value % 1 != 0
            )
        for key, (least, most) in _RANGES.items() if info.context != STORED else ():
            value = plain(getattr(self, key))
            faults[f"{key}: give a number from {least:,} to {most:,}, not {value}"] = not least <= value <= most
        if found := [fault for fault, present in faults.items() if present]:
            raise ValueError("; ".join(found))
        return self


@lru_cache(maxsize=256)
def _by_kit(_: int, rules: RuleSet) -> dict[str | None, RuleSet]:
    """Kept for each object, since comparing two equal rule sets takes longer than rating a match."""
    return {kit: rules._with_own_keys(own) for kit, own in [(None, {}), *rules.kits.items()]}


def _plain(value: Any) -> Any:
    if isinstance(value, Frozen):
        return {key: _plain(each) for key, each in value.model_dump(by_alias=True, exclude_none=True).items()}
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return plain(value) if isinstance(value, float) else value
