"""What an import did, and how it read each file, as text."""

from rating_ledger.adapters.cli.boards import show_entries
from rating_ledger.adapters.cli.effects import show_changes
from rating_ledger.adapters.cli.output import say
from rating_ledger.adapters.files.headings import listed
from rating_ledger.adapters.files.staging import Reading
from rating_ledger.adapters.ledger.import_check import ImportReport
from rating_ledger.projections.views.naming import Names, count

_MOST_SHAPES = 6


def show_report(names: Names, report: ImportReport) -> None:
    for entry in [*(report.top_ten or ()), *(report.top_ten_before or ())]:
        entry.name = names.get(entry.player)
    for reading in report.readings:
        _show_reading(reading)
    for problem in report.problems[:20]:
        say(f"Skipped {problem}", err=True)
    for reading in report.readings:
        if reading.rejects_file:
            say(f"Mend the skipped lines in {reading.rejects_file} and import that, or else mend the original.")
    verb = "Would append" if report.dry_run else "Appended"
    rest = f"{count(report.duplicates, 'duplicate')}, {report.skipped:,} skipped"
    say(f"{verb} {count(report.appended, 'event')}; {rest}. The log is at position {report.position:,}.", bold=True)
    if report.changes:
        say(f"{count(len(report.changes), 'standing')} would change:")
        show_changes(report.changes, names, most=20)
    if report.top_ten_before:
        say("The top ten is now:")
        show_entries(report.top_ten_before)
    if report.top_ten is not None:
        say("The top ten would be:" if report.top_ten else "Nobody would have finished placement.")
        show_entries(report.top_ten)


def _show_reading(reading: Reading) -> None:
    how = [
        reading.format,
        reading.date_format and f"dates {reading.date_format}",
        reading.newest_first and "newest first",
    ]
    layout = f", with {reading.layout}" if reading.layout not in (None, "two sides", "winners and losers") else ""
    say(f"Read {reading.file} as {', '.join(each for each in how if each)}{layout}.")
    if reading.columns:
        say("  " + ", ".join(f"{field} = {column}" for field, column in reading.columns.items()))
    if reading.unused:
        say(f"  Not used: {listed(reading.unused)}.")
    if reading.first_at and reading.last_at:
        shapes = [f"{shape} ({number:,})" for shape, number in reading.shapes.items()]
        others = f", and {len(shapes) - _MOST_SHAPES} other shapes" if shapes[_MOST_SHAPES:] else ""
        span = f"from {reading.first_at.date()} to {reading.last_at.date()}"
        say(f"  {count(reading.players, 'player')}, {span}. Matches: {', '.join(shapes[:_MOST_SHAPES])}{others}.")
    for note in reading.notes:
        say(f"  {note}")
