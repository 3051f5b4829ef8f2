"""The rule cases. Their expected values come from a separate, literal model of the rules."""

import json

import pytest

from rating_ledger.adapters import engines
from tests.support import HERE, assert_agrees, model_of_file, using_engine

CASES = pytest.mark.parametrize("case", sorted((HERE / "cases").glob("*.jsonl")), ids=lambda path: path.stem)


@CASES
def test_case_gives_its_standings_and_board(case, cli):
    expected = json.loads(case.with_suffix(".expected.json").read_text(encoding="utf-8"))
    cli("import", case)
    assert cli("import", case, "--json").json["appended"] == 0
    found = {
        "standings": cli("standings", "--json").json,
        "leaderboard": cli("leaderboard", "--json", "--limit", 1000).json["entries"],
    }
    expected["standings"].sort(key=lambda row: (row["kit"], row["player"]))
    tolerance = 1e-3 if "glicko2" in case.read_text(encoding="utf-8") else 1e-6  # Its volatility is solved for.
    for name, rows in found.items():
        shown = [{key: row[key] for key in right} for row, right in zip(rows, expected[name], strict=True)]
        assert shown == [pytest.approx(row, abs=tolerance) for row in expected[name]]
    cli("verify")


@CASES
def test_compiled_and_uncompiled_replays_agree_to_the_bit_and_with_our_model(case, local):
    local.import_files(case)
    with using_engine(engines.compiled()):
        compiled = local.replay()
    with using_engine(engines.UNCOMPILED):
        assert local.replay().standings() == compiled.standings() == local.standings()
    assert_agrees(compiled, model_of_file(case))
