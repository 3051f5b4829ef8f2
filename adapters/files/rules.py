"""Rule sets as TOML files."""

import tomllib
from os import PathLike
from pathlib import Path
from typing import Any, Self

from rating_ledger.domain.errors import BadInput
from rating_ledger.domain.presets import PRESETS
from rating_ledger.domain.rule_tables import Table
from rating_ledger.domain.rules import MODEL_RULES, RuleSet
from rating_ledger.domain.values import Frozen

_MAX_BYTES = 100_000


class Rules(RuleSet):
    """A rule set that can be read from, and written as, TOML."""

    @classmethod
    def load(cls, source: "RulesSource") -> Self:
        """From a preset's name or the path of a TOML file."""
        if isinstance(source, RuleSet):
            return cls.model_construct(source.model_fields_set, **vars(source))
        if isinstance(source, str) and source in PRESETS:
            return cls.preset(source)
        try:
            with Path(source).open(encoding="utf-8-sig") as file:
                text = file.read(_MAX_BYTES + 1)
            if len(text) > _MAX_BYTES:
                raise BadInput(f"a rules file is at most {_MAX_BYTES:,} characters")
            return cls.from_toml(text)
        except OSError as error:
            raise BadInput(f"{source}: {error.strerror}. Give a TOML file, or one of {', '.join(PRESETS)}.") from None
        except UnicodeError:
            raise BadInput(f"{source}: not UTF-8 text. Save it as UTF-8.") from None
        except ValueError as error:
            raise BadInput(f"{source}: {error}") from None

    @classmethod
    def from_toml(cls, text: str) -> Self:
        try:
            return cls.parse(tomllib.loads(text))
        except (ValueError, RecursionError) as error:
            raise BadInput(str(error)) from None

    def to_toml(self) -> str:
        """Every key, each under a comment that explains it."""
        import tomlkit

        document, table = tomlkit.document(), self.as_table()
        _add_keys(document, table, RuleSet)
        for name, model in MODEL_RULES.items():
            document.add(name, _add_keys(tomlkit.table(), table[name], model))
        document.add(tomlkit.nl())
        document.add(
            tomlkit.comment("A kit can change keys under a heading such as [kits.sumo], or extend a preset there.")
        )
        if self.kits:
            document.add("kits", self.short_kits())
        return document.as_string()


def _add_keys(section: Any, table: Table, model: type[Frozen]) -> Any:
    import tomlkit

    for key, value in table.items():
        if isinstance(value, list) and isinstance(value[0], dict):
            rows, value = value, tomlkit.array().multiline(True)
            value.extend(rows)
        if not isinstance(value, dict):
            section.add(tomlkit.comment(model.model_fields[key].description or ""))
            section.add(key, value)
    return section


RulesSource = RuleSet | str | PathLike[str]
