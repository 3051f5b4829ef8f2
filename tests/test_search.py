from unicodedata import normalize

import pytest

from tests.support import veteran, win


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("Émile", "émile"),
        ("Émile", normalize("NFD", "ÉMI")),
        (normalize("NFD", "Zoë"), "zoë"),
        ("Дмитрий", "ДМИТ"),
        ("Straße", "STRASSE"),
        ("ΟΔΥΣΣΕΥΣ", "οδυσσευς"),
        ("İrem Işık", "irem ışık"),
        ("Ｍａｘ", "max"),
        ("100%_a/b", "%_a/"),
    ],
)
def test_name_or_id_is_found_in_any_case_and_form(ledger, name, typed):
    ledger.append_many([win("uuid-1", name), win("other", "100xxa/b")])
    ledger.set_names({"uuid-1": name})
    assert ledger.find_players(typed) == {"uuid-1": name, name: None}


def test_exact_then_prefix_then_the_rest_in_pages(ledger):
    names = {f"a{n:02}": f"MaxPower{n:02}" for n in range(30)} | {"b": "Almax", "z": "Max", "maxi": "maxi"}
    ledger.append_many(veteran(player, 1000) for player in names)
    ledger.set_names(names | {"never played": "Max"})
    order = ["z", "maxi", *(f"a{n:02}" for n in range(30)), "b"]
    assert list(ledger.find_players("max")) == order[:25]
    assert [p for offset in range(0, 40, 4) for p in ledger.find_players("MAX", 4, offset)] == order


def test_id_that_was_typed_comes_before_its_other_cases(local):
    local.append_many([win("MAX", "Max"), win("max", "Max")])
    assert [p for offset in range(4) for p in local.find_players("Max", 1, offset)] == ["Max", "MAX", "max"]


def test_search_follows_renaming_and_a_rebuild(ledger):
    ledger.append(win("ada", "ben"))
    ledger.set_names({"ada": "ADA", "ben": "Old"})
    ledger.set_names({"ada": None, "ben": "New"})
    for _ in range(2):
        assert [list(ledger.find_players(text)) for text in ("ada", "old", "new")] == [["ada"], [], ["ben"]]
        assert ledger.verify().ok
        ledger.rebuild()
