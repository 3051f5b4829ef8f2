"""The one object that users, the command and the service all call. Each method hands over to a plain function."""

from __future__ import annotations

import getpass
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self, Unpack

from eventsourcing.application import LocalNotificationLog

from rating_ledger.adapters.database.connect import database_at
from rating_ledger.adapters.database.database import Database
from rating_ledger.adapters.database.schema import FORMAT
from rating_ledger.adapters.files.rules import Rules, RulesSource
from rating_ledger.adapters.lazy import lazy_modules
from rating_ledger.adapters.ledger import reading
from rating_ledger.adapters.ledger.arguments import (
    File,
    ImportOptions,
    KnownAt,
    RulingOptions,
    When,
    check_counts,
    time_of,
    timeline_of,
)
from rating_ledger.adapters.store import names, tokens
from rating_ledger.adapters.store.recorder import Recorder, head_of, now
from rating_ledger.adapters.store.store import Store
from rating_ledger.adapters.store.tokens import Scope, Token
from rating_ledger.adapters.store.transaction import Transaction
from rating_ledger.adapters.work import QUIET, Work
from rating_ledger.domain.admission import MATCH, RETRACTION
from rating_ledger.domain.calendar import BanSpell
from rating_ledger.domain.errors import BadInput, Conflict, NotFound, StoreError, nearest, quoted
from rating_ledger.domain.events import DecayTick, Event, FlagKind, Recorded
from rating_ledger.domain.values import DEFAULT_KIT, checked_id, to_us
from rating_ledger.projections.tape.sizes import Sizes
from rating_ledger.projections.views.boards import Leaderboard, Profile, View
from rating_ledger.projections.views.receipts import Receipt
from rating_ledger.projections.views.standings import Standing
from rating_ledger.projections.views.visibility import Visibility

if TYPE_CHECKING:
    from rating_ledger.adapters.files.options import RatingsOptions
    from rating_ledger.adapters.ledger import (
        audit,
        effects,
        feed,
        forgetting,
        histories,
        importing,
        integrity,
        line_ups,
        pairing,
        replays,
        rulings,
        seasons,
        selecting,
        trials,
        watching,
        writing,
    )
    from rating_ledger.adapters.ledger.drafts import Gather
    from rating_ledger.adapters.ledger.effects import Effect
    from rating_ledger.adapters.ledger.import_check import ImportReport
    from rating_ledger.adapters.ledger.seasons import SeasonTable
    from rating_ledger.domain.matchmaking import Waiting
    from rating_ledger.projections.views.comparison import WhatIf
    from rating_ledger.projections.views.explanation import Explanation
    from rating_ledger.projections.views.flags import Flag
    from rating_ledger.projections.views.prediction import Prediction
    from rating_ledger.projections.views.statement import Statement
    from rating_ledger.projections.views.suspects import Suspect
    from rating_ledger.projections.views.world import World
else:
    audit, effects, importing, integrity = lazy_modules(__package__, "audit effects importing integrity")
    pairing, replays, rulings, seasons = lazy_modules(__package__, "pairing replays rulings seasons")
    line_ups, selecting, trials, writing = lazy_modules(__package__, "line_ups selecting trials writing")
    feed, forgetting, histories, watching = lazy_modules(__package__, "feed forgetting histories watching")


