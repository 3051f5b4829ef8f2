"""The names in a file: one that is spelt several ways, line-ups that pass for one player, and ids that were rounded."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from shlex import quote

from rating_ledger.adapters.store.search import spelling_key
from rating_ledger.domain.errors import BadInput, quoted

# As a spreadsheet shows a long number, and as a workbook's is given once it has too many digits to be exact.
ROUNDED_ID = re.compile(r"\d(?:[.,]\d+)?E\+\d+|\d{16,}\.0")
_SHOWN = 5
_JOINERS = [*",&/+;，、", " and "]


@dataclass(frozen=True)
class Spellings:
    merged: Mapping[str, str] = field(default_factory=dict)  # By `spelling_key`, the spelling to use,
    held: Collection[str] = ()  # except for these, which the ledger already has.

    def of(self, name: str) -> str:
        return name if not self.merged or name in self.held else self.merged.get(spelling_key(name), name)


def settle_twins(file: str, counts: Mapping[str, int], known: Collection[str], are_same: bool) -> Spellings | None:
    """How to spell the file's names, or None if it has no twins. `known` are the ledger's that may be theirs."""
    groups = defaultdict(list)
    for name in dict.fromkeys([*sorted(known), *counts]):
        groups[spelling_key(name)].append(name)
    twins = [names for names in groups.values() if names[1:] and any(name not in known for name in names)]
    if twins and not are_same:
        shown = "; ".join(
            " and ".join(quoted(n) + (" (in the ledger)" if n in known else "") for n in names[:3])
            for names in twins[:_SHOWN]
        )
        more = f"; and {len(twins) - _SHOWN:,} more" if twins[_SHOWN:] else ""
        raise BadInput(
            f"{file} has one name in several spellings: {shown}{more}. Give --twins same if each is one player, or "
            "--twins distinct if they are not."
        )
    for names in twins:
        if len(held := [name for name in names if name in known]) > 1:
            raise BadInput(
                f"{file}: {quoted(names[-1])} could be the ledger's {' or '.join(map(quoted, held))}. Spell it as one "
                "of them."
            )
    merged = {key: max(names, key=lambda name: (name in known, counts.get(name, 0))) for key, names in groups.items()}
    return Spellings(merged, set(known)) if are_same else None


def check_not_rounded(file: str, names: Collection[str]) -> None:
    for name in filter(ROUNDED_ID.fullmatch, names):
        raise BadInput(
            f"{file}: a spreadsheet has rounded ids such as {quoted(name.removesuffix('.0'))}, so different players "
            "would merge. Export them again from their source, and keep that column as text."
        )


def check_not_line_ups(file: str, names: Collection[str]) -> None:
    for separator in _JOINERS:
        line_ups = [
            parts for name in names if separator in name and all(parts := [p.strip() for p in name.split(separator)])
        ]
        counts = Counter(part for parts in line_ups for part in set(parts))
        counts.update([part for part in counts if part in names])
        is_recurring = all if separator == "," else any  # In "Surname, Name", one or other part often recurs.
        recurring = [parts for parts in line_ups if is_recurring(counts[part] > 1 for part in parts)]
        if len(recurring) > max(len(line_ups) / 2, 1) and (separator != "," or _changes_places(recurring, names)):
            raise BadInput(
                f"{file}: {quoted(separator.join(recurring[0]))} looks like a line-up, since its names recur in "
                f"others. Give --split {quote(separator)} to rate each of them, or --split none if it is one player."
            )


def _changes_places(line_ups: Collection[list[str]], names: Collection[str]) -> bool:
    """Whether names come now first and now later, or alone, as a surname would not."""
    first, later = {parts[0] for parts in line_ups}, {part for parts in line_ups for part in parts[1:]}
    moving = (first & later) | {part for part in first | later if part in names}
    return 4 * len(moving) >= len(first | later)
