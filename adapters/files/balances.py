"""Opening balances: a table of ratings, with a row for each standing or a column for each kit."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from functools import cache, partial
from typing import IO

from rating_ledger.adapters.files import dates
from rating_ledger.adapters.files.cells import BLANKS, number, pick
from rating_ledger.adapters.files.formats import kind_of, table_of
from rating_ledger.adapters.files.headings import Headings, columns_named, listed
from rating_ledger.adapters.files.options import RatingsOptions, ReadOptions
from rating_ledger.adapters.files.parsing import Parsed, Problem
from rating_ledger.adapters.files.rejects import rejected_balances
from rating_ledger.adapters.files.source import Source
from rating_ledger.adapters.files.spellings import Spellings
from rating_ledger.adapters.files.staging import Reading, Staged, batched
from rating_ledger.adapters.files.tables import Table
from rating_ledger.adapters.work import Work
from rating_ledger.domain.errors import BadInput
from rating_ledger.domain.events import RatingImported, checked
from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.values import DEFAULT_KIT, checked_id, plain

_PER_KIT = {
    "rating": "rating elo mmr",
    "games": "games gamesplayed matches matchesplayed played",
    "wins": "wins",
    "losses": "losses",
    "draws": "draws",
    "season_games": "seasongames",
    "deviation": "deviation rd ratingdeviation sigma",
    "volatility": "volatility vol",
    "last_played": "lastplayed lastplayedat lastgame lastmatch",
}
_NUMBERS = [name for name in _PER_KIT if name != "last_played"]
_SPREADS = ("deviation", "volatility")
_HEADINGS = {
    "player": "player playerid playeruuid uuid userid id",
    "name": "name displayname playername username nickname",
    "kit": "kit mode gamemode",
    **_PER_KIT,
}
_NOT_KITS = (
    "global overall total peak best highest max min average season current previous last old new "
    "change delta rank deviation volatility"
)


def _kit_columns(header: Sequence[str]) -> dict[str, str]:
    """Headings such as sword_elo, EloSword and sword.games, as a map with fields such as rating:sword."""
    found = {}
    for heading in header:
        for field, words in _PER_KIT.items():
            word = f"(?i:{words.replace(' ', '|')})"
            named = re.fullmatch(
                rf"(?:kits\.)?(.+?)(?:[ _.-]+|(?<=[a-z])(?=[A-Z])){word}|{word}(?:[ _.-]+|(?=[A-Z]))(.+)",
                heading.strip(),
            )
            if named and (kit := named[1] or named[2]).lower() not in _NOT_KITS.split():
                found[f"{field}:{kit}"] = heading.strip()
    return {field: heading for field, heading in found.items() if f"rating:{field.partition(':')[2]}" in found}


def _check_needs_no_deviation(name: str, rules: RuleSet, kit: str) -> None:
    """With the deviation of a newcomer, a veteran's rating would be thrown hundreds of points by one match."""
    if rules.has_deviation:
        raise BadInput(
            f"{name} has no deviations{kit and f' for {kit[1:]}'}, which {rules.model} needs. Give --deviation N to "
            f"assume one, such as 100 for settled ratings, or --map deviation{kit}=COLUMN."
        )


def _dates_of(name: str, table: Table, columns: Sequence[int], options: ReadOptions) -> dates.Dates:
    form = dates.date_format_named(options.date_format)
    if columns and form is None:
        cells = [
            (line, cell)
            for line, row in table.rows()
            for i in columns
            for cell in row[i : i + 1]
            if dates.EITHER_WAY.search(cell)
        ]
        form = dates.settle_order(name, cells) if cells else None
    return dates.Dates(dates.zone_named(options.timezone), form)


