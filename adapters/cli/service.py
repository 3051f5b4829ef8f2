"""serve, token and matchmake."""

from functools import partial
from typing import Annotated

from typer import Argument, Option

from rating_ledger.adapters.cli.options import DEFAULT_DB, Db, Json, group, opened, text, time
from rating_ledger.adapters.cli.output import emit, moment, say, table
from rating_ledger.adapters.files.queue import read_queue
from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.ledger.pairing import Pairings
from rating_ledger.adapters.store.tokens import Scope
from rating_ledger.projections.views.naming import Names

app, tokens = group(), group(help="Create, list and revoke the service's tokens.")
app.add_typer(tokens, name="token")


@app.command(epilog="Example: rating-ledger serve --db postgresql://ledger@localhost/ladder --port 8080")
def serve(
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="The port to listen on.")] = 8000,
    ticks: Annotated[bool, Option(help="Append each day's DecayTick.")] = True,
    title: Annotated[str, text("The ladder's name, for its pages.", "NAME")] = "Ladder",
    root_path: Annotated[str, text("The path under which a proxy shows the site, such as /ranked.", "PATH")] = "",
    cors_origin: Annotated[list[str] | None, text("A site that may call the open routes.", "ORIGIN")] = None,
    db: Db = DEFAULT_DB,
    json: Annotated[bool, Option("--json", hidden=True)] = False,
) -> None:
    """Serve the HTTP API and the web pages."""
    from rating_ledger.adapters.http.server import serve
    from rating_ledger.adapters.web.site import Site

    site = Site(title, root_path, cors_origin or ())
    with Ledger.open(db) as ledger:  # The service's own log says whether it is new.
        serve(ledger, host, port, ticks, site)


@tokens.command(epilog="Example: rating-ledger token create --scope ingest --name eu-1")
def create(
    scope: Annotated[Scope, Option(help="read sees everything, ingest reports matches, admin does all.")],
    name: Annotated[str | None, text("Recorded as the actor of its events.", "NAME", "--name")] = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """Create a token. It is shown once, and only its hash is stored."""
    with opened(db) as ledger:
        name, secret = ledger.create_token(scope, name)
    if not json:
        say(f"The {scope} token {name} follows. It will not be shown again.", err=True)
    emit({"token": secret, "name": name, "scope": scope}, json, lambda _: say(secret))


@tokens.command("list")
def list_tokens(db: Db = DEFAULT_DB, json: Json = False) -> None:
    """List the tokens."""
    with opened(db) as ledger:
        found = ledger.tokens()
    rows = [(token.name, token.scope, moment(token.created_at), moment(token.revoked_at)) for token in found]
    emit(found, json, lambda _: table(["Name", "Scope", "Created", "Revoked"], rows) if rows else say("No tokens."))


@tokens.command()
def revoke(name: Annotated[str, Argument(help="The token's name.")], db: Db = DEFAULT_DB, json: Json = False) -> None:
    """Revoke a token. Running servers refuse it from their next request."""
    with opened(db) as ledger:
        ledger.revoke_token(name)
    emit({"revoked": name}, json, lambda _: say(f"Revoked {name}."))


@app.command(epilog="Example: rating-ledger matchmake queue.json")
def matchmake(
    file: Annotated[
        str, Argument(help='The queue, as JSON or CSV: player, kit, since and party. "-" is standard input.')
    ],
    at: Annotated[str | None, text("Pair as of this time. Default: now.", "TIME")] = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """Form matches of the players who wait. It records nothing."""
    with opened(db) as ledger:
        emit(ledger.matchmake(read_queue(file), at=time(at)), json, partial(_show_pairings, Names(ledger.names)))


def _show_pairings(names: Names, result: Pairings) -> None:
    names.load(
        [*(p for each in result.pairings for side in each.sides for p in side), *(w.player for w in result.waiting)]
    )
    rows = [
        (p.match_id, p.kit, " v ".join(", ".join(map(names, side)) for side in p.sides), moment(p.starts_at))
        for p in result.pairings
    ]
    table(["Match", "Kit", "Sides", "Starts"], rows)
    table(
        ["Still waiting", "Kit", ">Search range", ""],
        [(names(w.player), w.kit, w.search_range, w.problem) for w in result.waiting],
    )
    if result.banned:
        say(f"Banned, so not paired: {', '.join(map(names, result.banned))}")
    if not (rows or result.waiting or result.banned):
        say("Nobody is waiting.")
