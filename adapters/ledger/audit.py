"""Answering disputes: explanations, statements, season tables and flags."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import get_args

from rating_ledger.adapters.kits import each_kit, world_of
from rating_ledger.adapters.ledger.core import KnownAt, Snapshot, When, time_of
from rating_ledger.adapters.ledger.reading import LedgerReader, named
from rating_ledger.adapters.store.batch import Batch
from rating_ledger.adapters.store.tapes import Tapes
from rating_ledger.domain.admission import MATCH, MatchStatus
from rating_ledger.domain.errors import BadInput, NotFound, quoted, suggest
from rating_ledger.domain.match import Side
from rating_ledger.domain.values import checked_id, from_us, iso, plain
from rating_ledger.projections.attribution import attribute
from rating_ledger.projections.boards import Entry
from rating_ledger.projections.chunks import KitTape
from rating_ledger.projections.explanation import Explanation, account_of
from rating_ledger.projections.flags import Flag, FlagKind, played_in, rematches
from rating_ledger.projections.replay import Timeline
from rating_ledger.projections.statement import Cause, Since, Statement, statement_of
from rating_ledger.projections.tracing import trace
from rating_ledger.projections.visibility import Visibility


@dataclass(frozen=True)
class SeasonLine:
    """A player's place in both tables. None means that they are not in that one."""

    player: str
    name: str | None
    awarded_rank: int | None
    awarded_rating: float | None
    awarded_tier: str | None
    rank: int | None
    rating: float | None
    tier: str | None


@dataclass(frozen=True)
class SeasonTable:
    """A season's final board: as it stood when the season was ended, and with all recorded since."""

    season: str
    ended_at: datetime
    kit: str | None
    awarded: list[Entry]
    corrected: list[Entry]
    lines: list[SeasonLine]
    differences: list[SeasonLine]
    total: int  # Of the corrected table, whatever the limit.


