"""Corrections, bans, season ends and rule changes. Each can be previewed, and says who moved."""

from collections.abc import Mapping
from typing import Any, Unpack
from uuid import uuid4

from rating_ledger.adapters.files.rules import Rules, RulesSource
from rating_ledger.adapters.ledger.core import When, time_of
from rating_ledger.adapters.ledger.drafts import Draft, Effect, How, LedgerDrafts
from rating_ledger.adapters.ledger.selecting import Selection, statuses
from rating_ledger.domain import events as e
from rating_ledger.domain.admission import ADJUSTMENT, BAN, MatchStatus
from rating_ledger.domain.errors import BadInput
from rating_ledger.domain.values import DAWN_US, DUSK_US, checked_id, from_us, to_us


class LedgerRulings(LedgerDrafts):
    def void(
        self,
        *match_ids: str,
        reason: str,
        player: str | None = None,
        kit: str | None = None,
        since: When | None = None,
        until: When | None = None,
        meta: Mapping[str, Any] | None = None,
        **how: Unpack[How],
    ) -> Effect:
        """Leave out the matches named, or all those that meet every filter given."""
        if bool(match_ids) == (bool(meta) or any(given is not None for given in (player, kit, since, until))):
            raise BadInput("Name the matches to void, or choose them by player, kit, time or meta, but not both.")
        selection = Selection(player, _us(since, "since", DAWN_US), _us(until, "until", DUSK_US), meta or {})
        if selection.since_us > selection.until_us:
            raise BadInput("since, until: the range ends before it starts. Swap them.")

        def gather(draft: Draft) -> None:
            if player is not None:
                draft.snapshot.tables.known(checked_id(player, "player"))
            if not match_ids:
                draft.mark("void", player, kit, selection.since_us, selection.until_us, sorted(selection.meta.items()))
            for match in draft.named(match_ids) if match_ids else self._select(draft, selection, kit):
                draft.void(match, reason)

        return self._rule(gather, how)

    def reinstate(self, *match_ids: str, reason: str, **how: Unpack[How]) -> Effect:
        def gather(draft: Draft) -> None:
            for match in draft.named(match_ids):
                draft.rule_on(match, e.MatchReinstated, reason=reason)

        return self._rule(gather, how)

    def correct(self, match_id: str, facts: Mapping[str, Any], *, reason: str, **how: Unpack[How]) -> Effect:
        """Replace some of a match's facts, such as `{"winner": "ada"}`; the others stay."""

        def gather(draft: Draft) -> None:
            (match,) = draft.named([match_id])
            draft.rule_on(match, e.MatchCorrected, **match.facts.amended(facts) | {"reason": reason})

        return self._rule(gather, how)

    def adjust(
        self,
        player: str,
        delta: float,
        *,
        reason: str,
        kit: str = e.DEFAULT_KIT,
        at: When | None = None,
        adjustment_id: str | None = None,
        **how: Unpack[How],
    ) -> Effect:
        """Add `delta` to a rating. With an `adjustment_id` or an `event_id`, sending it again is harmless."""

        def gather(draft: Draft) -> None:
            draft.snapshot.tables.known(checked_id(player, "player"))
            draft.snapshot.tables.check_kit(kit)
            identity = draft.id_for() if adjustment_id is None else checked_id(adjustment_id, "adjustment_id")
            earlier = [getattr(r.event, "at", None) for r in draft.batch.about(ADJUSTMENT + identity)]
            when = (earlier[-1] if earlier else draft.now) if at is None else time_of(at, "at")
            fields = {"player": player, "kit": kit, "delta": delta, "reason": reason}
            draft.offer(e.RatingAdjusted, adjustment_id=identity, at=when, **fields)

        return self._rule(gather, how)

    def retract(self, position: int, *, reason: str, **how: Unpack[How]) -> Effect:
        """Leave out the season end, tick, import or adjustment at `position`."""
        return self._rule(lambda draft: draft.offer(e.EventRetracted, target_position=position, reason=reason), how)

    def ban(
        self,
        player: str,
        *,
        reason: str,
        void_since: When | None = None,
        all_matches: bool = False,
        **how: Unpack[How],
    ) -> Effect:
        """Hide a player. With `void_since`, also void their wins from then on, or `all_matches`."""
        if all_matches and void_since is None:
            raise BadInput("To void all their matches, also give the time from which to void them.")

        def gather(draft: Draft) -> None:
            draft.snapshot.tables.known(checked_id(player, "player"))
            ban = draft.offer(e.PlayerBanned, player=player, reason=reason)
            if void_since is not None:
                for match in self._select(draft, Selection(player, _us(void_since, "void_since", DAWN_US))):
                    if all_matches or match.facts.victor == player:
                        draft.void(match, reason, ban)

        return self._rule(gather, how, about=player)

    def unban(self, player: str, *, reason: str, reinstate: bool = False, **how: Unpack[How]) -> Effect:
        """Show a player again. With `reinstate`, also undo the voids that rest on their ban alone."""

        def gather(draft: Draft) -> None:
            draft.snapshot.tables.known(checked_id(player, "player"))
            ban = draft.snapshot.calendar.last_bans.get(player)
            draft.offer(e.PlayerUnbanned, player=player, reason=reason)
            voids = draft.batch.log.about([f"{BAN}{ban}"]) if reinstate else []
            for match in statuses(draft.batch, [position for _, position in voids]):
                grounds = {void.ban_position: void.reason for void in match.voids}
                if grounds.pop(ban, None) is None or None in grounds:
                    continue
                # Where another ban holds the match too, this one lets go and that one is put back.
                fields = {"match_id": match.facts.match_id}
                draft.offer(e.MatchReinstated, reason=reason, ban_position=ban, **fields)
                for other, why in grounds.items():
                    draft.offer(e.MatchVoided, reason=why, ban_position=other, event_id=uuid4().hex, **fields)
                if not grounds:
                    draft.selected.append(match)
                    draft.effect.matches.append(match.facts.match_id)

        return self._rule(gather, how, about=player)

    def end_season(self, season: str, at: When | None = None, **how: Unpack[How]) -> Effect:
        """End a season at `at`, by default now. One that has already ended stays as it is."""

        def gather(draft: Draft) -> None:
            ended = {name: from_us(us) for (us, _), name in draft.snapshot.calendar.seasons.items()}
            draft.offer(e.SeasonEnded, season=season, at=ended.get(season) or self._at(at or draft.now))

        return self._rule(gather, how)

    def apply_rules(
        self,
        rules: RulesSource,
        *,
        at: When | None = None,
        retroactive: bool = False,
        reason: str | None = None,
        **how: Unpack[How],
    ) -> Effect:
        """Change the rules from `at` on, or for all history."""
        fields = {"rules": Rules.load(rules), "at": at, "retroactive": retroactive, "reason": reason}
        return self._rule(lambda draft: draft.offer(e.RulesChanged, **fields), how)

    def _select(self, draft: Draft, selection: Selection, kit: str | None = None) -> list[MatchStatus]:
        if kit is not None:
            draft.snapshot.tables.check_kit(checked_id(kit, "kit"))
        return selection.matches(draft.batch, self._tapes(draft.snapshot, None if kit is None else [kit]))


def _us(when: When | None, name: str, default: int) -> int:
    return default if when is None else to_us(time_of(when, name))
