"""Accounts whose rating came from a few others. An entry is a pointer, never a verdict, and changes no rating."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import log

import numpy as np

from rating_ledger.domain.rules import RuleSet
from rating_ledger.domain.timeline import Timeline
from rating_ledger.domain.values import plain
from rating_ledger.projections.records import Column
from rating_ledger.projections.replay.engine import Engine
from rating_ledger.projections.replay.replay import Watch, replay
from rating_ledger.projections.replay.windows import Window
from rating_ledger.projections.tape.chunks import KitTape
from rating_ledger.projections.views.boosting import Records, Results, Sign, feeding
from rating_ledger.projections.views.meetings import Meetings
from rating_ledger.projections.views.naming import Name
from rating_ledger.projections.views.wording import named

_WORDS: dict[Sign, str] = {
    "forfeits": "{quick} of those wins were forfeits or over very quickly",
    "alts": "{partners} played hardly anyone else",
    "feeding": "results against other players do not explain so one-sided a record",
    "trading": "they took turns to win, too regularly for chance",
}


@dataclass(slots=True)
class Suspect:
    player: str
    kit: str
    points: float  # Gained in `matches`, less those lost.
    partners: list[str]
    signs: list[Sign]
    evidence: str
    positions: list[int]  # Of `matches`.
    matches: list[str] = field(default_factory=list)  # Against the partners, in order of play.


def suspects_in(
    engine: Engine, stored: KitTape, timeline: Timeline, since_us: int, until_us: int, name: Name
) -> list[Suspect]:
    kit = stored.in_memory()
    meetings = Meetings(kit, timeline, since_us, until_us)
    records = Records(meetings)
    findings, pairs = [*records.forfeits(), *records.alts(), *records.trading()], records.one_way()
    if not (slots := list({finding.player for finding in findings}.union(*pairs))):
        return []
    traces = replay(engine, Window.whole(kit), timeline, Watch(lambda tape: tape.involving(slots))).traces
    traces = traces[traces["took_effect"] & (traces["place"] > 0)]
    if pairs:
        findings += feeding(records, pairs, _results(traces, meetings, timeline.rules.of(kit.kit)))

    signs = defaultdict[int, dict[int, set[Sign]]](lambda: defaultdict(set))
    for player, partner, sign in findings:
        signs[player][partner].add(sign)
    return list(_entries(kit, meetings, traces, signs, name))


def _results(traces: Column, meetings: Meetings, rules: RuleSet) -> Results:
    origins, places = traces["origin"], traces["place"]
    is_new_match = np.diff(origins, prepend=0) != 0
    match, side = is_new_match.cumsum() - 1, (is_new_match | (np.diff(traces["side"], prepend=0) != 0)).cumsum() - 1
    tie = (is_new_match | (np.diff(places, prepend=0) != 0)).cumsum() - 1
    strengths = (traces["before"] - rules.start) * log(10) / rules.scale

    def total(groups: Column, values: Column | None = None) -> Column:
        sums: Column = np.bincount(groups, values)[groups]
        return sums

    teammates, opponents = total(side), total(match) - total(side)
    # Traces are listed best first, so those behind a player are what is left of the match after their tie.
    behind = np.bincount(match).cumsum()[match] - np.bincount(tie).cumsum()[tie]
    scores = (behind + (total(tie) - teammates) / 2) / opponents
    handicaps = (total(match, strengths) - total(side, strengths)) / opponents
    handicaps -= (total(side, strengths) - strengths) / teammates
    rated = np.flatnonzero(meetings.is_rated)
    row_of = np.zeros(int(meetings.tape.rows.origin.max()) + 1, np.int64)
    row_of[meetings.tape.rows.origin[rated]] = rated
    return Results(traces["slot"].astype(np.int64), row_of[origins], scores, 1 / teammates, side, strengths, handicaps)


def _entries(
    kit: KitTape, meetings: Meetings, traces: Column, signs: Mapping[int, Mapping[int, set[Sign]]], name: Name
) -> Iterator[Suspect]:
    pairs = np.array([(player, partner) for player in signs for partner in signs[player]], np.int64).reshape(-1, 2)
    rows, slots = meetings.between(*pairs.T), np.ascontiguousarray(traces["slot"])
    for player, by_partner in signs.items():
        partners = sorted(by_partner, key=lambda partner: -len(rows[player, partner]))
        wins = np.unique(np.concatenate([rows[player, partner] for partner in partners]))
        played = np.unique(np.concatenate([wins, *(rows[partner, player] for partner in partners)]))
        origins, own = meetings.tape.rows.origin[played], traces[slots == player]
        gained = (own["after"] - own["before"])[np.isin(own["origin"], origins)].sum()

        suspect, *ids = kit.roster.players_in(np.array([player, *partners]))
        alts = [each for each, partner in zip(ids, partners, strict=True) if "alts" in by_partner[partner]]
        found = [sign for sign in _WORDS if any(sign in each for each in by_partner.values())]
        record = f"{name(suspect)} won {len(wins):,} of {len(played):,} matches against {named(ids, name)}"
        evidence = _evidence(record, found, int(meetings.is_quick[wins].sum()), named(alts, name) if alts else "")
        yield Suspect(suspect, kit.kit, plain(float(gained)), ids, found, evidence, origins.tolist())


def _evidence(record: str, signs: Sequence[Sign], quick: int, alts: str) -> str:
    reasons = [_WORDS[sign].format(quick=f"{quick:,}", partners=alts) for sign in signs]
    return f"{record}; {'; '.join(reasons)}."
