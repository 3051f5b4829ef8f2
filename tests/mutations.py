"""Plants one fault at a time in a copy of the source, and checks that the tests catch it.

python -m tests.mutations
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).parent.parent
# The file, its text, the fault, and the tests that should notice.
FAULTS = [
    ("domain/kinds.py", "duration < min_duration", "duration <= min_duration", "cases"),
    ("domain/ladder.py", "player.best_beaten == player.ceiling", "player.best_beaten + 50 >= player.ceiling", "cases"),
    (
        "domain/ladder.py",
        "rating <= ceiling + rules.title_reach",
        "rating < ceiling + rules.title_reach",
        "rule_sheet",
    ),
    ("domain/ladder.py", "player.left or player.place > sides[-2].place", "player.result == LOSS", "simulator"),
    ("domain/models/elo.py", "return total / size", "return total", "rule_sheet"),
    ("domain/models/glicko2.py", "2.0 / (len(sides) * side.size)", "2.0 / len(sides)", "cases"),
    ("domain/models/openskill.py", "1.0 + squares * rest * rest", "1.0 + squares * rest", "models"),
    ("domain/proposing.py", "if as_reported < leaver.change and", "if False and", "cases"),
    ("domain/balancing.py", "if players <= EXACT_PLAYERS:", "if False:", "line_ups"),
    ("domain/rulings.py", "<= {*bans, *calendar.pardoned}", ">= {*bans}", "moderating"),
    ("projections/tape/merging.py", "(tape.rows.origin, games, owners)", "(tape.rows.origin, owners)", "cases"),
    ("adapters/store/calendars.py", "isinstance(r.event, PlayersForgotten)", "False", "forgetting"),
    ("adapters/database/sqlite.py", 'session.send("VACUUM")', "pass", "forgetting"),
    ("domain/standing.py", "last_played_us < rules.inactive", "last_played_us <= rules.inactive", "cases"),
    ("domain/standing.py", "max(state.settled_days, rules.inactive_after_days)", "rules.inactive_after_days", "cases"),
    ("domain/standing.py", "floored(reset + _RESET_SLACK) if", "rounded(old, reset) if", "cases"),
    ("domain/standing.py", "_RESET_SLACK = 1e-9", "_RESET_SLACK = 0.0", "rules"),
    ("domain/calendar.py", "era.start.at_us < start_us", "era.start.at_us <= start_us", "rules"),
    ("domain/admission.py", "record.position in (retracted_later or ())", "False", "cases"),
    ("projections/replay/rivals.py", "if rating > rivals.lookout[0].lowest_clear:", "if False:", "simulator"),
    ("projections/replay/rivals.py", "slot = answer.rival", "slot = 0", "fuzz"),
    ("projections/replay/windows.py", " or not result.found_no_rival", " or True", "long_histories"),
    ("projections/replay/windows.py", "c.changed > timeline.known_at or", "", "long_histories"),
    ("projections/replay/windows.py", " or stored.has_boundary_between(start, end)", "", "long_histories"),
    ("projections/replay/difference.py", "if not chunk.snapshot or", "if not chunk.snapshot and", "simulator"),
    ("projections/replay/difference.py", " | is_in_new_row[after.standings.slots]", "", "simulator"),
    ("projections/tape/chunks.py", "if fits and not timeline.has", "if fits or not timeline.has", "simulator"),
    ("projections/views/attribution.py", "ratings.change(first - 1, last)", "ratings.change(first, last)", "simulator"),
    ("adapters/store/projector.py", "self.timeline.has_boundary_between(start) or ", "", "simulator"),
    ("adapters/store/projector.py", "window.with_players(_snapshot_of(rivals))", "window", "simulator"),
    ("adapters/store/entries.py", "counts[key[1], floor(old.score)] -= 1", "pass", "simulator"),
    ("adapters/store/entries.py", "entry.rating != was.rating", "False", "changes"),
    ("adapters/store/entries.py", "stored.keys() | seen.keys()", "stored.keys()", "changes"),
    ("adapters/store/tables.py", "if old_us < new_us else ()", "", "disputes"),
    ("adapters/store/spool.py", "self._file.seek(kept.start)", "pass", "long_jobs"),
    ("adapters/store/rerating.py", "slots + (first_new - first)", "slots", "long_jobs"),
    ("adapters/store/rerating.py", "if job.carries_stamps:", "if False:", "long_jobs"),
    ("adapters/ledger/drafts.py", "selected_up_to=self.batch.start", "selected_up_to=batch.start", "long_jobs"),
    ("projections/replay/resuming.py", "(chunk.id, chunk.size, chunk.changed)", "chunk.size", "long_jobs"),
    ("adapters/streams/consuming.py", "if isinstance(event, StateChange) and", "if False and", "streams"),
    ("adapters/store/batch.py", "max(self._now_us, past.log.head.recorded_us)", "self._now_us", "store"),
    ("adapters/store/recorder.py", "sha256(previous + ", "sha256(", "store"),
    ("adapters/database/sqlite.py", "synchronous=FULL", "synchronous=OFF", "store"),
    ("adapters/ledger/importing.py", "is_alone and batch.start == report.position", "True", "importing"),
]


def is_caught(file, right, wrong, tests):
    with TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "src", folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
        path = Path(folder, "rating_ledger", file)
        source = path.read_text(encoding="utf-8")
        assert right in source, f"{file} no longer has: {right}"
        path.write_text(source.replace(right, wrong, 1), encoding="utf-8")
        command = [sys.executable, "-m", "pytest", "-xq", "-k", "not postgres", f"tests/test_{tests}.py"]
        run = subprocess.run(command, cwd=ROOT, env=os.environ | {"PYTHONPATH": folder}, capture_output=True)
        return run.returncode == 1


if __name__ == "__main__":
    missed = 0
    for fault in FAULTS:
        missed += not (caught := is_caught(*fault))
        print("caught" if caught else "MISSED", *fault[:3], sep="  |  ", flush=True)
    sys.exit(missed)
