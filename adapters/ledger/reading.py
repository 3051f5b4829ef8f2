"""Boards, standings, profiles, names and the log itself: now, or as of either clock."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from eventsourcing.application import LocalNotificationLog

from rating_ledger.adapters.files.rules import Rules, RulesSource
from rating_ledger.adapters.ledger.core import KnownAt, LedgerCore, Snapshot, When, time_of
from rating_ledger.adapters.store import search
from rating_ledger.adapters.store.names import names_of, set_names
from rating_ledger.adapters.store.recorder import Recorder
from rating_ledger.adapters.store.sql import Session
from rating_ledger.domain.admission import MATCH
from rating_ledger.domain.errors import BadInput
from rating_ledger.domain.events import Recorded
from rating_ledger.domain.values import LAST_POSITION, checked_id, from_us, to_us
from rating_ledger.projections.boards import Entry, Leaderboard, Profile, View
from rating_ledger.projections.seats import Standing

if TYPE_CHECKING:
    from rating_ledger.projections.chunks import KitTape
    from rating_ledger.projections.replay import Timeline
    from rating_ledger.projections.world import World


@dataclass(frozen=True)
class Season:
    season: str
    ended_at: datetime
    position: int


def named(session: Session, entries: list[Entry]) -> list[Entry]:
    known = names_of(session, [entry.player for entry in entries])
    for entry in entries:
        entry.name = known.get(entry.player)
    return entries


class LedgerReader(LedgerCore):
    """The part of `Ledger` that only reads, and is quick to import.

    Wherever they appear, `at` stops at that moment of play, `known_at` replays only what had been
    recorded by then, and `rules` stand in for the whole history of rules. With `public`, past boards and ranks
    leave out whatever would give away a rating that is hidden now.
    """

    def leaderboard(
        self,
        kit: str | None = None,
        *,
        limit: int | None = 25,
        offset: int = 0,
        around: str | None = None,
        at: When | None = None,
        known_at: KnownAt | None = None,
        public: bool = False,
    ) -> Leaderboard:
        """A page of a kit's board, or of the overall one; `around` centres it on a player."""
        for name, value in (("kit", kit), ("around", around)):
            if value is not None:
                checked_id(value, name)
        with self._reading() as snapshot:
            view = self._view(snapshot, at, known_at, public=public)
            board = view.leaderboard(kit, limit=limit, offset=offset, around=around)
            named(snapshot.log.session, board.entries)
            return board

    def standings(
        self,
        *,
        at: When | None = None,
        known_at: KnownAt | None = None,
        rules: RulesSource | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Standing]:
        """Every standing, placed or not, banned or not, by kit and player."""
        with self._reading() as snapshot:
            return self._view(snapshot, at, known_at, rules).standings(limit, offset)

    def standing(self, player: str, kit: str = "default") -> Standing:
        with self._reading() as snapshot:
            return snapshot.tables.standing(checked_id(player, "player"), kit)

    def player(
        self, player: str, *, at: When | None = None, known_at: KnownAt | None = None, public: bool = False
    ) -> Profile:
        with self._reading() as snapshot:
            profile = self._view(snapshot, at, known_at, public=public).player(checked_id(player, "player"))
            profile.name = names_of(snapshot.log.session, [player]).get(player)
            return profile

    def replay(
        self, rules: RulesSource | None = None, *, at: When | None = None, known_at: KnownAt | None = None
    ) -> "World":
        """Every standing and board, worked out from the start. It writes nothing."""
        with self._reading() as snapshot:
            return self._world(snapshot, self._timeline(snapshot, at, known_at, rules))

    def kits(self) -> list[str]:
        """Those that have a standing, or a match that is not voided."""
        from rating_ledger.adapters.store.tapes import Tapes

        with self._reading() as snapshot:
            return Tapes(snapshot.log.session, self._sizes).in_use(snapshot.tables.kits(), snapshot.tracked)

    def seasons(self) -> list[Season]:
        """The seasons that have ended, oldest first."""
        with self._reading() as snapshot:
            return [Season(name, from_us(us), position) for (us, position), name in snapshot.calendar.seasons.items()]

    def events(self, after: int = 0, limit: int = 1000) -> list[Recorded]:
        """The events that follow a position. Positions have no gaps, so paging by them misses nothing."""
        if not (0 <= after <= LAST_POSITION and 0 <= limit <= LAST_POSITION):
            raise BadInput(f"after, limit: give numbers from 0 to {LAST_POSITION}")
        with self._reading() as snapshot:
            return snapshot.log.after(after, limit)

    def match_history(self, match_id: str) -> list[Recorded]:
        """A match as it was reported, then every ruling on it. Empty if it is unknown."""
        with self._reading() as snapshot:
            found = snapshot.log.about([MATCH + checked_id(match_id, "match_id")])
            return snapshot.log.records(position for _, position in found)

    @property
    def notification_log(self) -> LocalNotificationLog:
        """For the eventsourcing library's followers, which read it with `LedgerMapper`."""
        return LocalNotificationLog(Recorder(self._database.reading, self._database.writing), section_size=1000)

    def names(self, players: Iterable[str]) -> dict[str, str]:
        """The display names of those of `players` who have one."""
        with self._database.reading() as session:
            return names_of(session, [checked_id(player, "player") for player in players])

    def set_names(self, display_names: Mapping[str, str | None]) -> None:
        """Set display names, or with None remove them. They are kept outside the log."""
        for player, name in display_names.items():
            checked_id(player, "player")
            if name is not None:
                checked_id(name, "name")
        with self._writing(catch_up=False) as snapshot:
            set_names(snapshot.log.session, display_names)

    def find_players(self, text: str, limit: int = 25, offset: int = 0) -> dict[str, str | None]:
        """Players whose id or display name contains `text`, with their names, the closest first."""
        checked_id(text, "search")
        if not (0 <= limit <= LAST_POSITION and 0 <= offset <= LAST_POSITION):
            raise BadInput(f"limit, offset: give numbers from 0 to {LAST_POSITION}")
        with self._reading() as snapshot:
            players = search.find(snapshot.log.session, text, offset + limit)
            # Of ids that differ only in case, the one that was typed comes first.
            if snapshot.tables.seats_of(text):
                players = list(dict.fromkeys([text, *players]))
            page = players[offset : offset + limit]
            known = names_of(snapshot.log.session, page)
        return {player: known.get(player) for player in page}

    def _view(
        self,
        snapshot: Snapshot,
        at: When | None,
        known_at: KnownAt | None,
        rules: RulesSource | None = None,
        public: bool = False,
    ) -> View:
        if at is None and known_at is None and rules is None:
            return snapshot.tables
        timeline = self._timeline(snapshot, at, known_at, rules)
        world = self._world(snapshot, timeline)
        if public:
            from rating_ledger.projections.visibility import withhold

            withhold(world, timeline, self._world(snapshot, self._timeline(snapshot, None, None)), snapshot.calendar)
        return world

    def _timeline(
        self, snapshot: Snapshot, at: When | None, known_at: KnownAt | None, rules: RulesSource | None = None
    ) -> "Timeline":
        from rating_ledger.projections.replay import END_OF_TIME, Timeline

        until = END_OF_TIME if at is None else (to_us(time_of(at, "at")), LAST_POSITION + 1)
        stand_in = None if rules is None else Rules.load(rules)
        return Timeline.of(snapshot.calendar, snapshot.position_of(known_at), until, stand_in)

    def _world(self, snapshot: Snapshot, timeline: "Timeline") -> "World":
        from rating_ledger.adapters.kits import world_of

        return world_of(self._tapes(snapshot), timeline)

    def _tapes(self, snapshot: Snapshot, kits: Iterable[str] | None = None) -> "list[KitTape]":
        from rating_ledger.adapters.store.tapes import Tapes

        tapes = Tapes(snapshot.log.session, self._sizes)
        return [tapes.load(kit) for kit in (snapshot.tables.kits() if kits is None else kits)]
