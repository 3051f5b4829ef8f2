"""Events and statement lines in words, for the terminal and the web pages alike."""

from collections.abc import Sequence
from datetime import datetime
from operator import itemgetter

from rating_ledger.domain import events as e
from rating_ledger.domain.matches import MatchFacts
from rating_ledger.projections.views.naming import Name
from rating_ledger.projections.views.receipts import points
from rating_ledger.projections.views.statement import Line


def listed(players: Sequence[str], most: int = 5) -> str:
    *first, last = [*players[: most - 1], f"{len(players) - most + 1} others"] if len(players) > most else players
    return f"{', '.join(first)} and {last}" if first else last


def named(players: Sequence[str], name: Name, most: int = 5) -> str:
    return listed([*map(name, players[:most]), *players[most:]], most)


def _when(at: datetime) -> str:
    return at.isoformat(" ", "seconds").replace("+00:00", " UTC")


def _result_in_words(facts: MatchFacts, name: Name) -> str:
    ranked = sorted(zip(facts.places, facts.line_up, strict=True), key=itemgetter(0))
    names, scores = (
        [named(side.players, name if n < 8 else str) for n, (_, side) in enumerate(ranked)],
        [side.score for _, side in ranked],
    )
    if facts.ending == "aborted":
        return f"{' against '.join(names[:8])}{' and others' if names[8:] else ''} was aborted"
    if len(ranked) == 2:
        score = "" if None in scores else f" ({scores[0]:g} to {scores[1]:g})"
        return f"{names[0]} {'beat' if facts.winners else 'drew with'} {names[1]}{score}"
    places = [f"{place}. {side}" for (place, _), side in zip(ranked, names, strict=True)]
    return "; ".join(places[:8]) + (f"; and {len(places) - 8} more" if places[8:] else "")


def match_in_words(facts: MatchFacts, name: Name = str) -> str:
    text = _result_in_words(facts, name)
    text += {"timeout": " on time", "disconnect": " by disconnect"}.get(facts.ending or "", "") + f" in {facts.kit}"
    if facts.neutral:
        text += " on neutral ground"
    if facts.duration is not None:
        text += f" after {facts.duration:g} s"
    if facts.damage_a is not None and facts.damage_b is not None:
        a, b = map(name, facts.players)
        text += f" (damage: {a} {facts.damage_a:g}, {b} {facts.damage_b:g})"
    if leavers := [player for side in facts.sides or () for player in side.left or ()]:
        text += f" ({named(leavers, name)} left early)"
    return text


def event_in_words(event: e.Event, name: Name = str) -> str:
    if isinstance(event, MatchFacts):
        corrected = " corrected to" if isinstance(event, e.MatchCorrected) else ""
        text = f"{event.match_id}{corrected}: {match_in_words(event, name)}"
    elif isinstance(event, e.MatchRuling):
        text = f"{event.match_id} {'voided' if isinstance(event, e.MatchVoided) else 'reinstated'}"
    elif isinstance(event, e.PlayerRuling):
        text = f"{name(event.player)} {'banned' if isinstance(event, e.PlayerBanned) else 'unbanned'}"
    elif isinstance(event, e.PlayersMerged):
        text = f"{name(event.player)} merged into {name(event.into)}"
    elif isinstance(event, e.FlagDismissed):
        text = f"the flag {event.kind} on {event.match_id} dismissed"
    elif isinstance(event, e.PlayersForgotten):
        text = f"forgotten, and now known as {listed(event.stand_ins)}"
    elif isinstance(event, e.RatingImported):
        text = f"{name(event.player)} imported at {points(event.rating)} in {event.kit}, with {event.games} games"
        text += "" if event.deviation is None else f" and a deviation of {event.deviation:g}"
    elif isinstance(event, e.RatingAdjusted):
        text = f"{name(event.player)} adjusted by {points(event.delta, '+')} in {event.kit}"
    elif isinstance(event, e.RulesChanged):
        text = f"rules set to {event.rules.summary()}, {f'from {_when(event.at)}' if event.at else 'for all history'}"
    elif isinstance(event, e.SeasonEnded):
        text = f"{event.season} ended at {_when(event.at)}"
    elif isinstance(event, e.SeasonScheduled):
        text = f"{event.season} {f'to end at {_when(event.ends_at)}' if event.ends_at else 'no longer set to end'}"
    elif isinstance(event, e.DecayTick):
        text = f"decay settled up to {_when(event.at)}"
    else:
        text = f"position {event.target_position} retracted"
    reason = getattr(event, "reason", None)
    return f'{text}: "{reason}"' if reason else text


def _part_in_words(line: Line, name: Name) -> str:
    partners = f"with {named(line.teammates, name)}, " if line.teammates else ""
    if line.place is None or (line.lost_to, line.beat) == (0, 0):
        return f"{partners}{'met' if line.place is None else 'drew with'} {named(line.opponents, name)}"
    if len(line.opponents) in (line.lost_to, line.beat):
        return f"{partners}{'beat' if line.beat else 'lost to'} {named(line.opponents, name)}"
    return f"{partners}took place {line.place} against {named(line.opponents, name)}"


def line_in_words(line: Line, name: Name = str) -> str:
    parts = ["" if line.kind == "match" else line.kind, _part_in_words(line, name) if line.opponents else ""]
    remarks = [
        line.played_as and f"as {name(line.played_as)}",
        line.note,
        "after a ruling" if line.corrected and line.kind != "voided" else "",
        line.reason,
    ]
    text, remark = ": ".join(filter(None, parts)), "; ".join(filter(None, remarks))
    return f"{text} ({remark})" if remark else text
