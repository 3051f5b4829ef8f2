"""The main journeys, in headless Chromium."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import day, ratings, require, serving, veteran, win

NASTY = '<img src=x onerror=alert(1)> a/b "c"'
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture
def page():
    require(chromium := shutil.which("chromium"), "Chromium")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page(
            viewport={"width": 375, "height": 700}
        )
        faults = []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on(
            "request",
            lambda r: r.url.startswith(("http://127.0.0.1", "file:", "data:", "blob:")) or faults.append(r.url),
        )
        yield page
        assert faults == []


@pytest.fixture
def site(local):
    local.append_many([veteran("ada", 1199), veteran(NASTY, 1250), *(veteran(f"p{n:02}", 1000) for n in range(60))])
    local.append_many(
        [win("ada", NASTY, 1, "final/1", meta={"server": NASTY}), win("ada", "p00", 2), win("new", "p01", 2)]
    )
    local.set_names({"ada": "Ada <b>"})
    with serving("ratings.db", "--no-ticks") as server:
        yield server.url


def assert_fits(page):
    assert page.locator("html").bounding_box()["width"] == 375 == page.evaluate("document.documentElement.scrollWidth")


def test_player_goes_from_the_board_to_a_match(page, site, local):
    page.goto(site)
    assert_fits(page)
    expect(page.locator("tbody tr").first).to_contain_text(NASTY)
    page.get_by_role("link", name="Next").click()
    expect(page.locator("tbody tr").first.locator("td").first).to_have_text("3")  # Still the shared rank.
    page.get_by_label("Find a player").fill("ADA <")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Ada <b>").click()
    expect(page.locator(".kits")).to_contain_text("Platinum III")
    expect(page.locator(".chart polyline")).to_have_count(1)
    assert_fits(page)
    page.get_by_role("link", name="Won").last.click()
    expect(page.locator("main")).to_contain_text("1199 → 1208")
    expect(page.locator("main")).not_to_contain_text("server")
    assert_fits(page)
    page.get_by_role("link", name=NASTY).click()
    expect(page.locator("h1")).to_have_text(NASTY)

    page.goto(f"{site}/player?id=new")
    expect(page.locator(".kits")).to_contain_text("Placement 1/10")
    expect(page.locator("main")).not_to_contain_text("1020")
    local.end_season("spring", day(3))
    for query, first in (("season=spring", "1241"), ("at=2024-01-01", "1250")):
        page.goto(f"{site}/?{query}")
        expect(page.locator("tbody tr").first).to_contain_text(first)


def test_moderator_previews_meets_a_stale_preview_and_commits(page, site, local):
    page.goto(f"{site}/desk")
    page.get_by_label("Token").fill(local.create_token("admin", "kim")[1])
    page.keyboard.press("Enter")
    page.get_by_label("Match id or player").fill("final/1")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_contain_text(f"server = {NASTY}")
    page.get_by_text("Void this match").click()
    page.get_by_label("Reason").first.fill(NASTY)
    page.get_by_role("button", name="Preview void").click()
    expect(page.locator("tbody tr").first).to_contain_text("demoted to Gold")

    local.adjust("p05", 1, reason="meanwhile", at=day(3))
    page.get_by_role("button", name="Commit").click()
    expect(page.get_by_role("alert")).to_contain_text("no longer holds")
    assert ratings(local)["ada"] > 1199
    page.get_by_role("button", name="Commit").click()
    expect(page.locator("h1")).to_contain_text("Committed")
    ruling = local.match_history("final/1")[-1]
    assert (ratings(local)["ada"], ruling.actor, ruling.event.reason) == (1199, "kim", NASTY)

    page.get_by_role("link", name="final/1").click()
    expect(page.get_by_role("heading", name="As first recorded")).to_be_visible()
    page.goto(f"{site}/player?id=ada")
    page.get_by_text("Ban this player").click()
    page.get_by_label("Void their wins since").fill("2024-01-01")
    page.get_by_label("Reason").fill("aura")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Commit").click()
    expect(page.locator("main")).to_contain_text("Players to notify")
    for name, text in (("Log", NASTY), ("Flags", "Nothing is flagged")):
        page.get_by_role("link", name=name, exact=True).click()
        expect(page.locator("main")).to_contain_text(text)
        assert_fits(page)
    page.get_by_role("button", name="Sign out").click()
    assert page.goto(f"{site}/desk/log").status == 401


def test_empty_ledger_unknown_player_rules_and_calculator(page, local):
    with serving("ratings.db", "--no-ticks") as server:
        for path, text in (
            ("/", "No matches yet"),
            ("/player?id=who", "no player 'who'"),
            ("/rules", "starts at 1000"),
        ):
            page.goto(server.url + path)
            expect(page.locator("main")).to_contain_text(text)
        page.get_by_role("link", name="Calculator").click()
        page.get_by_label("Opponent's rating").fill("1500")
        page.get_by_label("Result").select_option("loss")
        page.get_by_role("button", name="Calculate").click()
        expect(page.locator("dd")).to_have_text(["0.5000", "-16", "1484"])


def test_report_draws_its_charts_with_no_network(page, cli, local):
    local.append_many(win("ada", NASTY, n) for n in range(20))
    Path("x.toml").write_text(
        "extends = 'tiered'\ntiers = [{name = '</script><b>low', from = 0}, {name = 'top', from = 1100}]"
    )
    cli("whatif", "x.toml", "--sweep", "k=8,64", "--html", "report.html")
    page.goto(Path("report.html").resolve().as_uri())
    expect(page.locator(".js-plotly-plot")).to_have_count(4)
    expect(page.locator(".xtick", has_text="</script><b>low")).to_have_count(1)
    expect(page.locator("body")).to_contain_text(NASTY)
