"""Events and statement lines in words, for the terminal and the web pages alike."""

from collections.abc import Callable, Sequence

from rating_ledger.domain import events as e
from rating_ledger.domain.values import iso
from rating_ledger.projections.views.comparison import Summary
from rating_ledger.projections.views.receipts import points
from rating_ledger.projections.views.statement import Line


def match_in_words(facts: e.MatchFacts) -> str:
    a, b, victor = facts.player_a, facts.player_b, facts.victor
    text = f"{victor} beat {b if victor == a else a}" if victor else f"{a} drew with {b}"
    if facts.ending == "aborted":
        text = f"{a} against {b} was aborted"
    text += {"timeout": " on time", "disconnect": " by disconnect"}.get(facts.ending or "", "") + f" in {facts.kit}"
    if facts.duration is not None:
        text += f" after {facts.duration:g} s"
    if facts.damage_a is not None and facts.damage_b is not None:
        text += f" (damage: {a} {facts.damage_a:g}, {b} {facts.damage_b:g})"
    return text


def event_in_words(event: e.Event) -> str:
    if isinstance(event, e.MatchFacts):
        text = (
            f"{event.match_id}{' corrected to' if isinstance(event, e.MatchCorrected) else ''}: {match_in_words(event)}"
        )
    elif isinstance(event, e.MatchRuling):
        text = f"{event.match_id} {'voided' if isinstance(event, e.MatchVoided) else 'reinstated'}"
    elif isinstance(event, e.PlayerRuling):
        text = f"{event.player} {'banned' if isinstance(event, e.PlayerBanned) else 'unbanned'}"
    elif isinstance(event, e.RatingImported):
        text = f"{event.player} imported at {points(event.rating)} in {event.kit}, with {event.games} games"
    elif isinstance(event, e.RatingAdjusted):
        text = f"{event.player} adjusted by {points(event.delta, '+')} in {event.kit}"
    elif isinstance(event, e.RulesChanged):
        text = f"rules set to {event.rules.summary()}, {f'from {iso(event.at)}' if event.at else 'for all history'}"
    elif isinstance(event, e.SeasonEnded):
        text = f"{event.season} ended at {iso(event.at)}"
    elif isinstance(event, e.DecayTick):
        text = f"decay settled up to {iso(event.at)}"
    else:
        text = f"position {event.target_position} retracted"
    reason = getattr(event, "reason", None)
    return f'{text}: "{reason}"' if reason else text


def line_in_words(line: Line) -> str:
    verbs = {"win": "beat", "loss": "lost to", "draw": "drew with", None: "met"}
    parts = ["" if line.kind == "match" else line.kind, line.opponent and f"{verbs[line.result]} {line.opponent}"]
    remarks = [line.note, "after a ruling" if line.corrected and line.kind != "voided" else "", line.reason]
    text, remark = ": ".join(filter(None, parts)), "; ".join(filter(None, remarks))
    return f"{text} ({remark})" if remark else text


def figure(value: float | None, form: str = ".5f") -> str:
    return "-" if value is None else format(value, form)


def summary_rows(summaries: Sequence[Summary]) -> list[list[str]]:
    """A row for each measure of a what-if: its name, then its value under each rule set."""
    measures: dict[str, Callable[[Summary], str]] = {
        "Standings": lambda s: f"{s.standings:,}",
        "Mean rating": lambda s: figure(s.mean_rating, ".1f"),
        "Drift from the start": lambda s: figure(s.drift, "+.1f"),
        "Held at a ceiling": lambda s: f"{sum(s.at_ceiling.values()):,}",
        "Matches scored": lambda s: f"{s.quality.matches:,}",
        "Log loss (lower is better)": lambda s: figure(s.quality.log_loss),
        "Brier score (lower is better)": lambda s: figure(s.quality.brier),
        "Accuracy": lambda s: figure(s.quality.accuracy, ".1%"),
    }
    return [[name, *map(measure, summaries)] for name, measure in measures.items()]
