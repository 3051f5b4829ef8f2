"""changes and consume."""

import gc
import signal
import sys
from functools import partial
from threading import Thread
from typing import Annotated, Literal

from typer import Argument, Option

from rating_ledger.adapters.cli.options import DEFAULT_DB, Actor, Db, Json, group, opened, text
from rating_ledger.adapters.cli.output import emit, say, table
from rating_ledger.adapters.ledger.feed import Changes, Only
from rating_ledger.projections.views.naming import count
from rating_ledger.projections.views.receipts import points, rank_name

app = group()

_WAIT_SECONDS = 60


@app.command(epilog="Example: rating-ledger changes --only tier --follow --json")
def changes(
    after: Annotated[str | None, text("Go on from this cursor. Default: start with everything.", "CURSOR")] = None,
    only: Annotated[Only | None, Option(help="Only changes of tier, division, placement or ban.")] = None,
    limit: Annotated[int, Option(min=1, help="Changes in a page.")] = 1000,
    follow: Annotated[bool, Option("--follow", help="Go on printing pages. With --json, each is a line.")] = False,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """List the standings that have changed since a cursor, as they are now."""
    with opened(db) as ledger:
        emit(page := ledger.changes(after, limit=limit, only=only), json, _show_changes)
        while follow:
            sys.stdout.flush()
            if (page := ledger.changes(page.next, limit=limit, only=only, wait=_WAIT_SECONDS)).changes:
                emit(page, json, _show_changes)


def _show_changes(page: Changes) -> None:
    rows = [
        (
            *(each.position, each.player, each.name, each.kit or "(overall)"),
            "gone" if each.rating is None else points(each.rating),
            rank_name(each.tier, each.division),
            "banned" if each.banned else "" if each.placed or each.rating is None else "unplaced",
        )
        for each in page.changes
    ]
    table([">Position", "Player", "Name", "Kit", ">Rating", "Tier", ""], rows)
    say(f"{'' if rows else 'Nothing has changed. '}Go on with --after {page.next}")


@app.command(epilog="Example: rating-ledger consume redis://localhost:6379 --stream results")
def consume(
    url: Annotated[str, Argument(envvar="RATING_LEDGER_REDIS", help="A redis://, rediss:// or unix:// URL.")],
    stream: Annotated[str, text("The stream. Each entry's field `event` holds one event's JSON.", "NAME")],
    group: Annotated[str, text("The consumer group. Default: rating-ledger.", "NAME")] = "rating-ledger",
    rejects: Annotated[str | None, text("The stream for refused entries. Default: STREAM:rejects.", "NAME")] = None,
    scope: Annotated[
        Literal["ingest", "admin"], Option(help="ingest takes only matches; admin, any event.")
    ] = "ingest",
    drain: Annotated[bool, Option("--drain", help="Stop once nothing is waiting.")] = False,
    actor: Actor = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """Store the events of a Redis stream as they come, until it is told to stop."""
    from rating_ledger.adapters.streams.consuming import Consumer
    from rating_ledger.adapters.streams.redis_stream import Stream

    source = Stream(url, stream, group, rejects or f"{stream}:rejects")
    consumer = Consumer(source, scope == "admin", partial(say, err=True))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: Thread(target=consumer.stop.set).start())
    gc.set_threshold(200_000)  # It lives long, unlike other commands.
    done = consumer.run(partial(opened, db, actor or f"stream {stream}"[:200], create=True), drain)
    rest = f"{count(done.duplicates, 'duplicate')}, {done.rejected:,} rejected"
    emit(done, json, lambda _: say(f"Appended {count(done.appended, 'event')}; {rest}."))
