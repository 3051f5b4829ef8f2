"""A matchmaking queue from a file."""

from itertools import islice
from os import PathLike

from rating_ledger.adapters.files.cells import pick
from rating_ledger.adapters.files.dates import EITHER_WAY, Dates
from rating_ledger.adapters.files.formats import kind_of, table_of
from rating_ledger.adapters.files.headings import Headings
from rating_ledger.adapters.files.options import ReadOptions
from rating_ledger.adapters.files.source import Source
from rating_ledger.domain.errors import BadInput
from rating_ledger.domain.events import checked
from rating_ledger.domain.matchmaking import MAX_QUEUE, Waiting

_HEADINGS = Headings(
    {"player": "player playerid", "kit": "kit mode", "since": "since queuedat joinedat", "party": "party partyid"}, {}
)


def read_queue(file: str | PathLike[str]) -> list[Waiting]:
    with Source.open(file) as source:
        table = table_of(source, kind_of(source), ReadOptions(), _HEADINGS.recognise)
        columns, queue = _HEADINGS.locate(source.name, table.header), []
        if table.header and not columns.keys() >= {"player", "since"}:
            raise BadInput(f"{source.name}: a queue needs the fields player and since.")
        for line, cells in islice(table.rows(), MAX_QUEUE + 1):
            try:
                if fields := pick(cells, columns, table.header):
                    if EITHER_WAY.search(fields["since"]):
                        raise BadInput("since: write the time like 2025-03-01T18:30:00Z.")
                    given = {name: value for name, value in fields.items() if value}
                    queue.append(checked(Waiting, given | {"since": Dates().read(fields["since"], "since")}))
            except BadInput as error:
                raise BadInput(f"{source.name}:{line}: {error}") from None
        return queue
