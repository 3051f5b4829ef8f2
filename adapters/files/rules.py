"""Rule sets as TOML files."""

import tomllib
from os import PathLike
from pathlib import Path
from typing import Self

from rating_ledger.domain.errors import BadInput
from rating_ledger.domain.presets import PRESETS
from rating_ledger.domain.rules import RuleSet

_MAX_BYTES = 100_000


class Rules(RuleSet):
    """A rule set that can be read from, and written as, TOML."""

    @classmethod
    def load(cls, source: "RulesSource") -> Self:
        """From a preset's name or the path of a TOML file."""
        if isinstance(source, RuleSet):
            return cls.model_construct(**vars(source))
        if isinstance(source, str) and source in PRESETS:
            return cls.preset(source)
        try:
            with Path(source).open(encoding="utf-8-sig") as file:
                text = file.read(_MAX_BYTES + 1)
            if len(text) > _MAX_BYTES:
                raise BadInput(f"a rules file is at most {_MAX_BYTES:,} characters")
            return cls.parse(tomllib.loads(text))
        except OSError as error:
            raise BadInput(f"{source}: {error.strerror}. Give tiered, classic or a TOML file.") from None
        except UnicodeError:
            raise BadInput(f"{source}: not UTF-8 text. Save it as UTF-8.") from None
        except (ValueError, RecursionError) as error:
            raise BadInput(f"{source}: {error}") from None

    def to_toml(self) -> str:
        """Every key, each under a comment that explains it."""
        import tomlkit

        document = tomlkit.document()
        for key, value in self.as_table().items():
            if isinstance(value, list) and isinstance(value[0], dict):
                rows, value = value, tomlkit.array().multiline(True)
                value.extend(rows)
            document.add(tomlkit.comment(RuleSet.model_fields[key].description or ""))
            document.add(key, value)
        return document.as_string()


RulesSource = RuleSet | str | PathLike[str]