def stage_balances(
    how: RatingsOptions,
    at: datetime,
    rules: RuleSet,
    names: dict[str, str],
    source: Source,
    options: ReadOptions,
    spellings: Spellings,
    spool: IO[bytes],
    work: Work,
) -> Staged:
    """Display names are put in `names`."""
    mapped = dict(options.map)
    by_kit = {field: "" for field in mapped if ":" in field and field.partition(":")[0] in _PER_KIT}
    headings, kind = Headings(_HEADINGS | by_kit, mapped), kind_of(source, options.sheet)
    table = table_of(source, kind, options, lambda cells: headings.recognise(cells) + len(_kit_columns(cells[:1000])))
    ignored = {index for column in options.ignore for index in columns_named(source.name, table.header, column)}
    header = ["" if index in ignored else cell for index, cell in enumerate(table.header)]
    columns = headings.locate(source.name, header)
    if not any(field.startswith("rating") for field in mapped) and not {"kit", "rating"} <= columns.keys():
        wide = {**_kit_columns(header), **mapped}
        columns = Headings(_HEADINGS | dict.fromkeys(wide.keys() - _HEADINGS.keys(), ""), wide).locate(
            source.name, header
        )
    if "player" not in columns and "name" in columns:
        columns["player"] = columns.pop("name")
    kits = [field[len("rating") :] for field in columns if field.startswith("rating:")]
    if kits and "rating" in columns and not any(field.startswith("rating:") for field in mapped):
        one, other = (table.header[columns[field]].strip() for field in ("rating", f"rating{kits[0]}"))
        raise BadInput(
            f"{source.name}: the rating could be {one!r}, or {other!r} could be a kit's. "
            "Choose with --map rating=COLUMN, or for each kit --map rating:KIT=COLUMN."
        )
    if kits:
        columns.pop("rating", None)
    elif "rating" in columns:
        kits = [""]
    if "player" not in columns or not kits:
        raise BadInput(
            f"{source.name} needs a player and a rating, and has {listed(table.header)}. Give --map player=COLUMN "
            "and --map rating=COLUMN, or for each kit --map rating:KIT=COLUMN."
        )
    for kit in kits:
        if how.games is None and not (f"games{kit}" in columns or {f"wins{kit}", f"losses{kit}"} <= columns.keys()):
            raise BadInput(
                f"{source.name} has no count of games{kit and f' for {kit[1:]}'}, which sets K and placement. "
                f"Give --games N to assume one, or --map games{kit}=COLUMN."
            )
        if how.deviation is None and f"deviation{kit}" not in columns and (kit or "kit" not in columns):
            _check_needs_no_deviation(source.name, rules.of(kit[1:] or options.kit or DEFAULT_KIT), kit)

    clock = _dates_of(
        source.name, table, [i for field, i in columns.items() if field.startswith("last_played")], options
    )

    def last_played(cell: str) -> datetime | None:
        return None if cell.lower() in (*BLANKS, "0", "never") else min(clock.read(cell, "last_played"), at)

    def balances(fields: Mapping[str, str]) -> Iterator[RatingImported]:
        for kit in kits:
            kit_name = kit[1:] or fields.get("kit") or options.kit or DEFAULT_KIT
            own = rules.of(kit_name)
            # Under Elo, a file's deviations are taken only if they are asked for.
            wanted = (name for name in _NUMBERS if name not in _SPREADS or own.has_deviation or name + kit in mapped)
            cells = {name: fields.get(name + kit, "") for name in wanted}
            values = {
                name: plain(number(name + kit, cell, table.decimal_comma, in_thousands=name not in _SPREADS))
                for name, cell in cells.items()
                if cell.lower() not in BLANKS
            }
            if "rating" not in values:
                if kit:
                    continue
                raise BadInput("rating: empty. Give one, or remove the row.")
            record = [values[name] for name in ("wins", "losses", "draws") if name in values]
            games = values.get("games", sum(record) if len(record) > 1 else None)
            if values["rating"] == how.skip_default and not games:
                continue
            if games is None and how.games is None:
                raise BadInput(f"games{kit}: empty. Give a count, or --games N for rows without one.")
            deviation = values.get("deviation", how.deviation)
            if deviation is None and own.has_deviation:
                raise BadInput(f"deviation{kit}: empty. Give one, or --deviation N for rows without one.")
            facts = {
                "player": spellings.of(fields["player"]),
                "kit": kit_name,
                "rating": values["rating"] + (0 if how.source_start is None else own.start - how.source_start),
                "games": how.games if games is None else games,
                "season_games": values.get("season_games", how.season_games),
                "at": at,
                "last_played": last_played(fields.get(f"last_played{kit}", fields.get("last_played", ""))),
                "deviation": deviation,
                "volatility": values.get("volatility"),
            }
            yield checked(RatingImported, facts)

    @cache
    def last_line() -> int:
        return max(line for line, cells in table.rows() if any(cells))

    def parse(rows: list[tuple[int, list[str]]]) -> Parsed:
        parsed, events = Parsed(), list[RatingImported]()
        for line, cells in rows:
            try:
                fields = pick(cells, columns, table.header)
                if fields and fields["player"].lower() in ("total", "totals", "grand total") and line == last_line():
                    raise BadInput("this last row looks like a total. Remove it, or move it up if it is a player.")
                found = list(balances(fields)) if fields else []
                if fields and fields.get("name"):
                    names[checked_id(spellings.of(fields["player"]), "player")] = checked_id(fields["name"], "name")
            except BadInput as error:
                parsed.problems.append(Problem(source.name, line, str(error)))
            else:
                events += found
                parsed.kits = {balance.kit: line for balance in found} | parsed.kits
                parsed.lines.extend([line] * len(found))
                parsed.unplayed += len(kits) - len(found) if fields else 0
        return parsed.pack(events)

    reading = Reading(source.name, table.format, {field: table.header[i].strip() for field, i in columns.items()})
    staged = Staged(source, spool, reading, kind, table, partial(rejected_balances, table, columns))
    staged.take(map(parse, batched(table.rows())), work)
    return staged
