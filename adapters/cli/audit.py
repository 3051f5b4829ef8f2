"""explain, statement and log."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any

from typer import Argument, Option

from rating_ledger.adapters.cli.options import (
    DEFAULT_DB,
    At,
    Csv,
    Db,
    Json,
    Kit,
    KnownAt,
    NamedPlayer,
    group,
    opened,
    text,
    time,
    when,
)
from rating_ledger.adapters.cli.output import emit, moment, save_csv, say, table
from rating_ledger.adapters.files.columns import columns
from rating_ledger.domain.events import Recorded
from rating_ledger.projections.views.explanation import Explanation, MatchVersion
from rating_ledger.projections.views.naming import Names, count
from rating_ledger.projections.views.receipts import points, rank_name
from rating_ledger.projections.views.statement import Line, Since, Statement
from rating_ledger.projections.views.wording import event_in_words, line_in_words, match_in_words

app = group()
_BARS = "▁▂▃▄▅▆▇█"


@app.command(epilog="Example: rating-ledger explain m-17")
def explain(
    match_id: Annotated[str, Argument(help="The match.")],
    at: At = None,
    known_at: KnownAt = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """Show a match's arithmetic step by step, as first recorded and as it is now."""
    with opened(db) as ledger:
        emit(
            ledger.explain(match_id, at=time(at), known_at=when(known_at)),
            json,
            partial(_show_explanation, Names(ledger.names)),
        )

        if not (json or known_at) and (causes := ledger.what_changed(match_id)):
            say()
            say("What changed it, most lately:", bold=True)
            show_records(Names(ledger.names), causes)


def _show_explanation(names: Names, explanation: Explanation) -> None:
    first, now = explanation.first, explanation.now
    say(f"Match {explanation.match_id}", bold=True)
    if explanation.has_changed:
        rows = [
            (names(player), *(_outcome(account, player) for account in (first, now))) for player in explanation.players
        ]
        table(["Player", "As first recorded", "Now"], rows)
        _show_version("As first recorded", first, names)
    _show_version("Now" if explanation.has_changed else "As first recorded, and still", now, names)
    say()
    show_records(names, explanation.history)


def _outcome(version: MatchVersion, player: str) -> str:
    results = [
        f"{points(p.before)} → {points(p.after)} ({points(p.change, '+')})"
        for p in version.players
        if p.player == player
    ]
    return results[0] if results else "not rated"


def _show_version(title: str, version: MatchVersion, names: Names) -> None:
    say()
    say(f"{title}: {match_in_words(version.facts, names)}, at {moment(version.facts.at)} UTC.", bold=True)
    if version.facts.meta:
        say("Meta: " + ", ".join(f"{key}={value}" for key, value in version.facts.meta.items()))
    say(f"Rules: {version.rules.summary()}, from position {version.rules_position}.")
    if not version.rated:
        say(f"Not rated: {version.unrated_because}.")
    for player in version.players:
        tier = rank_name(player.tier, player.division)
        placement = player.placement and f"placement {player.placement}"
        say("  " + ", ".join(filter(None, [names.with_id(player.player), tier, placement])))
        for step in player.steps:
            say(f"    {step}")


def show_records(names: Names, records: Sequence[Recorded]) -> None:
    rows = [(r.position, moment(r.recorded_at), r.actor, event_in_words(r.event, names)) for r in records]
    table([">Position", "Recorded", "By", "Event"], rows)


