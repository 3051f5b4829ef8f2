"""Rule sets: every number that the rules use, checked for sense."""

from collections.abc import Mapping
from itertools import pairwise
from math import isclose
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, ValidationError, field_validator, model_serializer, model_validator

from rating_ledger.domain.errors import BadInput, describe, quoted, suggest
from rating_ledger.domain.presets import PRESETS
from rating_ledger.domain.values import Amount, Count, Frozen, Id, Points, plain

_MAX_STEPS = 100
_NONE_AS_FALSE = ("floor", "max_duration", "tiers")
Switch = Annotated[bool, Field(strict=True)]


class KStep(Frozen):
    from_games: Count
    k: Amount


class Tier(Frozen):
    name: Id
    start: Points = Field(alias="from")


def _as_written(schema: dict[str, Any]) -> None:
    """Describe the keys as they may be written, rather than as they are once resolved."""
    keys = schema.get("properties", {})
    for key in keys.keys() & {"k", *_NONE_AS_FALSE}:
        keys[key] = {"anyOf": [keys[key], {"type": "number", "minimum": 0} if key == "k" else {"const": False}]}
    schema.pop("required", None)
    schema["properties"] = {"extends": {"enum": list(PRESETS)}, **keys}


class RuleSet(Frozen):
    """A fully resolved rule set. Give `extends` and the keys that differ, or every key."""

    model_config = ConfigDict(json_schema_extra=_as_written)

    start: Points = Field(description="Rating of a new standing.")
    floor: Points | None = Field(description="No rating falls below this. false: no floor.")
    scale: Amount = Field(ge=1, description="A lead of this many points means odds of ten to one.")
    whole_points: Switch = Field(description="Round every change to whole points.")
    k: tuple[KStep, ...] = Field(
        max_length=_MAX_STEPS, fail_fast=True, description="K by lifetime games before the match, or one number."
    )
    inactive_after_days: Count = Field(ge=1, le=1_000_000, description="Idle days after which a standing is inactive.")
    returning_k: Amount = Field(description="Least K of a player who returns from inactivity.")
    returning_games: Count = Field(description="Rated matches for which returning_k applies.")
    draws_move_ratings: Switch = Field(description="Whether a draw changes ratings.")
    tiers: tuple[Tier, ...] = Field(max_length=_MAX_STEPS, fail_fast=True, description="Lowest first. false: no tiers.")
    promotion: Literal["title_match", "strict", "free"] = Field(
        description='How a tier ceiling is passed: "title_match", "strict" or "free" (no ceilings).'
    )
    win_multipliers: tuple[Amount, ...] = Field(
        max_length=_MAX_STEPS,
        fail_fast=True,
        description="Share of the gain kept, by tiers the loser is below the winner.",
    )
    min_gain: Amount = Field(description="Least gain for a win.")
    min_duration: Amount = Field(description="Seconds. Shorter matches are unrated, except disconnects.")
    max_duration: Amount | None = Field(description="Seconds. The time limit of a match. false: none.")
    decay_per_day: Amount = Field(description="Points lost for each idle day past inactive_after_days.")
    decay_from: Points = Field(description="Ratings decay no lower than this, nor out of their tier.")
    season_anchor: Points = Field(description="A season end pulls ratings towards this.")
    season_keep: Amount = Field(le=1, description="Share of the distance from the anchor that is kept.")
    placement_games: Count = Field(description="Games this season before a standing is on the boards.")
    composite_weights: tuple[Amount, ...] = Field(
        max_length=_MAX_STEPS, fail_fast=True, description="Weights of a player's best kits on the overall board."
    )
    search_range: Amount = Field(description="Matchmaking: rating gap accepted at first.")
    search_step: Amount = Field(description="Matchmaking: points by which the range widens.")
    search_step_seconds: Amount = Field(ge=0.001, description="Matchmaking: seconds between widenings.")
    search_max: Amount = Field(description="Matchmaking: the widest range.")
    rematches_per_hour: Count = Field(ge=1, description="Meetings of two players allowed in 60 minutes.")
    countdown_seconds: Amount = Field(le=86_400, description="Seconds from a pairing to its start.")

    @classmethod
    def parse(cls, table: Mapping[str, Any]) -> Self:
        """The rule set that a TOML file's keys describe."""
        try:
            return cls.model_validate(table)
        except ValidationError as error:
            raise BadInput(describe(error, cls.model_fields)) from None

    @classmethod
    def preset(cls, name: str) -> Self:
        return cls.parse({"extends": name})

    def changed(self, **settings: Any) -> Self:
        """A copy with some settings replaced, and checked again."""
        return self.parse(self.as_table() | settings)

    @model_serializer
    def as_table(self) -> dict[str, Any]:
        """Every key, spelt as in a TOML file."""
        table = {key: _plain(value) for key, value in self}
        steps = [{"from_games": step.from_games, "k": plain(step.k)} for step in self.k]
        table["k"] = steps if len(steps) > 1 else steps[0]["k"]
        table["tiers"] = [{"name": tier.name, "from": plain(tier.start)} for tier in self.tiers] or None
        return table | {key: False for key in _NONE_AS_FALSE if table[key] is None}

    def differences(self, other: "RuleSet") -> dict[str, tuple[Any, Any]]:
        """The keys that differ, each with its value here and in `other`."""
        mine, theirs = self.as_table(), other.as_table()
        return {key: (mine[key], theirs[key]) for key, value in self if value != getattr(other, key)}

    def summary(self) -> str:
        """The nearest preset, and the settings that differ from it."""
        changes = {name: self.preset(name).differences(self) for name in PRESETS}
        name = min(changes, key=lambda name: len(changes[name]))
        changed = settings_in_words({key: new for key, (_, new) in changes[name].items()})
        return f"{name} with {changed}" if changed else name

    @property
    def tier_names(self) -> list[str | None]:
        """By tier index. Without tiers, everyone is in one that has no name."""
        return [tier.name for tier in self.tiers] if self.tiers else [None]

    @property
    def has_ceilings(self) -> bool:
        return self.promotion != "free" and len(self.tiers) > 1

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, RuleSet) and vars(self) == vars(other))

    def __hash__(self) -> int:
        # A few keys are enough to tell rule sets apart, and this runs several times for every receipt.
        return hash((self.start, self.scale, self.k[0].k, self.decay_per_day, self.season_keep))

    @model_validator(mode="before")
    @classmethod
    def _resolve(cls, table: Any) -> Any:
        if not isinstance(table, Mapping):
            return table
        table = dict(table)
        if "extends" in table:
            name = table.pop("extends")
            if not isinstance(name, str) or name not in PRESETS:
                raise ValueError(f'extends: {quoted(name)} is not a preset. Use "tiered" or "classic"')
            table = PRESETS[name] | table
        for key in sorted(map(str, table.keys() - cls.model_fields.keys())):
            hint = suggest(key, cls.model_fields) or " `rating-ledger rules show` lists them."
            raise ValueError(f"{quoted(key)} is not a setting.{hint}")
        if missing := [key for key in cls.model_fields if key not in table]:
            some = ", ".join(missing[:3]) + (f" and {len(missing) - 3} more" if missing[3:] else "")
            raise ValueError(f'{some}: missing. Give every key, or add extends = "tiered" (or "classic")')
        table |= {key: None for key in _NONE_AS_FALSE if table[key] is False}
        return table | {"tiers": () if table["tiers"] is None else table["tiers"]}

    @field_validator("k", mode="before")
    @classmethod
    def _one_number_is_one_step(cls, k: Any) -> Any:
        if isinstance(k, int | float) and k < 0:
            raise ValueError(f"{k} is negative, so winners would lose points. Use 0 or more")
        return k if isinstance(k, list | tuple) else [{"from_games": 0, "k": k}]

    @model_validator(mode="after")
    def _check_sense(self) -> Self:
        games = [step.from_games for step in self.k]
        weights = self.composite_weights
        faults = {
            "k: start the steps at from_games = 0 and list them in rising order": (
                games[:1] != [0] or any(low >= high for low, high in pairwise(games))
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
        }
        in_points = [(key, getattr(self, key)) for key in ("start", "floor", "decay_per_day", "decay_from")]
        for key, value in [*in_points, ("min_gain", self.min_gain), *(("tiers", t.start) for t in self.tiers)]:
            faults[f"{key}: {value} is not whole. Round it, or set whole_points = false"] = (
                self.whole_points and value is not None and value % 1 != 0
            )
        if found := [fault for fault, present in faults.items() if present]:
            raise ValueError("; ".join(found))
        return self


def settings_in_words(settings: Mapping[str, Any]) -> str:
    def words(value: Any) -> str:
        if isinstance(value, dict):
            return ":".join(map(words, value.values()))
        if isinstance(value, list):
            return f"[{' '.join(map(words, value))}]"
        return str(value).lower() if isinstance(value, bool) else str(value)

    return ", ".join(f"{key}={words(value)}" for key, value in settings.items())


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return plain(value) if isinstance(value, float) else value
