"""From the desk's forms to rulings."""

from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import unquote
from uuid import uuid4

from rating_ledger.adapters.api import rulings as r
from rating_ledger.adapters.files.rules import Rules
from rating_ledger.adapters.store.recorder import now
from rating_ledger.adapters.web.forms import moment_in, number_in
from rating_ledger.domain.errors import BadInput
from rating_ledger.domain.events import checked
from rating_ledger.domain.values import plain

Form = Mapping[str, str]
Fields = dict[str, Any]


def subject_of(form: Form) -> str:
    """The id travels percent-encoded, because browsers rewrite line breaks in forms."""
    return unquote(form.get("id", ""))


def ruling_of(form: Form, **how: Any) -> r.Ruling:
    if (action := form.get("action", "")) not in _ACTIONS:
        raise BadInput("That is not a ruling.")
    model, fields_of = _ACTIONS[action]
    reason = {"reason": form.get("reason", "").strip()} if "reason" in model.model_fields else {}
    return checked(model, how | reason | fields_of(form))


def _text(form: Form, name: str) -> str | None:
    return form.get(name, "").strip() or None


def _match(form: Form) -> Fields:
    return {"match_ids": [subject_of(form)]}


def _correction(form: Form) -> Fields:
    facts: Fields = {"winner": unquote(form.get("winner", "")) or None, "ending": _text(form, "ending")}
    facts["kit"] = unquote(form.get("kit", "")) or None
    facts |= {name: number_in(form.get(name, ""), name) for name in ("duration", "damage_a", "damage_b")}
    for name in ("places", "scores"):
        numbers = [number_in(part, name) for part in form.get(name, "").replace(",", " ").split()]
        facts[name] = [plain(number or 0) for number in numbers] or None
    if not (given := {name: value for name, value in facts.items() if value is not None}):
        raise BadInput("Say what was wrong, such as the winner.")
    return {"match_id": subject_of(form), "facts": given}


def _filters(form: Form) -> Fields:
    filters: Fields = {name: _text(form, name) for name in ("player", "vs")}
    filters |= {"kit": unquote(form.get("kit", "")) or None, "suspect": subject_of(form) or None}
    filters["since"] = moment_in(form.get("from", ""), "since")
    filters["until"] = moment_in(form.get("to", ""), "until", whole_day=True)
    if meta := _text(form, "meta"):
        key, equals, value = meta.partition("=")
        if not equals:
            raise BadInput("meta: write it like server=eu-1.")
        filters["meta"] = {key.strip(): value.strip()}
    if not any(filters.values()):
        raise BadInput("Choose the matches by at least one of the fields.")
    return filters


def _ban(form: Form) -> Fields:
    since = moment_in(form.get("void_since", ""), "void_since")
    return {"player": subject_of(form), "void_since": since, "all_matches": "all_matches" in form}


def _adjustment(form: Form) -> Fields:
    """Its id comes with the form, so that sending that again cannot add the points twice."""
    if not (delta := number_in(form.get("delta", ""), "delta")):
        raise BadInput("delta: give the points to add, or with a minus sign to take away.")
    return {
        "player": subject_of(form),
        "kit": unquote(form.get("kit", "")),
        "delta": delta,
        "adjustment_id": form.get("nonce") or uuid4().hex,
    }


def _season(form: Form) -> Fields:
    return {"season": form.get("season", "").strip(), "at": moment_in(form.get("at", ""), "at")}


def _rules(form: Form) -> Fields:
    is_retroactive = form.get("applies") == "always"
    return {
        "rules": Rules.from_toml(form.get("toml", "")),
        "retroactive": is_retroactive,
        "at": None if is_retroactive else now(),
    }


_ACTIONS: dict[str, tuple[type[r.Ruling], Callable[[Form], Fields]]] = {
    "void": (r.Void, _match),
    "reinstate": (r.Reinstate, _match),
    "correct": (r.Correct, _correction),
    "dismiss": (r.Dismiss, _match),
    "bulk-void": (r.Void, _filters),
    "ban": (r.Ban, _ban),
    "unban": (r.Unban, lambda form: {"player": subject_of(form), "reinstate": "reinstate" in form}),
    "merge": (r.Merge, lambda form: {"player": subject_of(form), "into": form.get("into", "").strip()}),
    "adjust": (r.Adjust, _adjustment),
    "retract": (r.Retract, lambda form: {"position": int(number_in(subject_of(form), "position") or 0)}),
    "end-season": (r.EndSeason, _season),
    "schedule": (r.ScheduleSeason, _season),
    "rules": (r.ApplyRules, _rules),
}
