"""The highest rating that players held in a season while they were placed."""

from collections.abc import Collection

import numpy as np

from rating_ledger.domain.calendar import DAWN
from rating_ledger.domain.settings import settings_of
from rating_ledger.domain.standing import is_placed
from rating_ledger.domain.timeline import Timeline
from rating_ledger.projections.records import Column
from rating_ledger.projections.replay.engine import Engine
from rating_ledger.projections.replay.replay import Replay, Watch
from rating_ledger.projections.replay.windows import Window
from rating_ledger.projections.tape.chunks import KitTape
from rating_ledger.projections.tape.tape import Tape


def peaks(engine: Engine, tape: KitTape, timeline: Timeline, players: Collection[str]) -> dict[str, float]:
    """In the season that the timeline stops in. It is minus infinity for one who was never left placed."""

    def watched(rows: Tape) -> Column:
        in_season = np.arange(rows.size) >= rows.rows_before(start)
        return in_season & rows.involving(wanted) if in_season.any() else in_season

    slots, rules = tape.roster.slots_of(players), settings_of(timeline.rules.of(tape.kit))
    wanted, start = list(slots.values()), max((b.moment for b in timeline.boundaries if b.season), default=DAWN)
    run, highest = Replay(engine, Window.whole(tape), timeline, Watch(watched)), np.full(tape.roster.size, -np.inf)
    for chunk in (chunk for chunk in tape.chunks if slots and chunk.first < timeline.until):
        run.play(chunk.read())
        traces = run.take_traces()
        counts = traces["took_effect"] & is_placed(rules, traces["season_games"], traces["deviation_after"])
        np.maximum.at(highest, traces["slot"][counts], traces["after"][counts])
    return dict(zip(slots, highest[wanted].tolist(), strict=True))
