"""A what-if and a sweep, as text."""

from itertools import zip_longest

from rating_ledger.adapters.cli.effects import show_changes
from rating_ledger.adapters.cli.output import moment, say, table
from rating_ledger.adapters.ledger.trials import Sweep
from rating_ledger.domain.rule_tables import settings_in_words
from rating_ledger.projections.views.comparison import Comparison, Leader, Summary, WhatIf, figure, summary_rows
from rating_ledger.projections.views.naming import Names, count
from rating_ledger.projections.views.receipts import points


def show_sweep(sweep: Sweep) -> None:
    earlier, later = sweep.current.earlier.matches, sweep.current.later.matches
    say(f"Ranked on the {earlier:,} matches before {moment(sweep.split_at)}; scored on the {later:,} since.", bold=True)
    rows = [
        (
            rank,
            settings_in_words(t.settings) or "current rules",
            *map(figure, (t.earlier.log_loss, t.later.log_loss, t.overall.log_loss, t.later.brier)),
            figure(t.later.accuracy, ".1%"),
        )
        for rank, t in [*enumerate(sweep.trials, 1), ("", sweep.current)]
    ]
    table([">#", "Settings", ">Log loss, earlier", ">later", ">all", ">Brier, later", ">Accuracy, later"], rows)
    say()


def show_whatif(result: WhatIf, names: Names) -> None:
    everyone = [result.current, *result.candidates]
    table(["Measure", *(f">{summary.name}" for summary in everyone)], summary_rows(everyone))
    for candidate in result.candidates:
        _show_comparison(result.current, candidate, names)
    if len(result.candidates) > 1 and result.current.quality.matches:
        say()
        ranked = sorted(everyone, key=lambda summary: summary.quality.log_loss or 0)
        losses = ", ".join(f"{summary.name} {figure(summary.quality.log_loss)}" for summary in ranked)
        say(f"By log loss, best at predicting first: {losses}.", bold=True)


def _show_comparison(current: Summary, candidate: Comparison, names: Names) -> None:
    def section(title: str) -> None:
        say()
        say(f"{candidate.name}: {title}", bold=True)

    section(f"{count(candidate.moved, 'standing')} would move")
    for key, (old, new) in candidate.settings.items():
        say(f"  {settings_in_words({key: new})}, was {settings_in_words({key: old}).partition('=')[2]}")
    if candidate.biggest_movers:
        section("biggest movers")
        show_changes(candidate.biggest_movers, names)
    if current.top_ten or candidate.top_ten:
        section("top ten")
        places = {leader.player: place for place, leader in enumerate(current.top_ten, 1)}
        rows = []
        for place, (old, new) in enumerate(zip_longest(current.top_ten, candidate.top_ten), 1):
            was = places.get(new.player) if new else place
            rows.append((place, *_leader(old, names), *_leader(new, names), _move(was, place)))
        table([">#", "Now", ">Rating", "Would be", ">Rating", ">Move"], rows)
    if any(move.before or move.after for move in candidate.tier_moves):
        section("standings by tier, from (down) and to (across)")
        moves = {(move.before, move.after): move.standings for move in candidate.tier_moves}
        before, after = current.rules.all_tier_names, candidate.rules.all_tier_names
        rows_by_tier = [(old or "none", *(moves.get((old, new)) for new in after)) for old in before]
        table(["From", *(f">{new or 'none'}" for new in after)], [row for row in rows_by_tier if any(row[1:])])
    if candidate.calibration:
        section("calibration, by the favourite's expected score")
        bins = zip_longest(current.calibration, candidate.calibration)
        cells = [
            [c for b in pair for c in ((f"{b.matches:,}", f"{b.predicted:.3f}", f"{b.actual:.3f}") if b else [""] * 3)]
            for pair in bins
        ]
        table([">Now: matches", ">expected", ">scored", ">Would be: matches", ">expected", ">scored"], cells)


def _move(was: int | None, place: int) -> str:
    if was is None:
        return "new"
    return "" if was == place else f"{was - place:+}"


def _leader(leader: Leader | None, names: Names) -> tuple[str, str]:
    return (names(leader.player), points(leader.rating)) if leader else ("", "")
