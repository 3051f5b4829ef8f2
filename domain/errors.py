"""Everything the ledger raises on purpose, and the wording of validation failures."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from pydantic_core import ValidationError


class LedgerError(Exception):
    """Base of the ledger's errors. The message names the cause and, where there is one, the remedy."""


class BadInput(LedgerError, ValueError):
    """The caller's input was refused. Nothing was stored."""


class NotFound(BadInput):
    """No such match, player, kit, season or ledger."""


class Conflict(BadInput):
    """The same identity is already stored with different content."""


class StalePreview(Conflict):
    """The ledger has changed in a way that the preview did not show."""


class StoreError(LedgerError):
    """The database is unreachable, locked, full or damaged. Sending the same events again is safe."""


class Locked(StoreError):
    """Another writer kept the lock for too long. Nothing was stored."""


def quoted(value: Any) -> str:
    """A value fit for a message: escaped, and cut short."""
    text = repr(value)
    return text if len(text) <= 80 else text[:77] + "..."


def nearest(word: str, known: Iterable[str]) -> list[str]:
    by_folded = {name.casefold(): name for name in known if name != word}
    return [by_folded[name] for name in get_close_matches(word[:200].casefold(), by_folded, n=3)]


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence offering the known words nearest to `word`, or nothing if none is near."""
    near = nearest(word, known)
    return f" Did you mean {' or '.join(map(quoted, near))}?" if near else ""


Inner = Mapping[str, Iterable[str]] | None
"""For a field that holds objects, the fields of those."""


def describe(error: ValidationError, fields: Iterable[str] = (), inner: Inner = None) -> str:
    """One line for a pydantic failure: each field, and what is wrong with it."""
    return describe_problems(error.errors(), fields, inner)


def describe_problems(found: Sequence[Any], fields: Iterable[str] = (), inner: Inner = None) -> str:
    problems = []
    for problem in found[:8]:
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            known = (inner or {}).get(problem["loc"][0], ()) if problem["loc"][1:] else fields
            message = "unknown field." + (suggest(str(problem["loc"][-1]), known) or " Remove it.")
        elif problem["type"] == "missing":
            message = "missing, and required"
        elif problem["type"] == "string_too_short":
            message = "empty"
        elif problem["type"] == "string_pattern_mismatch":
            message = "it cannot hold a NUL character"
        elif problem["type"] == "too_long":
            message = f"too many. Give at most {problem['ctx']['max_length']:,}"
        elif problem["type"] == "model_type":
            known = (inner or {}).get(problem["loc"][0], ()) if problem["loc"] else fields
            message = f"give an object{' with ' if known else ''}{', '.join(known)}, not {quoted(problem['input'])}"
        elif problem["type"] == "tuple_type":
            message = f"give a list, not {quoted(problem['input'])}"
        elif problem["type"] not in ("value_error", "json_invalid"):
            message = f"{message[0].lower()}{message[1:]}, not {quoted(problem['input'])}"
        where = ".".join(str(part)[:80] for part in problem["loc"])
        problems.append(f"{where}: {message}" if where else message)
    return "; ".join(problems)
