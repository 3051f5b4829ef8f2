"""Tables that give each game twice, once from each side."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import islice

from rating_ledger.adapters.files.headings import folded
from rating_ledger.adapters.files.matches import MatchReader, verdict_in
from rating_ledger.adapters.files.tables import Rows
from rating_ledger.domain.errors import BadInput

_SAMPLE = 2000


def mirrored_lines(name: str, reader: MatchReader, rows: Callable[[], Rows]) -> tuple[set[int], int]:
    """The lines that repeat an earlier game from the other side, and how many games have no such line."""
    layout, choice = reader.layout, reader.options.mirrors
    if layout.kind != "two sides" or choice == "keep" or "player_b" not in layout.columns:
        return set(), 0
    # Between Home and Away, a mirror may well be the return game. It is not against an Opponent, or under the same id.
    is_one_sided = re.search("opp|against|enemy|^vs", folded(layout.header[layout.columns["player_b"]]))
    by_id = not (choice or is_one_sided)
    if by_id and not ("match_id" in layout.columns and _mirrors(reader, islice(rows(), _SAMPLE), by_id)[0]):
        return set(), 0
    lines, alone = _mirrors(reader, rows(), by_id)
    if choice or not alone:
        return lines, alone
    if 2 * len(lines) >= alone:
        raise BadInput(
            f"{name}: {len(lines):,} games seem to be there twice, once from each side, as on line {min(lines)}, but "
            f"{alone:,} are not. Give --mirrors merge to count each once, or --mirrors keep if every row is a game."
        )
    return set(), 0


def _mirrors(reader: MatchReader, rows: Rows, by_id: bool) -> tuple[set[int], int]:
    waiting, lines = Counter[int](), set[int]()
    for line, cells in rows:
        with suppress(BadInput):
            fields = None if reader.is_skipped(cells) else reader.fields(cells)
            if fields and (facts := reader.result([fields], teams := reader.teams([fields]))):
                game = fields["at"], fields.get("time"), fields.get("kit"), by_id and fields["match_id"]
                (a, b), verdict = map(frozenset, teams), verdict_in(facts)
                if (mirror := hash((game, b, a, str(-verdict)))) in waiting:
                    lines.add(line)
                    waiting[mirror] -= 1
                    if not waiting[mirror]:
                        del waiting[mirror]
                else:
                    waiting[hash((game, a, b, str(verdict)))] += 1
    return lines, waiting.total()
