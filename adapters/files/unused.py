"""Columns that no field uses. One that bears on the result stops the import, and remarks in others are passed on."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from rating_ledger.adapters.files.cells import BLANKS
from rating_ledger.adapters.files.headings import field_of, folded, listed
from rating_ledger.adapters.files.layouts import NAME_FIELDS, VERDICTS, Layout, shell
from rating_ledger.adapters.files.matches import MatchReader, verdict_in
from rating_ledger.adapters.files.tables import Rows, cell_at
from rating_ledger.adapters.files.verdicts import DRAW, RESULTS, A, B
from rating_ledger.domain.errors import BadInput, quoted

_SAMPLE = 2000
_SIDE = "(?:[12ab]|one|two|home|away|white|black|red|blue)"
_MORE_PLAYERS = re.compile(
    rf"(?:(?:player|p|team|rival|name)(?:[3-9c-h]|[1-9]\d)|(?:winner|loser|opponent|player{_SIDE})\d+"
    rf"|(?:team|side|t)?{_SIDE}(?:player|p)\d+|\w*(?:partner|teammate)\d*|(?:winner|loser|opponent)s)(?:name|id)?"
)
_ID_OR_NAME = re.compile("(id|name)$")
_NOT_PLAYERS = re.compile("ref|umpire|judge|arbiter|official|by$|host|country|city|venue|mvp|toss|captain|win|los|serv")
_A_RESULT = re.compile(
    r"\w*(?:winner|winners|victor|won|result|outcome)(?:id|name|side|team)?|win|(?:is)?(?:draw|drawn|tie|tied)"
)
_A_RANKING = re.compile(r"rank|ranking|standing|order|finishingposition|finalposition")
_NOT_THE_RESULT = re.compile(
    r"half|^ht|toss|first|1st|2nd|period|quarter|predict|expect|prev|last|pen|shootout|games|sets|points"
)
_REMARK = re.compile(
    r"walk ?over|\bw[/.]?o\b|forfeit|\bvoid|cancel|abandon|annul|no contest|unrated|casual|"
    r"postponed|scheduled|\bbye\b|unterminated",
    re.IGNORECASE,
)


def check_unused(name: str, reader: MatchReader, rows: Callable[[], Rows]) -> None:
    layout = reader.layout
    unused = {index: folded(layout.header[index]) for index in layout.unused() if index not in reader.skips}

    def texts(index: int) -> Iterator[str]:
        cells = (cell_at(cells, index) for _, cells in rows())
        return (cell for cell in cells if cell.lower() not in BLANKS)

    sample = [cells for _, cells in islice(rows(), _SAMPLE) if len(cells) == len(layout.header)]
    used = [index for field, index in layout.columns.items() if field_of(field) in NAME_FIELDS]
    names = {cells[index].strip() for cells in sample for index in used} - {""}
    # A player's name may stand beside their id.
    in_use = {_ID_OR_NAME.sub("", folded(layout.header[index])) for index in used}
    others = {index: heading for index, heading in unused.items() if _ID_OR_NAME.sub("", heading) not in in_use}
    by_heading = [
        i for i, heading in others.items() if _MORE_PLAYERS.fullmatch(heading) and _holds_names(texts(i), names)
    ]
    by_content = [
        i for i, heading in others.items() if not _NOT_PLAYERS.search(heading) and _holds_others(sample, i, used, names)
    ]
    if layout.kind != "a row for each player" and (by_heading or by_content[1:]):
        raise _more_players(name, layout, sorted({*by_heading, *by_content}))

    for index in unused if layout.kind == "two sides" and "result" in layout.columns else ():
        _check_colours(name, reader, sample, index)
    if {*reader.options.map, *reader.options.constant}.isdisjoint([*VERDICTS, "ending"]):
        for index, heading in unused.items():
            if _bears_on_the_result(reader, index, heading, rows, texts(index)):
                raise _another_result(name, layout, index, sample)


def _check_colours(name: str, reader: MatchReader, sample: Sequence[Sequence[str]], index: int) -> None:
    """In chess, 0-1 says that Black won, whoever is listed first."""
    heading, result = reader.layout.header[index].strip(), reader.layout.columns["result"]
    as_black = [cells for cells in sample if cells[index].strip().lower() == "black"]
    if "result" not in reader.options.read and any(cells[result].strip() in ("1-0", "0-1") for cells in as_black):
        raise BadInput(
            f"{name}: {quoted(heading)} says that the first player was sometimes Black. If 0-1 is then their win, "
            f"import it twice: with --skip {shell(f'{heading}=Black')}, and with --skip {shell(f'{heading}=White')} "
            f"--read result:0-1=W --read result:1-0=L. If it is their loss, give --ignore {shell(heading)}."
        )


def _holds_names(texts: Iterator[str], names: set[str]) -> bool:
    """Numbers are taken for names only where the players are numbers too."""
    some = list(islice(texts, 20))
    return any(text in names or not re.fullmatch(r"[-+\d.,]+|true|false", text, re.IGNORECASE) for text in some)


def _holds_others(sample: Sequence[Sequence[str]], index: int, used: Sequence[int], names: set[str]) -> bool:
    """Whether a column mostly holds players of other rows."""
    filled = [(cell, cells) for cells in sample if (cell := cells[index].strip()) and not cell.isdecimal()]
    if any(cell == cells[other].strip() for cell, cells in filled for other in used):
        return False
    return 2 * sum(cell in names for cell, _ in filled) > len(filled)


def _more_players(name: str, layout: Layout, extra: list[int]) -> BadInput:
    first, second = ("winner", "loser") if layout.kind == "winners and losers" else ("player_a", "player_b")
    used = [index for field, index in layout.columns.items() if field_of(field) in (first, second, "rival")]
    players, found = sorted({*used, *extra}), listed(layout.header[index] for index in extra)
    flags = [
        f"--map {first if n < len(players) / 2 else second}={shell(layout.header[i])}" for n, i in enumerate(players)
    ]
    advice = f"For two teams, map each column, such as {' '.join(flags)}. If each plays alone, give --ffa."
    if layout.kind == "a column for each rival":
        advice = f"Give {' '.join(f'--map player={shell(layout.header[index])}' for index in players)}."
    return BadInput(
        f"{name} seems to have {len(players)} players a row, and {found} would be left out. {advice} If they are not "
        f"players, give {' '.join(f'--ignore {shell(layout.header[index])}' for index in extra)}."
    )


def _bears_on_the_result(
    reader: MatchReader, index: int, heading: str, rows: Callable[[], Rows], texts: Iterator[str]
) -> bool:
    if reader.layout.kind in ("a row for each player", "a column for each rival"):
        is_named = _A_RANKING.fullmatch(heading) or _A_RESULT.fullmatch(heading)
        return bool(is_named and not reader.layout.fields("place") and next(texts, None))
    if not _A_RESULT.fullmatch(heading) or _NOT_THE_RESULT.search(heading):
        return False
    # It is harmless if each of its texts always goes with the same verdict, and says nothing else.
    verdicts: dict[str, set[object]] = {}
    for _, cells in rows():
        with suppress(BadInput):
            if (fields := reader.fields(cells)) and (facts := reader.result([fields], teams := reader.teams([fields]))):
                text, verdict = cell_at(cells, index), verdict_in(facts)
                if re.search("draw|tie", heading) and RESULTS.get(text.lower()) == A and verdict != DRAW:
                    return True
                said = next((side for side, team in zip((A, B), teams, strict=True) if text in team), None)
                if said is not None and said != verdict:
                    return True
                if said is None and text.lower() not in BLANKS and not re.search("draw|tie", heading):
                    verdicts.setdefault(text.lower(), set()).add(verdict)
    is_a_code = len(verdicts) <= 3 and all(len(text) <= 6 or text in RESULTS for text in verdicts)
    return is_a_code and any(len(found) > 1 for found in verdicts.values())


def _another_result(name: str, layout: Layout, index: int, sample: Sequence[Sequence[str]]) -> BadInput:
    heading = layout.header[index].strip()
    texts = sorted({cells[index].strip() for cells in sample} - {""})
    advice = f"--map {shell(f'winner={heading}')}" + (
        " --read winner:0=a --read winner:1=b" if texts == ["0", "1"] else ""
    )
    if re.search("draw|tie", folded(heading)):
        meanings = {text: "draw" if RESULTS.get(text.lower()) == A else "" for text in texts[:3]}
        reads = [f"--read {shell(f'ending:{text}={meaning}')}" for text, meaning in meanings.items()]
        advice = f"--map {shell(f'ending={heading}')} {' '.join(reads)}"
    elif layout.kind == "a row for each player":
        advice = f"--map {shell(f'place={heading}')}"
    scores = [i for field, i in layout.columns.items() if field_of(field) in ("score_a", "score_b")]
    has_codes = any(re.match(r"-\d", cells[i].strip()) for cells in sample for i in scores)
    return BadInput(
        f"{name}: {quoted(heading)} looks like a result, but is not "
        f"used{', and some scores are negative' if has_codes else ''}. If it is the result, give {advice}. If not, "
        f"give --ignore {shell(heading)}."
    )


def remarks_in(layout: Layout, rows: Sequence[Sequence[str]]) -> Counter[tuple[int, str]]:
    """By column and text, how many rows that count say something like "walkover"."""
    found = Counter[tuple[int, str]]()
    has_a_loose_score = layout.kind == "winners and losers" and "score" in layout.columns
    for index in [*layout.unused(), *([layout.columns["score"]] if has_a_loose_score else [])]:
        for text, count in Counter([cells[index] for cells in rows if index < len(cells)]).items():
            if len(text) <= 40 and _REMARK.search(text):
                found[index, text.strip()] += count
    return found
