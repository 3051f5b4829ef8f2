"""A what-if as one HTML file, with its charts and their library inside."""

from collections.abc import Iterator
from html import escape
from typing import Any

from jinja2 import Environment, PackageLoader
from plotly import graph_objects as go
from plotly.offline import get_plotlyjs

from rating_ledger.adapters.ledger.trials import Sweep
from rating_ledger.domain.rule_tables import settings_in_words
from rating_ledger.projections.views.comparison import Comparison, Summary, WhatIf, summary_rows
from rating_ledger.projections.views.naming import Names
from rating_ledger.projections.views.receipts import points

_COLOURS = ["#7b7f86", "#1b64b4", "#d9730d", "#2b8a5b", "#9750c4", "#c23b4b"]
_MOST_TRIALS = 32


def report_html(result: WhatIf, sweep: Sweep | None, names: Names) -> str:
    templates = Environment(loader=PackageLoader("rating_ledger.adapters.cli"), autoescape=True)
    templates.filters |= {"points": points, "settings": settings_in_words, "name": names}
    charts = [
        (title, figure.to_html(full_html=False, include_plotlyjs=False, config={"displayModeBar": False}))
        for title, figure in _charts(result, sweep)
    ]
    everyone = [result.current, *result.candidates]
    return templates.get_template("report.html").render(
        result=result, everyone=everyone, rows=summary_rows(everyone), charts=charts, library=get_plotlyjs()
    )


def _charts(result: WhatIf, sweep: Sweep | None) -> Iterator[tuple[str, Any]]:
    everyone = [result.current, *result.candidates]
    if sweep:
        yield f"Sweep, best first: ranked before {sweep.split_at.date()}, scored since", _sweep(sweep)
    curves = [_line(s, s.distribution, mode="lines", line_shape="hvh", fill="tozeroy") for s in everyone]
    yield "Ratings before and after", _figure(curves, "Rating", "Standings")
    for candidate in result.candidates:
        if any(move.before or move.after for move in candidate.tier_moves):
            yield f"Tier moves under {candidate.name}", _tier_moves(result.current, candidate)
    curves = [_line(s, [(b.predicted, b.actual) for b in s.calibration], mode="lines+markers") for s in everyone]
    ideal = go.Scatter(x=[0.5, 1], y=[0.5, 1], name="perfect", mode="lines", line={"dash": "dot", "color": "#bbb"})
    yield "Calibration", _figure([*curves, ideal], "The favourite's expected score", "Their actual score")


def _label(text: str | None) -> str:
    """Plotly reads tags in labels, so users' text is escaped for it."""
    return escape(text or "none", quote=False)


def _line(summary: Summary, pairs: list[Any], **style: Any) -> Any:
    return go.Scatter(x=[x for x, _ in pairs], y=[y for _, y in pairs], name=_label(summary.name), **style)


def _figure(traces: list[Any], x: str, y: str, height: int = 380) -> Any:
    margin, legend = {"l": 60, "r": 20, "t": 30, "b": 50}, {"orientation": "h", "y": 1, "yanchor": "bottom"}
    layout = {"template": "plotly_white", "colorway": _COLOURS, "height": height, "margin": margin, "legend": legend}
    return go.Figure(traces, layout | {"xaxis_title": x, "yaxis_title": y})


def _tier_moves(current: Summary, candidate: Comparison) -> Any:
    moves = {(move.before, move.after): move.standings for move in candidate.tier_moves}
    before = [name for name in current.rules.all_tier_names if any(name == old for old, _ in moves)]
    after = [name for name in candidate.rules.all_tier_names if any(name == new for _, new in moves)]
    cells = [[moves.get((old, new), 0) for new in after] for old in before]
    labels = {"x": list(map(_label, after)), "y": list(map(_label, before))}
    heat = go.Heatmap(z=cells, **labels, texttemplate="%{z:,}", colorscale="Blues", showscale=False, xgap=2, ygap=2)
    return _figure([heat], "Would be", "Now").update_layout(xaxis_type="category", yaxis_type="category")


def _sweep(sweep: Sweep) -> Any:
    trials = [*sweep.trials[:_MOST_TRIALS], sweep.current]
    names = [_label(settings_in_words(trial.settings) or "current rules") for trial in trials]
    dots = [
        go.Scatter(x=[getattr(t, part).log_loss for t in trials], y=names, name=f"{part} matches", mode="markers")
        for part in ("earlier", "later")
    ]
    figure = _figure(dots, "Log loss (lower is better)", "", 130 + 26 * len(trials))
    return figure.update_traces(marker_size=10).update_yaxes(autorange="reversed", type="category")