class LedgerAudit(LedgerReader):
    def explain(self, match_id: str, *, at: When | None = None, known_at: KnownAt | None = None) -> Explanation:
        """A match's arithmetic as first recorded and as it is now, and every ruling on it."""
        with self._reading() as snapshot:
            position = snapshot.position_of(known_at)
            past = Batch(snapshot.log, snapshot.calendar)
            match = past.match(checked_id(match_id, "match_id"))
            history = [record for record in past.about(MATCH + match_id) if record.position <= position]
            if not history:
                raise NotFound(f"Match {quoted(match_id)} was not known then: it came at position {match.origin}.")
            first, match = MatchStatus.of(history[:1]), MatchStatus.of(history)
            if at is not None and match.facts.at > time_of(at, "at"):
                raise NotFound(f"Match {quoted(match_id)} had not been played then: it ended {iso(match.facts.at)}.")
            tapes, calendar = Tapes(snapshot.log.session, self._sizes), snapshot.calendar
            tails = tapes.tails({first.facts.kit, match.facts.kit})
            chunks = {kit: tapes.chunks(kit, tail.roster_size) for kit, tail in tails.items()}
            stored = Timeline.of(calendar, snapshot.tracked) if snapshot.tracked == snapshot.log.head.position else None

            def traced(kit: str, timeline: Timeline) -> tuple[Side, Side]:
                last = timeline.last_moment
                return trace(chunks[kit], tails[kit].roster_size, [last], timeline, stored)[last[1]]

            then, now = account_of(first, calendar, first.origin, traced), account_of(match, calendar, position, traced)
            return Explanation(match_id, then, now, bool(match.voids), history)

    def statement(
        self,
        player: str,
        kit: str = "default",
        *,
        vs: str | None = None,
        since: KnownAt | None = None,
        at: When | None = None,
        known_at: KnownAt | None = None,
    ) -> Statement:
        """Every line that moved a rating. See `statements` for the options."""
        found = self.statements(player, kit=kit, vs=vs, since=since, at=at, known_at=known_at)
        if not found:
            raise NotFound(f"{quoted(player)} has nothing in {quoted(kit)}{' by then' * bool(at or known_at)}.")
        return found[0]

    def statements(
        self,
        player: str,
        *,
        kit: str | None = None,
        vs: str | None = None,
        since: KnownAt | None = None,
        at: When | None = None,
        known_at: KnownAt | None = None,
        most_lines: int | None = None,
    ) -> list[Statement]:
        """A statement for each of a player's kits.

        `vs` adds the head-to-head with an opponent. `since`, a position or a time of recording, splits the
        change from what was shown then into corrections and new play. With `most_lines`, a longer statement
        is thinned for a chart: it keeps its latest lines, its peak and a sample of the rest, and no longer adds up.
        """
        if most_lines is not None and (most_lines < 1 or vs is not None or since is not None):
            raise BadInput("most_lines: give 1 or more, and neither vs nor since, which need every line.")
        with self._reading() as snapshot:
            tables, timeline = snapshot.tables, self._timeline(snapshot, at, known_at)
            kits = [seat.kit for seat in tables.known(checked_id(player, "player")) if kit in (None, seat.kit)]
            if kit is not None:
                tables.check_kit(kit)
            if vs is not None:
                tables.known(checked_id(vs, "vs"))
            tapes = self._tapes(snapshot, kits)
            found = each_kit(tapes, lambda engine, tape: statement_of(engine, tape, timeline, player, most_lines))
            for tape, statement in zip(tapes, found, strict=True):
                if statement:
                    _add_ids_and_reasons(snapshot, statement)
                    statement.head_to_head = None if vs is None else statement.against(vs)
                    if since is not None:
                        then = min(snapshot.position_of(since, "since"), timeline.known_at)
                        statement.since = _since(snapshot, tape, statement, then, timeline.known_at)
            return [statement for statement in found if statement]

    def visibility(self, players: Iterable[str]) -> Visibility:
        """Which of these players' ratings the public may see."""
        with self._reading() as snapshot:
            return Visibility.of(snapshot.calendar, snapshot.tables.seats_of(*players))

    def season(self, season: str, kit: str | None = None, *, limit: int | None = None, offset: int = 0) -> SeasonTable:
        """`limit` and `offset` choose a page of both tables; the differences are those of the players in either."""
        with self._reading() as snapshot:
            ends = {name: moment for moment, name in snapshot.calendar.seasons.items()}
            if season not in ends:
                hint = suggest(season, ends) or f" Those that have: {', '.join(map(quoted, ends)) or 'none'}."
                raise NotFound(f"No season named {quoted(season)} has ended.{hint}")
            end = ends[season]
            if kit is not None:
                snapshot.tables.check_kit(checked_id(kit, "kit"))
            tapes = self._tapes(snapshot, None if kit is None else [kit])
            worlds = [
                world_of(tapes, Timeline.of(snapshot.calendar, p, end)) for p in (end[1], snapshot.log.head.position)
            ]
            pages = [world.leaderboard(kit, limit=limit, offset=offset) for world in worlds]
            awarded, corrected = (named(snapshot.log.session, page.entries) for page in pages)
        was, now = ({entry.player: entry for entry in page.entries} for page in pages)
        shown = {entry.player: entry.name for entry in corrected + awarded}
        lines = [
            SeasonLine(
                p, name, *_place(was.get(p) or worlds[0].entry(p, kit)), *_place(now.get(p) or worlds[1].entry(p, kit))
            )
            for p, name in shown.items()
        ]
        differences = [line for line in lines if (line.rank, line.rating) != (line.awarded_rank, line.awarded_rating)]
        return SeasonTable(season, from_us(end[0]), kit, awarded, corrected, lines, differences, pages[1].total)

    def flags(
        self,
        *,
        kind: FlagKind | None = None,
        player: str | None = None,
        since: When | None = None,
        limit: int | None = None,
    ) -> list[Flag]:
        """Matches that deserve a look, newest first."""
        if kind not in (None, *get_args(FlagKind)):
            raise BadInput(f"kind: {quoted(kind)} is not one of {', '.join(get_args(FlagKind))}")
        start = None if since is None else time_of(since, "since")
        with self._reading() as snapshot:
            if player is not None:
                snapshot.tables.known(checked_id(player, "player"))
            timeline = self._timeline(snapshot, None, None)
            kits = each_kit(self._tapes(snapshot), lambda engine, tape: played_in(engine, tape, timeline))
            flags = [
                flag
                for flag in [*(flag for kit in kits for flag in kit.flags), *rematches(kits, timeline)]
                if kind in (None, flag.kind) and player in (None, *flag.players) and flag.at >= (start or flag.at)
            ]
            flags = sorted(flags, key=lambda flag: (flag.at, flag.position), reverse=True)[:limit]
            events = {record.position: record.event for record in snapshot.log.records(f.position for f in flags)}
        for flag in flags:
            flag.match_id = getattr(events[flag.position], "match_id", "")
        return flags


def _add_ids_and_reasons(snapshot: Snapshot, statement: Statement) -> None:
    lines = {line.position: line for line in statement.lines if line.position}
    for record in snapshot.log.records(lines):
        line, fields = lines[record.position], vars(record.event)
        line.match_id, line.reason = fields.get("match_id"), fields.get("reason")


def _since(snapshot: Snapshot, tape: KitTape, statement: Statement, then: int, now: int) -> Since:
    shown, effects = attribute(tape, statement.player, snapshot.calendar, then, now)
    for line in statement.lines:
        if line.kind == "adjustment" and line.position and line.position > then:
            effects[line.position] = line.delta, True
    causes = [Cause(r, plain(effects[r.position][0]), effects[r.position][1]) for r in snapshot.log.records(effects)]
    corrections = sum(cause.delta for cause in causes)
    return Since(then, plain(shown), plain(corrections), plain(statement.rating - shown - corrections), causes)


def _place(entry: Entry | None) -> tuple[int | None, float | None, str | None]:
    return (entry.rank, entry.rating, entry.tier) if entry else (None, None, None)
