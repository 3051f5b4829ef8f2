"""Telling what kind of file something is, and opening it as a table."""

from rating_ledger.adapters.files.options import ReadOptions
from rating_ledger.adapters.files.pgn import is_pgn, pgn_table
from rating_ledger.adapters.files.records import json_kind, json_table
from rating_ledger.adapters.files.separated import text_table
from rating_ledger.adapters.files.source import MAX_LINE, Source
from rating_ledger.adapters.files.tables import Recognise, Table
from rating_ledger.adapters.files.workbooks import workbook_table
from rating_ledger.domain.errors import BadInput


def kind_of(source: Source, sheet: str | None = None) -> str:
    """Going by content, since standard input has no name: "workbook", "pgn", "text", "jsonl" or "json:PATH"."""
    with source.binary() as file:
        if file.read(4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            return "workbook"
    with source.text() as text:
        start = text.read(MAX_LINE).lstrip()
    if "\0" in start[:200]:
        raise BadInput(f"{source.name} is not a text file. If it is UTF-16, give --encoding utf-16.")
    return "pgn" if is_pgn(start) else json_kind(source, start, sheet) or "text"


def table_of(source: Source, kind: str, options: ReadOptions, recognise: Recognise) -> Table:
    if kind == "workbook":
        return workbook_table(source, recognise, options.sheet, options.no_header)
    if kind == "text":
        return text_table(source, recognise, options.no_header)
    return pgn_table(source) if kind == "pgn" else json_table(source, kind)
