"""init."""

from contextlib import suppress
from typing import Annotated

from rating_ledger.adapters.cli.options import DEFAULT_DB, RULES_HELP, Actor, Db, Json, group, text
from rating_ledger.adapters.cli.output import emit, say
from rating_ledger.domain.errors import NotFound

app = group()


@app.command(epilog="Example: rating-ledger init --rules classic --db league.db")
def init(
    rules: Annotated[str | None, text(f"{RULES_HELP} Default: tiered.", "RULES", "--rules")] = None,
    actor: Actor = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
) -> None:
    """Create a ledger. One that already has history is left as it is."""
    from rating_ledger.adapters.ledger.ledger import Ledger

    # A refused import leaves a ledger with no history, and its rules should still be free to choose.
    with suppress(NotFound), Ledger.open(db, create=False, actor=actor) as ledger:
        if rules is not None and ledger.position == 1:
            ledger.apply_rules(rules, retroactive=True, previewed_at=1)
    with Ledger.open(db, rules=rules, actor=actor) as ledger:
        result = {"db": ledger.location, "position": ledger.position, "rules": ledger.rules()}
    message = f"The ledger at {ledger.location} already exists, at position {result['position']}."
    if ledger.created:
        message = f"Created a new ledger at {ledger.location}."
    emit(result | {"created": ledger.created}, json, lambda _: say(message))
