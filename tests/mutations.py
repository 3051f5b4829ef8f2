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
    ("domain/match.py", "duration < rules.min_duration", "duration <= rules.min_duration", "cases"),
    ("domain/match.py", "loser.rating == ceiling and", "loser.rating >= ceiling - 50 and", "cases"),
    ("domain/match.py", "loser_k * upset", "winner_k * upset", "cases"),
    ("domain/standing.py", "last_played_us < rules.inactive", "last_played_us <= rules.inactive", "cases"),
    ("domain/standing.py", "max(state.settled_days, rules.inactive_after_days)", "rules.inactive_after_days", "cases"),
    ("domain/standing.py", "floored(reset + _RESET_SLACK) if", "rounded(old, reset) if", "cases"),
    ("domain/standing.py", "_RESET_SLACK = 1e-9", "_RESET_SLACK = 0.0", "rules"),
    ("domain/calendar.py", "era.start[0] < start_us", "era.start[0] <= start_us", "rules"),
    ("domain/admission.py", "record.position in retracted_later", "False", "cases"),
    ("projections/fold.py", "if max(a.rating, b.rating) > summit[BOUND]:", "if False:", "simulator"),
    ("projections/chunks.py", "in reversed(entries)", "in entries", "simulator"),
    ("projections/rewind.py", "rivals.append(rival)", "break", "rules"),
    ("projections/tracing.py", "if found_nobody and", "if False and", "long_histories"),
    ("projections/tracing.py", "c.changed > timeline.known_at or", "", "long_histories"),
    ("projections/update.py", "changed > old.known_at or", "", "simulator"),
    ("projections/update.py", "if chunk.opening and self._old and not self._then:", "if chunk.opening:", "simulator"),
    ("projections/chunks.py", "if after and chunks", "if False and chunks", "long_histories"),
    ("adapters/store/projector.py", "if earliest < boundary:", "if False:", "simulator"),
    ("adapters/store/tables.py", "counts[board, floor(entry[2])] -= 1", "pass", "simulator"),
    ("adapters/store/batch.py", "max(self.now_us, log.head.recorded_us)", "self.now_us", "store"),
    ("adapters/store/recorder.py", "sha256(previous + ", "sha256(", "store"),
    ("adapters/store/database.py", "synchronous=FULL", "synchronous=OFF", "store"),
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
