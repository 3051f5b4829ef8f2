"""Noticing that a table was imported before with another kit or time zone, which would store its games twice."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from rating_ledger.adapters.files.dates import zone_named
from rating_ledger.adapters.files.matches import row_id
from rating_ledger.adapters.files.options import ReadOptions
from rating_ledger.adapters.files.staging import Staged
from rating_ledger.adapters.store.past import Past
from rating_ledger.domain.admission import MATCH
from rating_ledger.domain.errors import Conflict, quoted
from rating_ledger.domain.events import MatchFinished

_SAMPLE = 12  # From each end of the file.
_ENOUGH = 3
_OFFSETS = [timedelta(minutes=15 * quarter) for quarter in range(-12 * 4, 14 * 4 + 1)]
_MOST_KITS_IN_EVERY_ZONE = 20


def check_not_a_repeat(past: Past, kits: Sequence[str], file: Staged, options: ReadOptions) -> None:
    """The ledger keeps nothing about files, so this looks for the ids that the games would have had."""
    kits = [] if "kit" in file.reading.columns else kits
    # One or two games an hour after the same ones are more likely a rematch.
    may_be_shifted = file.size >= _ENOUGH or options.timezone != "UTC"
    for end in file.ends(_SAMPLE) if past.start > 1 else ():
        matches = [event for event in end if isinstance(event, MatchFinished)]
        stored = [_stored_as(past, match, kits, options, may_be_shifted) for match in matches]
        pairs = [(match, old) for match, old in zip(matches, stored, strict=True) if old]
        is_same_file = pairs and all(stored[:_ENOUGH]) and all(m.winners == old.winners for m, old in pairs)
        if is_same_file and all((match.kit, match.at) != (old.kit, old.at) for match, old in pairs[:_ENOUGH]):
            raise _refusal(file.source.name, *pairs[0], options)


def _stored_as(
    past: Past, match: MatchFinished, kits: Sequence[str], options: ReadOptions, may_be_shifted: bool
) -> MatchFinished | None:
    own_id = row_id(options.source, match.at, match.kit, match.players)[0]
    ids = [match.match_id]
    if match.match_id.startswith(own_id) and not past.about(MATCH + match.match_id):
        times = _other_times(match.at, options.timezone) if may_be_shifted else []
        tried = [(match.at, kit) for kit in kits]
        tried += [(at, kit) for kit in [match.kit, *kits[:_MOST_KITS_IN_EVERY_ZONE]] for at in times]
        ids = [row_id(options.source, *each, match.players)[0] + match.match_id.removeprefix(own_id) for each in tried]
    past.fetch(MATCH + each for each in ids)
    found = (past.about(MATCH + each)[0].event for each in ids if past.is_on_record(MATCH + each))
    return next((old for old in found if isinstance(old, MatchFinished) and old.players == match.players), None)


def _other_times(at: datetime, zone: str) -> list[datetime]:
    if at.year in (datetime.min.year, datetime.max.year):  # noqa: DTZ901
        return []
    as_written = at + (at.astimezone(zone_named(zone)).utcoffset() or timedelta())
    return [as_written - offset for offset in _OFFSETS]


def _refusal(name: str, match: MatchFinished, old: MatchFinished, options: ReadOptions) -> Conflict:
    differing = []
    if match.kit != old.kit:
        differing.append(f"--kit (they are in {quoted(old.kit)}, not {quoted(match.kit)})")
    if match.at != old.at:
        hours, minutes = divmod(abs(old.at - match.at) // timedelta(minutes=1), 60)
        when = f"{hours}:{minutes:02} h {'later' if old.at > match.at else 'earlier'} than in {options.timezone}"
        differing.append(f"--timezone (they are stored {when})")
    return Conflict(
        f"{name} was imported before with another {' and '.join(differing)}, so each game would count twice. Give the "
        "same options as then. If these really are other games, give --source NAME."
    )
