"""The export format: JSON Lines with a header, each event as stored, display names, and an end mark."""

from collections.abc import Iterable, Iterator
from typing import IO

from pydantic_core import from_json, to_json

from rating_ledger.adapters.database.schema import FORMAT, STREAM
from rating_ledger.adapters.files.source import Source
from rating_ledger.adapters.store.recorder import LogRow
from rating_ledger.domain.errors import BadInput
from rating_ledger.domain.values import checked_id, from_us, iso, to_us, utc

_MARK = "rating_ledger_export"
_EVENT = ',"event":'


def write_archive(out: IO[bytes], rows: Iterable[LogRow], names: Iterable[tuple[str, str]]) -> tuple[int, bytes]:
    """Gives the last position and its hash."""
    out.write(to_json({_MARK: FORMAT}) + b"\n")
    position, digest, last, stamp = 0, b"", None, ""
    for position, _, _, topic, recorded_us, actor, digest, payload in rows:
        if last != (recorded_us, actor):
            last, stamp = (recorded_us, actor), f'"{iso(from_us(recorded_us))}","actor":{to_json(actor).decode()}'
        # The payload goes in byte for byte, since the hash covers it as stored.
        record = f'"position":{position},"recorded_at":{stamp},"topic":"{topic}","hash":"{digest.hex()}"'
        out.write(f"{{{record}{_EVENT}{payload}}}\n".encode())
    for player, name in names:
        out.write(to_json({"player": player, "name": name}) + b"\n")
    out.write(to_json({"end": position, "hash": digest.hex()}) + b"\n")
    return position, digest


def read_archive(source: Source, names: dict[str, str]) -> Iterator[LogRow]:
    """The rows of an export, unchecked. Its display names are put in `names`."""
    lines = ((number, line.strip()) for number, line in enumerate(source.lines(), 1) if line.strip())
    header = next(lines, (0, ""))[1]
    if _MARK not in header[:40]:
        raise BadInput(f"{source.name} is not an export. Files of events or matches go to `import`.")
    if header not in [to_json({_MARK: known}).decode() for known in range(1, FORMAT + 1)]:
        raise BadInput(f"{source.name} was edited, or exported by a newer version. Upgrade rating-ledger.")
    last, stamp, recorded_us, actor = (0, ""), None, 0, ""
    for number, line in lines:
        try:
            head, is_event, payload = line.partition(_EVENT)
            record = from_json(head + "}" if is_event else line)
            if is_event:
                if stamp != (stamp := (record["recorded_at"], record["actor"])):
                    recorded_us, actor = to_us(utc(stamp[0])), checked_id(stamp[1], "actor")
                position, digest = last = record["position"], record["hash"]
                yield LogRow(
                    position,
                    STREAM,
                    position,
                    record["topic"],
                    recorded_us,
                    actor,
                    bytes.fromhex(digest),
                    payload[:-1],
                )
            elif "end" not in record:
                names[checked_id(record["player"], "player")] = checked_id(record["name"], "name")
            elif (record["end"], record["hash"]) == last and last[0] and not next(lines, None):
                return
            else:
                raise BadInput("the end mark does not follow the last event")
        except (ValueError, KeyError, TypeError) as error:
            raise BadInput(
                f"{source.name}:{number}: not a line as `export` wrote it ({error}). Export again."
            ) from None
    raise BadInput(f"{source.name} stops short after position {last[0]}: it has no end mark. Export again.")
