"""Rule sets as they are written: tables that extend a preset, hold tables of their own, and take dotted keys."""

from collections.abc import Mapping
from typing import Any

from rating_ledger.domain.errors import BadInput, quoted
from rating_ledger.domain.presets import PRESETS

Table = dict[str, Any]
MODEL_TABLES = ("glicko2", "openskill")
LADDER_WIDE = ("composite_weights", "rematches_per_hour")


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Table:
    """A model's table changes key by key, and any other value as a whole."""
    table = {**base, **changes}
    for model in MODEL_TABLES:
        if isinstance(base.get(model), Mapping) and isinstance(changes.get(model), Mapping):
            table[model] = {**base[model], **changes[model]}
    return table


def extended(table: Mapping[str, Any], base: Mapping[str, Any]) -> Table:
    """The table over the preset that it extends or, if it names none, over `base`."""
    own = dict(table)
    if "extends" in own:
        name = own.pop("extends")
        if not isinstance(name, str) or name not in PRESETS:
            raise ValueError(f"extends: {quoted(name)} is not a preset. Use one of {', '.join(PRESETS)}")
        base = PRESETS[name]
    return merged(base, own)


def of_a_kit(table: Mapping[str, Any]) -> Table:
    """The keys that a kit may change."""
    return {key: value for key, value in table.items() if key not in (*LADDER_WIDE, "kits")}


def with_settings(table: Table, settings: Mapping[str, Any]) -> Table:
    """Keys may be dotted, as in `glicko2.tau` and `kits.sumo.k`. `extends` begins again from a preset."""
    for dotted in sorted(settings, key=lambda key: not key.endswith("extends")):
        *path, key = dotted.split(".")
        change = {key: settings[dotted]}
        if path and path[-1] in MODEL_TABLES and path[:-1] != ["kits"]:
            change = {path.pop(): change}
        if path[:1] == ["kits"] and path[1:]:
            kit, kits = ".".join(path[1:]), table.get("kits", {})
            if not (isinstance(kits, dict) and isinstance(kits.get(kit, {}), dict)):
                raise BadInput("kits: give a table for each kit, or dotted keys such as kits.sumo.k.")
            table = table | {"kits": kits | {kit: change if key == "extends" else merged(kits.get(kit, {}), change)}}
        elif path:
            raise BadInput(f"{quoted(dotted)} is not a setting. Write it like k, glicko2.tau or kits.sumo.k.")
        else:
            table = change if key == "extends" else merged(table, change)
    return table


def for_kit(settings: Mapping[str, Any], kit: str | None) -> Table:
    """The same settings, for that kit alone if one is named."""
    return {key if kit is None or key.startswith("kits.") else f"kits.{kit}.{key}": settings[key] for key in settings}


def flattened(table: Mapping[str, Any], prefix: str = "") -> Table:
    """With dotted keys."""
    flat: Table = {}
    for key, value in table.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


def shortened(table: Mapping[str, Any]) -> Table:
    """A table of every key, as the nearest preset and what differs from it."""
    options = [{"extends": name} | beyond(preset, table) for name, preset in PRESETS.items()]
    return min(options, key=lambda option: len(flattened(option)))


def beyond(base: Mapping[str, Any], table: Mapping[str, Any]) -> Table:
    """What `merged` would need to make `table` of `base`."""
    differing = {key: value for key, value in table.items() if value != base[key]}
    return differing | {model: beyond(base[model], table[model]) for model in MODEL_TABLES if model in differing}


def settings_in_words(settings: Mapping[str, Any]) -> str:
    def words(value: Any) -> str:
        if isinstance(value, dict):
            return ":".join(f"rating {each}" if key == "from_rating" else words(each) for key, each in value.items())
        if isinstance(value, list):
            return f"[{' '.join(map(words, value))}]"
        return str(value).lower() if isinstance(value, bool) else str(value)

    return ", ".join(f"{key}={words(value)}" for key, value in flattened(settings).items())
