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
    ("domain/kinds.py", "duration < rules.min_duration", "duration <= rules.min_duration", "cases"),
    ("domain/ladder.py", "best_beaten == rules.ceilings[", "best_beaten + 50 >= rules.ceilings[", "cases"),
    ("domain/models/elo.py", "players[index].k * (", "players[0].k * (", "rule_sheet"),
    ("domain/models/elo.py", "total / side.size", "total", "rule_sheet"),
    ("domain/rulings.py", " or None in grounds", "", "admission"),
    ("domain/standing.py", "last_played_us < rules.inactive", "last_played_us <= rules.inactive", "cases"),
    ("domain/standing.py", "max(state.settled_days, rules.inactive_after_days)", "rules.inactive_after_days", "cases"),
    ("domain/standing.py", "floored(reset + _RESET_SLACK) if", "rounded(old, reset) if", "cases"),
    ("domain/standing.py", "_RESET_SLACK = 1e-9", "_RESET_SLACK = 0.0", "rules"),
    ("domain/calendar.py", "era.start.at_us < start_us", "era.start.at_us <= start_us", "rules"),
    ("domain/admission.py", "record.position in retracted_later", "False", "cases"),
    ("projections/replay/rivals.py", "if rating > rivals.limit:", "if False:", "simulator"),
    ("projections/replay/rivals.py", "may_be_stale or not", "True or not", "fuzz"),
    ("projections/replay/windows.py", " or not result.found_no_rival", " or True", "long_histories"),
    ("projections/replay/windows.py", "c.changed > timeline.known_at or", "", "long_histories"),
    ("projections/replay/windows.py", " or stored.has_boundary_between(start, end)", "", "long_histories"),
    ("projections/replay/difference.py", "if not chunk.snapshot or", "if not chunk.snapshot and", "simulator"),
    ("projections/replay/difference.py", " | is_in_new_row[after.standings.slots]", "", "simulator"),
    ("projections/tape/chunks.py", "if fits and not timeline.has", "if fits or not timeline.has", "simulator"),
    ("projections/views/attribution.py", "ratings.change(first - 1, last)", "ratings.change(first, last)", "simulator"),
    ("adapters/store/projector.py", "self.timeline.has_boundary_between(start) or ", "", "simulator"),
    ("adapters/store/projector.py", "window.with_players(_snapshot_of(rivals))", "window", "simulator"),
    ("adapters/store/tables.py", "counts[board, floor(score_of(was))] -= 1", "pass", "simulator"),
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