class Ledger:
    """A rating ledger. Get one from `Ledger.open`; threads may share it, and processes may share its database.

    It keeps no ratings in memory: every call reads what is committed, in one transaction of its own.

    Wherever they appear, `at` stops at that moment of play, `known_at` replays only what had been recorded by then,
    and `rules` stand in for the whole history of rules. With `public`, past boards and ranks leave out whatever would
    give away a rating that is hidden now.
    """

    def __init__(self, database: Database, actor: str | None, sizes: Sizes) -> None:
        self.actor = _login_name() if actor is None else checked_id(actor, "actor")
        self.location = database.name  # The path or URL, without any password.
        self.path = database.path  # The file of a SQLite ledger.
        self.created = False  # Whether opening it made it.
        self._database, self._store = database, Store(database, sizes)

    @classmethod
    def open(
        cls,
        target: File = "ratings.db",
        *,
        create: bool = True,
        rules: RulesSource | None = None,
        actor: str | None = None,
        lock_timeout: float = 60,
        sizes: Sizes = Sizes(),  # noqa: B008
    ) -> Self:
        """Open the ledger at a path or a postgresql:// URL, creating it if there is none.

        A new ledger gets `rules` (by default `tiered`). For one that exists, `rules` must be those in
        force: opening never changes them. `actor` is recorded with each event, and defaults to the login name.
        """
        wanted = None if rules is None else Rules.load(rules)
        ledger = cls(database_at(target, lock_timeout), actor, sizes)
        try:
            found = ledger._database.stored_format()
            if found is None and not create:
                raise NotFound(
                    f"There is no ledger at {ledger.location}. Create it with `rating-ledger init`, or name "
                    "another with --db."
                )
            if found != FORMAT:
                ledger.created = ledger._store.migrate(wanted or Rules.preset("tiered"), ledger.actor)
            if wanted and not ledger.rules().is_meant_by(wanted):
                raise Conflict(f"{ledger.location} exists, with other rules. Change them with `rules apply`.")
            with suppress(StoreError):  # A forgetting that was cut short is finished by whoever can.
                ledger._database.purge()
        except BaseException:
            ledger.close()
            raise
        return ledger

    def opener(self, lock_timeout: float | None = None) -> Callable[[], Self]:
        """A function that opens this ledger again. It can be pickled, for another process."""
        timeout = self._database.lock_timeout if lock_timeout is None else lock_timeout
        settings: dict[str, Any] = {"actor": self.actor, "sizes": self._store.sizes, "lock_timeout": timeout}
        return partial(type(self).open, self._database.target, create=False, **settings)

    def close(self) -> None:
        """Close its connections. Leaving a `with` block does this too."""
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Appending

    def append(self, event: Event, *, actor: str | None = None) -> Receipt:
        """Store and rate one event. It is durable when this returns; sending it again is harmless."""
        return self.append_many([event], actor=actor)[0]

    def append_many(self, events: Iterable[Event], *, actor: str | None = None) -> list[Receipt]:
        """Store and rate events in one transaction: if any is refused, none is stored."""
        actor = self._actor(actor)
        answers = writing.append(self._store, [(event, actor) for event in events], all_or_nothing=True)
        return [each for each in answers if isinstance(each, Receipt)]

    def append_each(
        self, events: Iterable[Event | tuple[Event, str]], *, players: bool = True
    ) -> list[Receipt | BadInput]:
        """Like `append_many`, but each event is answered with a receipt or a refusal, and may come with its actor.

        With `players=False`, a receipt has only its position and whether it is a duplicate, which is quicker.
        """
        signed = [each if isinstance(each, tuple) and len(each) == 2 else (each, self.actor) for each in events]
        for actor in {actor for _, actor in signed}:
            self._actor(actor)
        return writing.append(self._store, signed, with_players=players)

    def append_signed(self, events: Sequence[tuple[Event, str]]) -> list[Receipt | BadInput]:
        """Like `append_each`, with `hash_of` a token in place of each actor. One that is not live gets `Revoked`."""
        return writing.append(self._store, events, by_token=True)

    def tick(self, at: When | None = None, *, actor: str | None = None) -> Receipt:
        """Settle everyone's decay up to `at`, by default now."""
        return self.append(DecayTick(at=_or_now(at)), actor=actor)

    def import_files(self, *files: File, actor: str | None = None, **options: Unpack[ImportOptions]) -> ImportReport:
        """Import events, or matches from tables; "-" is standard input. Running it again adds only what is new."""
        return importing.import_files(self._store, files, self._actor(actor), **options)

    def import_ratings(
        self,
        *files: File,
        at: When,
        how: RatingsOptions | None = None,
        actor: str | None = None,
        **options: Unpack[ImportOptions],
    ) -> ImportReport:
        """Import opening balances, dated `at`, and any display names beside them."""
        return importing.import_ratings(self._store, files, self._actor(actor), time_of(at, "at"), how, **options)

    def check_writable(self, to_disk: bool = False) -> None:
        """Take a turn at the write lock, and change nothing. It raises `StoreError` if that cannot be done."""
        with self._store.writing(catch_up=False) as transaction:
            if to_disk:
                tokens.write_and_take_back(transaction.session)

    # Boards and standings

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
        tiers: bool = False,
    ) -> Leaderboard:
        """A page of a kit's board, or of the overall one. `around` centres it on a player; `tiers` counts each tier."""
        if kit is not None:
            checked_id(kit, "kit")
        with self._store.reading() as transaction:
            view = _view(transaction, at, known_at, public=public)
            around = None if around is None else reading.id_even_if_new(transaction, around, "around")
            board = view.leaderboard(kit, limit=limit, offset=offset, around=around, tiers=tiers)
            reading.named(transaction.session, board.entries)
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
        with self._store.reading() as transaction:
            return _view(transaction, at, known_at, rules).standings(limit, offset)

    def standing(self, player: str, kit: str = DEFAULT_KIT) -> Standing:
        """A player's standing in one kit."""
        with self._store.reading() as transaction:
            return transaction.tables.standing(reading.player_id(transaction, player), kit)

    def player(
        self, player: str, *, at: When | None = None, known_at: KnownAt | None = None, public: bool = False
    ) -> Profile:
        """A player's standings, ranks and progress in every kit."""
        with self._store.reading() as transaction:
            return reading.profile(transaction, _view(transaction, at, known_at, public=public), player)

    def players(self, *players: str) -> reading.Profiles:
        """Many profiles, as of one moment. A player who is unknown does not fail the rest."""
        with self._store.reading() as transaction:
            return reading.profiles(transaction, players)

    def recent_matches(
        self, player: str, kit: str | None = None, *, limit: int = 10, offset: int = 0
    ) -> histories.RecentMatches:
        """A player's latest matches in one kit or all, as the public sees them."""
        with self._store.reading() as transaction:
            return histories.recent_matches(transaction, player, kit, limit, offset)

    def replay(
        self, rules: RulesSource | None = None, *, at: When | None = None, known_at: KnownAt | None = None
    ) -> World:
        """Every standing and board, worked out from the start. It writes nothing."""
        with self._store.reading() as transaction:
            return replays.world(transaction, timeline_of(transaction, at, known_at, rules))

    def changes(
        self, after: str | None = None, *, limit: int = 1000, only: feed.Only | None = None, wait: float = 0
    ) -> feed.Changes:
        """The standings that have changed since a cursor, as they are now; without one, all of them.

        `only="tier"` leaves out those whose tier, division, placement and ban stayed. With nothing to give, it waits
        for up to `wait` seconds. It raises `Conflict` if the consumer has to clear its copy and start again.
        """
        return feed.changes(self._store, after, limit, only, wait)

    def kits(self) -> list[str]:
        """The kits that have a standing, or a match that is not voided."""
        with self._store.reading() as transaction:
            return transaction.tapes.in_use(transaction.tables.kits(), transaction.tracked)

    def seasons(self) -> list[reading.Season]:
        """The seasons that have ended, oldest first."""
        with self._store.reading() as transaction:
            return reading.seasons(transaction.calendar)

    def schedule(self) -> list[reading.ScheduledSeason]:
        """The seasons that are set to end, soonest first."""
        with self._store.reading() as transaction:
            return list(starmap(reading.ScheduledSeason, transaction.calendar.schedule.items()))

    def season(
        self,
        season: str,
        kit: str | None = None,
        *,
        limit: int | None = None,
        offset: int = 0,
        around: str | None = None,
        min_games: int = 0,
    ) -> SeasonTable:
        """A season's final table as awarded, and as since corrected. The differences are among those on either page.

        With `min_games`, anyone who played fewer that season is left out, and those below them move up.
        """
        with self._store.reading() as transaction:
            return seasons.table(transaction, season, kit, limit, offset, min_games, around)

    def visibility(self, players: Iterable[str]) -> Visibility:
        """Which of these players' ratings the public may see."""
        with self._store.reading() as transaction:
            accounts = map(transaction.calendar.accounts.of, players)
            return Visibility.of(transaction.calendar, transaction.tables.rows_of(*accounts))

    # Matches to come

    def matchmake(self, queue: Iterable[Waiting], *, at: When | None = None) -> pairing.Pairings:
        """Form matches of those who wait, as of `at` (by default now). It records nothing."""
        with self._store.reading() as transaction:
            return pairing.matchmake(transaction, list(queue), _or_now(at))

    def predict(
        self, sides: Sequence[Sequence[str]], kit: str = DEFAULT_KIT, *, neutral: bool = False, at: When | None = None
    ) -> Prediction:
        """Each side's chances and each player's stake, if they played at `at` (by default now) as they stand today."""
        with self._store.reading() as transaction:
            return line_ups.predict(transaction, sides, kit, to_us(_or_now(at)), neutral)

    def balance(
        self,
        players: Sequence[str],
        kit: str = DEFAULT_KIT,
        *,
        parties: Sequence[Sequence[str]] = (),
        sides: int | None = None,
        neutral: bool = False,
        at: When | None = None,
    ) -> Prediction:
        """The fairest line-up of the players and parties, and its prediction. `sides` defaults to the kit's."""
        with self._store.reading() as transaction:
            return line_ups.balance(transaction, players, parties, sides, kit, to_us(_or_now(at)), neutral)

    # Names

    def names(self, players: Iterable[str]) -> dict[str, str]:
        """The display names of those of `players` who have one."""
        with self._database.reading() as session:
            return names.names_of(session, [checked_id(player, "player") for player in players])

    def set_names(self, display_names: Mapping[str, str | None]) -> None:
        """Set display names, or with None remove them. They are kept outside the log."""
        with self._store.writing(catch_up=False) as transaction:
            forgetting.set_names_unless_forgotten(transaction, display_names)

    def player_id(self, text: str) -> str:
        """The player who has this id, or else exactly this display name. A shared name is a `Conflict`."""
        with self._store.reading() as transaction:
            return reading.player_id(transaction, text)

    def ids_of(self, texts: Iterable[str]) -> list[str]:
        """`player_id` of each, for a line-up that someone typed. A text that is nobody's is a newcomer's id."""
        with self._store.reading() as transaction:
            return [reading.id_or_newcomer(transaction, text) for text in texts]

    def find_players(self, text: str, limit: int = 25, offset: int = 0) -> dict[str, str | None]:
        """Players whose id or display name contains `text`, with their names, the closest first."""
        check_counts(limit=limit, offset=offset)
        with self._store.reading() as transaction:
            return reading.find_players(transaction, checked_id(text, "search"), limit, offset)

    # The log

    @property
    def position(self) -> int:
        """The last position in the log."""
        with self._database.reading() as session:
            return head_of(session).position

    def events(self, after: int = 0, limit: int = 1000) -> list[Recorded]:
        """The events that follow a position. Positions have no gaps, so paging by them misses nothing."""
        check_counts(after=after, limit=limit)
        with self._store.reading() as transaction:
            return transaction.log.after(after, limit)

    def find_events(
        self,
        *,
        types: Collection[str] = (),
        actor: str | None = None,
        text: str | None = None,
        after: int = 0,
        before: int | None = None,
        limit: int = 50,
    ) -> list[Recorded]:
        """The latest events between two positions that meet every filter.

        `text` is any part of an event, or a display name.
        """
        check_counts(limit=limit, after=after, before=before or 0)
        with self._store.reading() as transaction:
            return reading.find_events(transaction, types, actor, text, after, before, limit)

    def bans(self, player: str) -> list[BanSpell]:
        """Each `ban` of a player's account, oldest first, with its `unban` if there has been one."""
        with self._store.reading() as transaction:
            return transaction.calendar.spells_of(reading.player_id(transaction, player))

    def match_history(self, match_id: str) -> list[Recorded]:
        """A match as it was reported, then every ruling on it. Empty if it is unknown."""
        with self._store.reading() as transaction:
            found = transaction.log.about([MATCH + checked_id(match_id, "match_id")])
            return transaction.log.records(position for _, position in found)

    def matches_like(self, match_id: str) -> list[str]:
        """The few ids that a mistyped one is nearest to."""
        with self._store.reading() as transaction:
            return nearest(match_id, transaction.log.match_ids_like(checked_id(match_id, "match_id")))

    @property
    def notification_log(self) -> LocalNotificationLog:
        """For the eventsourcing library's followers, which read it with `LedgerMapper`."""
        return LocalNotificationLog(Recorder(self._database.reading, self._database.writing), section_size=1000)

    # Disputes

    def explain(self, match_id: str, *, at: When | None = None, known_at: KnownAt | None = None) -> Explanation:
        """A match's arithmetic as first recorded and as it is now, and every ruling on it."""
        with self._store.reading() as transaction:
            return audit.explain(transaction, match_id, at, known_at)

    def what_changed(self, match_id: str, most: int = 3) -> list[Recorded]:
        """The latest events that have changed a match's facts or numbers since it was recorded, oldest first."""
        with self._store.reading() as transaction:
            return audit.what_changed(transaction, match_id, most)

    def statement(
        self,
        player: str,
        kit: str = DEFAULT_KIT,
        *,
        vs: str | None = None,
        since: KnownAt | None = None,
        at: When | None = None,
        known_at: KnownAt | None = None,
    ) -> Statement:
        """Every line that moved a rating. See `statements` for the options."""
        for statement in self.statements(player, kit=kit, vs=vs, since=since, at=at, known_at=known_at):
            return statement
        raise NotFound(f"{quoted(player)} has nothing in {quoted(kit)}{' by then' if at or known_at else ''}.")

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
        with self._store.reading() as transaction:
            timeline = timeline_of(transaction, at, known_at)
            return audit.statements(transaction, timeline, player, kit, vs, since, most_lines)

    def history(
        self,
        player: str,
        kit: str = DEFAULT_KIT,
        *,
        since: When | None = None,
        until: When | None = None,
        vs: str | None = None,
        limit: int = 25,
        offset: int = 0,
        outline: int = 0,
        public: bool = False,
    ) -> histories.History:
        """A page of a statement's lines, newest first. `outline` adds about so many lines of all of it, for a chart."""
        with self._store.reading() as transaction:
            return histories.history(transaction, player, kit, since, until, vs, limit, offset, outline, public)

    def flags(
        self,
        *,
        kind: FlagKind | None = None,
        player: str | None = None,
        kit: str | None = None,
        since: When | None = None,
        until: When | None = None,
        dismissed: bool | None = False,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Flag]:
        """Matches that deserve a look, newest first; or with `dismissed`, those that have had one. None gives both."""
        with self._store.reading() as transaction:
            return watching.flags(transaction, kind, player, kit, since, until, dismissed, limit, offset)

    def suspects(
        self,
        *,
        player: str | None = None,
        kit: str | None = None,
        since: When | None = None,
        until: When | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Suspect]:
        """Accounts whose rating came from a few others, by the points gained. `player` may be a partner too."""
        with self._store.reading() as transaction:
            return watching.suspects(transaction, player, kit, since, until, limit, offset)

    def ruling(self, position: int) -> Effect:
        """What the ruling that stored the event at `position` did when it was made."""
        with self._store.reading() as transaction:
            return effects.recorded_effect(transaction, position)

    def retraction_of(self, position: int) -> Recorded | None:
        """The event that has taken back the one at `position`, if any has."""
        with self._store.reading() as transaction:
            return next(iter(transaction.batch().past.about(f"{RETRACTION}{position}")), None)

    # Rulings

    def void(
        self,
        *match_ids: str,
        reason: str,
        player: str | None = None,
        kit: str | None = None,
        since: When | None = None,
        until: When | None = None,
        meta: Mapping[str, Any] | None = None,
        vs: str | None = None,
        suspect: str | None = None,
        **options: Unpack[RulingOptions],
    ) -> Effect:
        """Leave out the matches named, or all those that meet every filter given. `vs` is an opponent of `player`."""
        selection = selecting.Selection.of(player, kit, since, until, meta, vs, suspect)
        return self._rule(lambda draft: rulings.void(draft, match_ids, selection, reason), **options)

    def reinstate(self, *match_ids: str, reason: str, **options: Unpack[RulingOptions]) -> Effect:
        """Count voided matches again."""
        return self._rule(lambda draft: rulings.reinstate(draft, match_ids, reason), **options)

    def correct(
        self,
        match_id: str | None,
        facts: Mapping[str, Any],
        *,
        reason: str,
        player: str | None = None,
        kit: str | None = None,
        since: When | None = None,
        until: When | None = None,
        meta: Mapping[str, Any] | None = None,
        vs: str | None = None,
        suspect: str | None = None,
        **options: Unpack[RulingOptions],
    ) -> Effect:
        """Replace some facts, such as `{"winner": "ada"}`, of one match or of all that meet the filters of `void`."""
        selection = selecting.Selection.of(player, kit, since, until, meta, vs, suspect)
        named = [] if match_id is None else [match_id]
        return self._rule(lambda draft: rulings.correct(draft, named, selection, facts, reason), **options)

    def dismiss(
        self, *match_ids: str, reason: str, kind: FlagKind | None = None, **options: Unpack[RulingOptions]
    ) -> Effect:
        """Take the flags that these matches have now off the list, or only those of one kind."""
        return self._rule(lambda draft: rulings.dismiss(draft, match_ids, kind, reason), **options)

    def adjust(
        self,
        player: str,
        delta: float,
        *,
        reason: str,
        kit: str = DEFAULT_KIT,
        at: When | None = None,
        adjustment_id: str | None = None,
        **options: Unpack[RulingOptions],
    ) -> Effect:
        """Add `delta` to a rating. With an `adjustment_id` or an `event_id`, sending it again is harmless."""
        return self._rule(lambda draft: rulings.adjust(draft, player, kit, delta, reason, at, adjustment_id), **options)

    def retract(self, position: int, *, reason: str, **options: Unpack[RulingOptions]) -> Effect:
        """Leave out the season end, tick, import, adjustment, merge or dismissal at `position`."""
        return self._rule(lambda draft: rulings.retract(draft, position, reason), **options)

    def ban(
        self,
        player: str,
        *,
        reason: str,
        void_since: When | None = None,
        all_matches: bool = False,
        **options: Unpack[RulingOptions],
    ) -> Effect:
        """Hide a player. With `void_since`, also void their wins from then on, or `all_matches`."""
        return self._rule(lambda draft: rulings.ban(draft, player, reason, void_since, all_matches), **options)

    def unban(
        self,
        player: str,
        *,
        reason: str,
        reinstate: bool = False,
        ban: int | None = None,
        **options: Unpack[RulingOptions],
    ) -> Effect:
        """Show a player again. With `reinstate`, also undo the voids of their last ban, or that at position `ban`."""
        return self._rule(lambda draft: rulings.unban(draft, player, reason, reinstate, ban), **options)

    def merge(self, player: str, into: str, *, reason: str, **options: Unpack[RulingOptions]) -> Effect:
        """Rate all of `player`'s history, past and future, as that of `into`. `retract` undoes it."""
        return self._rule(lambda draft: rulings.merge(draft, player, into, reason), **options)

    def end_season(self, season: str, at: When | None = None, **options: Unpack[RulingOptions]) -> Effect:
        """End a season at `at`, by default now. One that has already ended stays as it is."""
        return self._rule(lambda draft: rulings.end_season(draft, season, at), **options)

    def schedule_season(self, season: str, at: When | None, **options: Unpack[RulingOptions]) -> Effect:
        """Set or move the time at which a running server ends a season, or with None call that off."""
        return self._rule(lambda draft: rulings.schedule_season(draft, season, at), **options)

    def end_due_seasons(self, *, actor: str | None = None) -> Effect:
        """End each season whose scheduled time has come. The service does this by itself."""
        return self._rule(rulings.end_due_seasons, actor)

    # Rules

    def rules(self, *, at: When | None = None, known_at: KnownAt | None = None) -> Rules:
        """The rules in force."""
        with self._store.reading() as transaction:
            return Rules.load(timeline_of(transaction, at, known_at).rules)

    def rules_history(self) -> list[reading.RulesEntry]:
        """Every rule set that has been recorded, with when it applied and what it changed."""
        with self._store.reading() as transaction:
            return reading.rules_history(transaction.calendar)

    def apply_rules(
        self,
        rules: RulesSource,
        *,
        at: When | None = None,
        retroactive: bool = False,
        reason: str | None = None,
        **options: Unpack[RulingOptions],
    ) -> Effect:
        """Change the rules from `at` on, or for all history."""
        loaded = Rules.load(rules)
        return self._rule(lambda draft: rulings.apply_rules(draft, loaded, at, retroactive, reason), **options)

    def whatif(self, *candidates: trials.Candidate, kit: str | None = None) -> WhatIf:
        """Replay the history under each candidate, which may come with a name, beside the current rules.

        With a `kit`, only that one is replayed, and the candidates are for it alone.
        """
        with self._store.reading() as transaction:
            return trials.whatif(transaction, candidates, kit)

    def sweep(
        self,
        grid: Mapping[str, Sequence[Any]],
        base: RulesSource | None = None,
        *,
        holdout: float = 0.2,
        kit: str | None = None,
    ) -> trials.Sweep:
        """Try every combination of the values in `grid` on `base`, by default the current rules.

        The latest `holdout` of the matches is kept out of the ranking. With a `kit`, only that one is tuned.
        """
        with self._store.reading() as transaction:
            return trials.sweep(transaction, grid, base, holdout, kit)

    # Integrity

    def rebuild(self, work: Work = QUIET) -> int:
        """Derive the tape and read tables again from the log alone, and give the position reached.

        Results are taken meanwhile, and readers see the old state until it is done.
        """
        return self._store.rebuild(work)

    def head(self) -> integrity.Checkpoint:
        """The last position and its hash."""
        return integrity.head(self._database)

    def checkpoint(self, work: Work = QUIET) -> integrity.Checkpoint:
        """The last position and its hashes, to keep elsewhere. It reads the whole log, unlike `head`."""
        return integrity.checkpoint(self._database, work)

    def forget(
        self, *players: str, dry_run: bool = False, actor: str | None = None, work: Work = QUIET
    ) -> forgetting.Forgetting:
        """Remove players' ids and names, and what was written about them, for good. Writers wait until it is done."""
        return forgetting.forget(self._store, players, self._actor(actor), dry_run, work)

    def digest(self) -> str:
        """A hash of the standings as stored: equal for equal histories, on every machine and database."""
        with self._store.reading() as transaction:
            return transaction.tables.digest()

    def verify(self, checkpoint: integrity.Checkpoint | None = None, work: Work = QUIET) -> integrity.Verification:
        """Check the chain, any checkpoint, and all derived data against a fresh replay of the log."""
        return integrity.verify(self._store, checkpoint, work)

    def backup(self, file: File) -> integrity.Checkpoint:
        """Copy a SQLite ledger to a new file as of one moment, tokens included, while others go on writing."""
        return integrity.backup(self._database, Path(file))

    def export(self, out: IO[bytes], *, forget: str | None = None, work: Work = QUIET) -> integrity.Checkpoint:
        """Write the log and display names. `forget` replaces one player's id with a random token."""
        return integrity.export(self._store, out, forget, work)

    @classmethod
    def restore(cls, file: File, target: File, work: Work = QUIET) -> Self:
        """Make a new ledger at `target` from an export, with the same positions, times and hashes."""
        ledger = cls(database_at(target), None, Sizes())
        integrity.restore(ledger._store, Path(file), work)
        return ledger

    # Access to the service

    def create_token(self, scope: Scope, name: str | None = None) -> tuple[str, str]:
        """A new token's name, which is the actor of its events, and its secret, which is never shown again."""
        with self._database.writing() as session:
            return tokens.create(session, scope, name)

    def tokens(self) -> list[Token]:
        """Every token, revoked or not, without its secret."""
        with self._database.reading() as session:
            return list(tokens.all_tokens(session).values())

    def live_tokens(self) -> dict[str, Token]:
        """Those not revoked, by `hash_of` their secrets."""
        with self._database.reading() as session:
            return tokens.live_tokens(session)

    def revoke_token(self, name: str) -> None:
        """Running servers refuse it from their next request, and its sessions end."""
        with self._database.writing() as session:
            tokens.revoke(session, name)

    def start_session(self, token_name: str) -> str:
        """The secret of a sign-in. It lasts until it is ended or runs out, or its token is revoked."""
        with self._database.writing() as session:
            return tokens.start_session(session, token_name)

    def end_session(self, secret: str) -> None:
        with self._database.writing() as session:
            tokens.end_session(session, secret)

    def signed_in(self, secret: str) -> Token | None:
        with self._database.reading() as session:
            return tokens.signed_in(session, secret)

    def _actor(self, actor: str | None) -> str:
        return self.actor if actor is None else checked_id(actor, "actor")

    def _rule(self, gather: Gather, actor: str | None = None, **options: Any) -> Effect:
        return effects.carry_out(self._store, gather, self._actor(actor), **options)


def _view(
    transaction: Transaction,
    at: When | None,
    known_at: KnownAt | None,
    rules: RulesSource | None = None,
    public: bool = False,
) -> View:
    if at is None and known_at is None and rules is None:
        return transaction.tables
    return replays.world(transaction, timeline_of(transaction, at, known_at, rules), public)


def _or_now(at: When | None) -> datetime:
    return now() if at is None else time_of(at, "at")


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user often has no name.
        return "unknown"