@app.command(epilog="Example: rating-ledger statement ada --kit sword --since yesterday")
def statement(
    player: NamedPlayer,
    kit: Kit = None,
    since: Annotated[
        str | None, text("Account for the change from what was shown at this time or position.", "WHEN")
    ] = None,
    vs: Annotated[str | None, text("Add the head-to-head with an opponent.", "PLAYER")] = None,
    limit: Annotated[int, Option(min=0, help="Latest lines to print for each kit; 0 for all.")] = 30,
    at: At = None,
    known_at: KnownAt = None,
    csv: Csv = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """List every line that moved a player's rating."""
    options: dict[str, Any] = {"vs": vs, "since": when(since, "--since"), "at": time(at), "known_at": when(known_at)}
    with opened(db) as ledger:
        found = ledger.statements(player, **options) if kit is None else [ledger.statement(player, kit, **options)]
        if csv:
            kits = [each.kit for each in found for _ in each.lines]
            save_csv(csv, db, {"kit": kits} | columns([line for each in found for line in each.lines], Line), json)
        if json or not csv:
            result = {"player": ledger.player_id(player), "statements": found} if kit is None else found[0]
            emit(result, json, lambda _: _show_statements(player, found, limit, Names(ledger.names)))


def _show_statements(player: str, statements: list[Statement], limit: int, names: Names) -> None:
    if not statements:
        say(f"{player} has no rating history.")
    for index, each in enumerate(statements):
        if index:
            say()
        peak = f"peak {points(each.peak)}{f' on {moment(each.peak_at)[:10]}' if each.peak_at else ''}"
        say(f"{names.with_id(each.player)} in {each.kit}: {points(each.rating)}, {peak}", bold=True)
        say(sparkline([each.start, *(line.rating for line in each.lines)]))
        lines = [line for line in each.lines if not each.head_to_head or each.head_to_head.opponent in line.opponents]
        earlier, lines = (lines[:-limit], lines[-limit:]) if limit else ([], lines)
        opening = f"{count(len(earlier), 'earlier line')} (--limit 0 shows all)" if earlier else "start"
        rows = [("", opening, "", points(earlier[-1].rating if earlier else each.start), "")]
        rows += [
            (
                moment(x.at),
                line_in_words(x, names),
                points(x.delta, "+" if x.delta else ""),
                points(x.rating),
                x.match_id or (f"position {x.position}" if x.position else ""),
            )
            for x in lines
        ]
        table(["When (UTC)", "What", ">Change", ">Rating", "Reference"], rows)
        if versus := each.head_to_head:
            record = f"{versus.wins} won, {versus.losses} lost, {versus.draws} drawn"
            say(f"Against {names(versus.opponent)}: {record}, {points(versus.points, '+')} points.")
        if each.since:
            _show_since(each.since, each.rating, names)


def _show_since(since: Since, rating: float, names: Names) -> None:
    say()
    rows = [(points(since.shown_then), f"shown at position {since.position}, going by what had been recorded")]
    if not since.was_rated:
        rows = [
            (
                points(since.shown_then),
                f"the start: nothing of this rating had been recorded by position {since.position}",
            )
        ]
    for cause in since.causes:
        record, reach = cause.record, "" if cause.own else " It reached this rating indirectly."
        by = f"position {record.position}, by {record.actor}, {moment(record.recorded_at)}"
        rows.append((points(cause.delta, "+"), f"{event_in_words(record.event, names)} ({by}).{reach}"))
    rows += [
        (
            points(since.new_play, "+"),
            "new play, decay and resets" if since.was_rated else "all that was recorded since",
        ),
        (points(rating), "now"),
    ]
    table([">Points", "Since then"], rows)


def sparkline(ratings: Sequence[float], width: int = 60) -> str:
    bars = min(width, len(ratings))
    shown = [ratings[round(i * (len(ratings) - 1) / max(bars - 1, 1))] for i in range(bars)]
    low, span = min(shown), max(shown) - min(shown) or 1
    return "".join(_BARS[round((rating - low) / span * (len(_BARS) - 1))] for rating in shown)


@app.command(epilog="Example: rating-ledger log --after 4000 --limit 100")
def log(
    after: Annotated[int | None, Option(min=0, help="Start after this position. Default: show the latest.")] = None,
    limit: Annotated[int, Option(min=0, help="Events to show.")] = 20,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """Show events as they were recorded."""
    with opened(db) as ledger:
        records = ledger.events(max(0, ledger.position - limit) if after is None else after, limit)
        emit(records, json, partial(show_records, Names(ledger.names)))
