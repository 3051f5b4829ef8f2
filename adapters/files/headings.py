"""Which column holds which field: by the user's map, or else by the headings that people use."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from rating_ledger.domain.errors import BadInput, quoted, suggest


def folded(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


@dataclass(frozen=True)
class Headings:
    usual: Mapping[str, str]  # For each field, its usual headings: folded, and separated by spaces.
    mapped: Mapping[str, str]

    def __post_init__(self) -> None:
        for field in self.mapped.keys() - self.usual.keys():
            hint = suggest(field, self.usual) or f" The fields are {', '.join(self.usual)}."
            raise BadInput(f"--map: {quoted(field)} is not a field.{hint}")

    def recognise(self, cells: Sequence[str]) -> int:
        known = {word for words in self.usual.values() for word in words.split()}
        return len({folded(cell) for cell in cells[:1000]} & (known | set(map(folded, self.mapped.values()))) - {""})

    def locate(self, name: str, header: Sequence[str], ignore: Collection[str] = ()) -> dict[str, int]:
        """The index of each field's column. Fields to `ignore` are taken only from the map."""
        columns = {}
        for field, wanted in self.mapped.items():
            found = [i for i, cell in enumerate(header) if cell.strip() == wanted]
            found = found or [i for i, cell in enumerate(header) if folded(cell) == folded(wanted)]
            if len(found) != 1:
                hint = " Rename one." if found else suggest(wanted, header) or f" It has {listed(header)}."
                raise BadInput(f"{name} has {len(found) or 'no'} columns named {quoted(wanted)}.{hint}")
            columns[field] = found[0]
        taken = set(columns.values())
        for field, words in self.usual.items():
            found = [i for i, cell in enumerate(header) if folded(cell) in words.split() and i not in taken]
            if found and field not in columns and field not in ignore:
                if len(found) > 1:
                    choices = " or ".join(quoted(header[i].strip()) for i in found)
                    raise BadInput(f"{name}: {field} could be {choices}. Choose with --map {field}=COLUMN.")
                columns[field] = found[0]
        return columns


def listed(header: Sequence[str]) -> str:
    return ", ".join(quoted(cell.strip()) for cell in header[:30] if cell.strip()) or "no headings"
