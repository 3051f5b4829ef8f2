"""Previewing a ruling, committing it, and its lasting page. Also trying rules before they are applied."""

from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from math import ceil
from operator import attrgetter
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from rating_ledger.adapters.api.rulings import Ruling, carry_out, lane_for
from rating_ledger.adapters.files.rules import Rules
from rating_ledger.adapters.ledger.effects import Effect
from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.service.context import TheService, allowed
from rating_ledger.adapters.store.recorder import now
from rating_ledger.adapters.web.forms import PageNumber
from rating_ledger.adapters.web.rendering import SignedIn, page, redirect
from rating_ledger.adapters.web.ruling_forms import ruling_of, subject_of
from rating_ledger.adapters.web.sessions import Form, ask_to_sign_in
from rating_ledger.domain.admission import MatchStatus, Retractable
from rating_ledger.domain.errors import BadInput, StalePreview
from rating_ledger.domain.events import EventRetracted, MatchCorrected, PlayerBanned, Recorded, RulesChanged
from rating_ledger.domain.rulings import SPOIL_A_PREVIEW
from rating_ledger.domain.values import LAST_POSITION
from rating_ledger.projections.views.comparison import summary_rows

router = APIRouter()

_CHANGES = 100  # On a page.
_MATCHES = 50
_NOTIFIED = 500


@router.post("/desk/ruling")
async def ruling(request: Request, service: TheService, token: SignedIn, form: Form) -> Response:
    """Without `previewed_at` this previews. With it, it commits, or previews afresh if that no longer holds."""
    if token is None:
        return await ask_to_sign_in(request, form)
    actor, previewed_at, status = allowed(token, "admin").name, form.pop("previewed_at", ""), 200
    try:
        if previewed_at.isdecimal():
            wanted, status = ruling_of(form, previewed_at=int(previewed_at[:10])), 409
            with suppress(StalePreview):
                if position := await lane_for(service, wanted).run(_commit, wanted, actor):
                    return redirect(request, "/desk/ruling", position=position, previewed=previewed_at)
        elif form.get("action") == "bulk-void" and ruling_of(form) and not (form.get("to") or form.get("id")):
            form["to"] = now().strftime("%Y-%m-%dT%H:%M:%S")  # Or each new result would spoil the preview.
        wanted, seen = ruling_of(form, dry_run=True), previewed_at if status == 409 else form.get("begun_at", "")
        values = await lane_for(service, wanted).run(
            _preview, wanted, actor, int(seen[:9]) if seen.isdecimal() else None
        )
    except BadInput as error:
        values = await service.staff.run(_form_again, form)
        return await page(
            request, "ruling_form.html", 422, form=form, id=subject_of(form), mistake=str(error), **values
        )
    return _for_going_back(await page(request, "preview.html", status, form=form, is_stale=status == 409, **values))


def _for_going_back(response: Response) -> Response:
    """Or the browser's Back would ask to send the form again."""
    response.headers["Cache-Control"] = "private, no-cache"
    return response


def _commit(ledger: Ledger, wanted: Ruling, actor: str) -> int | None:
    """A position among its events, also if this is a second click. None if someone else has made it so."""

    def own_position() -> int | None:
        reason = getattr(wanted, "reason", None)
        since = _rulings_after(ledger, wanted.previewed_at or 0)
        return next((r.position for r in since if (r.actor, vars(r.event).get("reason")) == (actor, reason)), None)

    try:
        effect = carry_out(ledger, wanted, actor)
    except BadInput as error:
        if isinstance(error, StalePreview) or not (position := own_position()):
            raise
        return position
    return effect.position if effect.events else own_position()


def _rulings_after(ledger: Ledger, position: int) -> list[Recorded]:
    """The first event of each, oldest first."""
    records = ledger.find_events(types=[model.__name__ for model in SPOIL_A_PREVIEW], after=position, limit=10_000)
    return [next(own) for _, own in groupby(reversed(records), attrgetter("actor", "recorded_at"))]


def _preview(ledger: Ledger, wanted: Ruling, actor: str, last_seen: int | None) -> dict[str, Any]:
    effect = carry_out(ledger, wanted, actor)
    values = _shown(ledger, effect, 1)
    values["meanwhile"] = [] if last_seen is None else _rulings_after(ledger, last_seen)[-10:]
    for event in effect.events[:1]:
        if isinstance(event, MatchCorrected):
            values["was"] = values["matches"][0]
        elif isinstance(event, PlayerBanned):
            values["profile"] = ledger.player(event.player)
        elif isinstance(event, EventRetracted):
            (values["target"],) = ledger.events(event.target_position - 1, 1)
        elif isinstance(event, RulesChanged):
            values["settings"] = ledger.rules().differences(event.rules)
    return values


def _shown(ledger: Ledger, effect: Effect, number: int) -> dict[str, Any]:
    """Only a page of it leaves the lane, since a season end changes every standing."""
    lists = {
        name: getattr(effect, name) for name in ("changes", "matches", "already_void", "opponents", "changed_tier")
    }
    short: dict[str, Any] = {name: items[:_NOTIFIED] for name, items in lists.items()} | {"notify": []}
    short["changes"] = effect.changes[(number - 1) * _CHANGES :][:_CHANGES]
    return {
        "effect": replace(effect, **short),
        "totals": {name: len(items) for name, items in lists.items()},
        "matches": [MatchStatus.of(ledger.match_history(match_id)).facts for match_id in effect.matches[:_MATCHES]],
        "number": number,
        "pages": ceil(len(effect.changes) / _CHANGES),
    }


def _form_again(ledger: Ledger, form: dict[str, str]) -> dict[str, Any]:
    values: dict[str, Any] = {"kits": sorted({*ledger.kits(), *ledger.rules().kits})}
    if form.get("action") == "correct":
        values["facts"] = ledger.explain(subject_of(form)).now.facts
    return values


@router.get("/desk/ruling")
async def recorded_ruling(
    request: Request,
    service: TheService,
    token: SignedIn,
    position: Annotated[int, Query(ge=1, le=LAST_POSITION)],
    previewed: int = 0,
    number: PageNumber = 1,
) -> Response:
    allowed(token, "read")
    values = await service.staff.run(_recorded, position, number)
    first = values["effect"].position - values["effect"].appended + 1
    return await page(request, "ruling.html", has_newer_results=0 < previewed < first - 1, **values)


def _recorded(ledger: Ledger, position: int, number: int) -> dict[str, Any]:
    effect, (record,) = ledger.ruling(position), ledger.events(position - 1, 1)
    values = _shown(ledger, effect, number) | {
        "record": record,
        "is_retractable": isinstance(record.event, Retractable),
    }
    return values | {"retraction": ledger.retraction_of(position)}


@router.post("/desk/rules")
async def try_rules(request: Request, service: TheService, token: SignedIn, form: Form) -> Response:
    if token is None:
        return await ask_to_sign_in(request, form)
    toml, begun_at = form.get("toml", ""), form.get("begun_at", "")
    try:
        values = await service.audits.run(_trial, Rules.from_toml(toml))
    except BadInput as error:
        return await page(request, "trial.html", 422, toml=toml, begun_at=begun_at, mistake=str(error))
    return _for_going_back(await page(request, "trial.html", toml=toml, begun_at=begun_at, **values))


def _trial(ledger: Ledger, rules: Rules) -> dict[str, Any]:
    result = ledger.whatif(("Would be", rules))
    candidate = replace(result.candidates[0], changes=None)
    return {"current": result.current, "candidate": candidate, "rows": summary_rows([result.current, candidate])}
