"""A sheet of a workbook, as a table."""

import zipfile
from itertools import islice
from typing import Any
from xml.etree.ElementTree import ParseError

from rating_ledger.adapters.files.source import Source
from rating_ledger.adapters.files.tables import (
    NOT_WORKED_OUT,
    ROWS_ABOVE_HEADER,
    Recognise,
    Rows,
    Table,
    as_text,
    numbers_for,
)
from rating_ledger.adapters.files.workbook_size import measure
from rating_ledger.domain.errors import BadInput, quoted


def workbook_table(source: Source, recognise: Recognise, sheet: str | None, no_header: bool) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook, CellError

    try:
        with source.binary() as file:
            measured = measure(source.name, zipfile.ZipFile(file), sheet) if zipfile.is_zipfile(file) else {}
            file.seek(0)
            book = CalamineWorkbook.from_filelike(file)
        if sheet is not None and sheet not in book.sheet_names:
            raise BadInput(f"{source.name} has no sheet {quoted(sheet)}, only {quoted(book.sheet_names)}.")
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False)
            for name in book.sheet_names
            if sheet in (None, name)
        }
    except (CalamineError, zipfile.BadZipFile, ParseError) as error:
        raise BadInput(f"{source.name} is not a workbook that can be read: {error}") from None

    def rows(name: str, after: int = 0) -> Rows:
        _, margin = sheets[name].start or (0, 0)
        formulas = measured[name].not_worked_out if name in measured else {}
        numbered: Any = enumerate(sheets[name].iter_rows(preserve_errors=True) if sheets[name].height else (), 1)
        for number, row in islice(numbered, after, None):
            cells = [cell.value if isinstance(cell, CellError) else as_text(cell) for cell in row]
            for column in formulas.get(number, ()):
                if margin < column <= margin + len(cells):
                    cells[column - margin - 1] = NOT_WORKED_OUT
            yield number, cells

    tops = {
        name: max(islice(rows(name), ROWS_ABOVE_HEADER), key=lambda row: recognise(row[1]), default=(0, []))
        for name in sheets
    }
    likely = [name for name, (_, header) in tops.items() if header and (no_header or recognise(header) >= 2)] or list(
        tops
    )[:1]
    if len(likely) != 1:
        raise BadInput(f"{source.name} has data on the sheets {quoted(likely)}. Choose one with --sheet.")
    (name,), (top, header) = likely, tops[likely[0]]
    if no_header:
        return Table(f"sheet {quoted(name)}, no header", numbers_for(len(header)), lambda: rows(name))
    return Table(f"sheet {quoted(name)}, header on row {top}", header, lambda: rows(name, top))
