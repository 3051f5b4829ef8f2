"""Which column holds which field: by the user's map, or else by the headings that people use."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from rating_ledger.adapters.files.options import OneOrMore, each_of
from rating_ledger.domain.errors import BadInput, quoted, suggest

MOST_LIST_ITEMS = 200  # That a JSON record's list gives columns for.


def folded(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def numbered(field: str, columns: Sequence[int]) -> dict[str, int]:
    """Several columns of one field, as `winner`, `winner 2` and so on."""
    return {field if number == 1 else f"{field} {number}": index for number, index in enumerate(columns, 1)}


def field_of(name: str) -> str:
    """Without any number."""
    return name.partition(" ")[0]


@dataclass(frozen=True)
class Headings:
    """`usual` has each field's headings, folded and with spaces between. Those after a bar are a second choice."""

    usual: Mapping[str, str]
    mapped: Mapping[str, OneOrMore]
    repeatable: Collection[str] = ()

    def __post_init__(self) -> None:
        self.check_fields("--map", self.mapped)

    def check_fields(self, flag: str, fields: Iterable[str]) -> None:
        for field in set(fields) - self.usual.keys():
            hint = suggest(field, self.usual) or f" The fields are {', '.join(self.usual)}."
            raise BadInput(f"{flag}: {quoted(field)} is not a field.{hint}")

    def recognise(self, cells: Sequence[str]) -> int:
        known = {word for words in self.usual.values() for word in words.split()}
        known |= {folded(column) for columns in self.mapped.values() for column in each_of(columns)}
        return len({folded(cell) for cell in cells[:1000]} & known - {""})

    def locate(self, name: str, header: Sequence[str], ignore: Collection[str] = ()) -> dict[str, int]:
        """The index of each field's column. Fields to `ignore` are taken only from the map."""
        columns: dict[str, int] = {}
        for field, wanted in self.mapped.items():
            found = [index for column in each_of(wanted) for index in columns_named(name, header, column)]
            if found[1:] and field not in self.repeatable:
                raise BadInput(f"--map: {quoted(field)} takes one column, not {len(found)}.")
            columns |= numbered(field, found)
        free = {index: folded(cell) for index, cell in enumerate(header) if index not in columns.values()}
        for field, choices in self.usual.items():
            tiers = ([i for i, cell in free.items() if cell in words.split()] for words in choices.split("|"))
            if field not in columns and field not in ignore and (found := next(filter(None, tiers), [])):
                if len(found) > 1:
                    either = " or ".join(quoted(header[i].strip()) for i in found)
                    raise BadInput(f"{name}: {field} could be {either}. Choose with --map {field}=COLUMN.")
                columns[field] = found[0]
        return columns


def columns_named(name: str, header: Sequence[str], wanted: str) -> list[int]:
    """One column; or in JSON records, those of a list's items, such as `team` or `players.*.name`."""
    found = [i for i, cell in enumerate(header) if cell.strip() == wanted]
    found = found or [i for i, cell in enumerate(header) if folded(cell) == folded(wanted) and "*" not in wanted]
    if len(found) == 1:
        return found
    item = re.compile(re.escape(wanted if "*" in wanted else f"{wanted}.*").replace(r"\*", r"(\d+)", 1))
    items = sorted((int(match[1]), i) for i, cell in enumerate(header) if (match := item.fullmatch(cell)))
    if len(items) >= MOST_LIST_ITEMS:
        raise BadInput(f"{name}: {quoted(wanted)} has too many items. Send such matches as events, with sides.")
    if items and not found:
        return [index for _, index in items]
    hint = " Rename one." if found else suggest(wanted, header) or f" It has {listed(header)}."
    raise BadInput(f"{name} has {len(found) or 'no'} columns named {quoted(wanted)}.{hint}")


def listed(header: Iterable[str]) -> str:
    return ", ".join([quoted(cell.strip()) for cell in header if cell.strip()][:30]) or "no headings"
