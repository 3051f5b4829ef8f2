"""Players' and moderators' journeys, in headless Chromium at a phone's width."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import UUID

import pytest
from playwright.sync_api import expect

from rating_ledger import Rules
from tests.support import day, game, ratings, serving, veteran, win

NASTY = '<img src=x onerror=alert(1)> a/b "c"'
ADA, LEI = (str(UUID(int=n)) for n in (1, 2))
expect.set_options(timeout=30_000)


@pytest.fixture
def site(ledger, target):
    crowd = [veteran(f"p{n:02}", 1000) for n in range(60)]
    ledger.append_many([veteran(ADA, 1199), veteran(NASTY, 1250), veteran(LEI, 1033), *crowd])
    ledger.append_many([win(ADA, NASTY, 1, "final/1", meta={"server": NASTY}), win(ADA, "p00", 2, "next")])
    ledger.append(win("new", "p01", 2))
    ledger.set_names({ADA: "Ada <b>", LEI: "李雷"})
    with serving(target, "--no-ticks", "--title", "Blades & Co") as server:
        yield server.url


def assert_fits(page):
    assert page.locator("html").bounding_box()["width"] == 375 == page.evaluate("document.documentElement.scrollWidth")


def shows(page, *texts):
    for text in texts:
        expect(page.locator("main")).to_contain_text(text)
    assert_fits(page)


def click(page, name, role="link"):
    page.get_by_role(role, name=name).first.click()


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def preview(page, title, **fields):
    """Open a ruling's form, if it is folded, and send it."""
    form = page.locator("main")
    if title:
        (form := page.locator("details", has_text=title).last).locator("summary").click()
    for name, value in fields.items():
        field = form.locator(f"[name={name}]:visible")
        field.select_option(label=value) if name in ("kit", "winner", "applies") else field.fill(value)
    form.get_by_role("button", name="Preview").click()


def commit(page):
    click(page, "Commit", "button")
    expect(page.locator("h1")).to_contain_text("Committed")


def test_player_finds_their_row_their_page_and_a_match(page, site, ledger):
    page.goto(site)
    expect(page).to_have_title("Overall · Blades & Co")
    expect(page.locator(".board tbody tr").first).to_contain_text(NASTY)
    expect(page.locator(".board tbody tr").nth(1)).to_contain_text("202 WW 1211")
    expect(page.locator(".tiers tr", has_text="Platinum")).to_contain_text("2")
    click(page, "Next")
    expect(page.locator(".rank").first).to_have_text("4")  # Still the shared rank.
    click(page, "default")
    page.get_by_label("Find a player").fill("p5")
    page.keyboard.press("Enter")
    click(page, "p59")
    expect(page.locator("tr[aria-current]")).to_be_in_viewport()
    expect(page.locator("tr[aria-current]")).to_contain_text("4 p59")
    expect(page.locator(".pills [aria-current]:visible")).to_have_text("default")
    page.get_by_label("Find a player").fill("NEW")
    page.keyboard.press("Enter")
    shows(page, "not placed here: placement 1/10")

    page.goto(f"{site}/player?id=李雷")
    shows(page, "34 to Gold II, 167 to Platinum")
    click(page, "The rules of default")
    expect(page.locator("tr", has_text="Gold")).to_contain_text("100010671134")
    page.goto(f"{site}/player?id=Ada <c>")
    click(page, "Ada <b>")
    expect(page.locator(".chart polyline")).to_have_count(1)
    page.get_by_role("link", name="Won").last.click()
    shows(page, "1199 → 1208", "Ada <b> beat")
    for hidden in ("server", ADA):
        expect(page.locator("main")).not_to_contain_text(hidden)
    page.goto(f"{site}/player?id=new")
    shows(page, "Placement 1/10")
    expect(page.locator("main")).not_to_contain_text("1020")

    ledger.void("final/1", reason="secret")
    page.goto(f"{site}/match?id=next")
    expect(page.locator("h2")).to_have_text(["Now", "As first recorded", "History"])
    shows(page, "an earlier match final/1 was voided")
    expect(page.locator("main")).not_to_contain_text("secret")
    page.goto(f"{site}/match?id=nexd")
    click(page, "next")


def test_every_line_can_be_reached_and_they_lead_to_the_card(page, site, ledger):
    ledger.append_many(veteran(LEI, 1000, kit=f"kit-{n:02}", games=300) for n in range(15))
    ledger.append_many(veteran(player, 1300, kit="zweihänder") for player in (LEI, "p02", "p03"))
    ledger.append_many(win(LEI, f"p0{2 + n % 2}", 3 + n + 20 * (n > 9), kit="zweihänder") for n in range(30))
    ledger.adjust(LEI, -7, kit="zweihänder", at=day(53), reason="secret")
    ledger.tick(day(70))
    page.goto(f"{site}/player?id={LEI}")
    expect(page.locator(".pills [aria-current]")).to_contain_text("zweihänder")
    expect(page.locator(".pills [aria-current]")).to_be_in_viewport()
    shows(page, "Decay", "Adjusted by a moderator")
    rating, cells = int(page.locator(".big").inner_text()), page.locator(".lines td.number").all_inner_texts()
    click(page, "Older")
    shows(page, "Opening balance")
    cells += page.locator(".lines td.number").all_inner_texts()
    for change, after in zip(cells[:-2:2], cells[1:-2:2], strict=True):
        assert int(after) == rating
        rating -= int(change)
    assert (rating, len(cells) // 2) == (1300, 34)  # The balance, 30 matches, the adjustment and two idle spells.

    page.get_by_text("Filter by date").click()
    page.get_by_label("To", exact=True).fill("2024-01-07")
    page.get_by_label("Opponent").fill("p3")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("no player 'p3'")
    page.get_by_label("Opponent").fill("p03")
    page.keyboard.press("Enter")
    expect(page.locator(".lines .when")).to_have_text(["2024-01-07 00:00", "2024-01-05 00:00"])


def test_past_boards_are_as_awarded_and_in_the_rules_of_their_time(page, site, ledger):
    ledger.end_season("spring", day(3))
    ledger.apply_rules(Rules.preset("tiered").changed(tiers=False), at=day(3))
    ledger.ban(NASTY, reason="aura")
    ledger.schedule_season("summer", "2100-01-01T00:00:00Z")
    page.goto(f"{site}/?season=spring")
    expect(page.locator("h2")).to_have_text(["As awarded", "As corrected since"])
    awarded, corrected = (page.locator(".board").nth(n).locator("tbody tr").first for n in (0, 1))
    expect(awarded).to_contain_text(f"{NASTY} Platinum III 201 1250 1241")
    expect(corrected).to_contain_text("Ada <b>")
    page.goto(f"{site}/?at=2024-01-01")
    expect(page.locator(".board tbody tr").first).to_contain_text("Ada <b> Gold I")
    page.goto(f"{site}/?at=2100-01-01")
    shows(page, "has not come yet", "summer ends on 2100-01-01 00:00 UTC")


def test_teams_deviations_and_the_line_up_calculator(page, site, ledger):
    ledger.apply_rules(Rules.preset("tiered").changed(kits={"duos": {"model": "openskill"}}), retroactive=True)
    skills = {LEI: 1400, "p02": 1300, "p03": 1100, "p04": 1000}
    ledger.append_many(veteran(player, rating, kit="duos", deviation=60) for player, rating in skills.items())
    ledger.append_many([game(f"{LEI} p04", "p02 p03", kit="duos", on=3), game("p05", LEI, "p06", on=4)])
    page.goto(f"{site}/player?id={LEI}")
    click(page, "Place 2")
    shows(page, "1. p05; 2. 李雷; 3. p06")
    page.goto(f"{site}/player?id={LEI}&kit=duos")
    shows(page, "Won with p04 v p02, p03")
    expect(page.locator(".chart polygon")).to_have_count(1)
    click(page, "Calculator")
    click(page, "A line-up")
    page.get_by_label("Sides").fill("李雷, p02\np03, new")
    click(page, "Show the chances", "button")
    shows(page, "hidden rating of new")
    page.get_by_label("Sides").fill("李雷, p02\np03, p04")
    page.get_by_label("Kit").select_option("duos")
    click(page, "Pick fair sides", "button")
    expect(page.locator("section", has_text="李雷")).to_contain_text("p04")


def test_moderator_meets_a_stale_preview_commits_and_keeps_the_result(page, site, ledger):
    page.goto(f"{site}/desk?q=final/1")
    sign_in(page, ledger.create_token("admin", "kim")[1])
    shows(page, f"server = {NASTY}")
    preview(page, "Void this match", reason=NASTY)
    shows(page, "Ada <b>", ADA)
    assert page.get_by_text("demoted to Gold").bounding_box()["height"] < 30

    ledger.adjust("p05", 1, reason="meanwhile", at=day(3))
    click(page, "Commit", "button")
    shows(page, "no longer holds", "meanwhile")
    assert ratings(ledger)[ADA] > 1199
    page.get_by_role("button", name="Commit").dblclick()
    expect(page.locator("h1")).to_contain_text("Committed")
    page.reload()
    shows(page, "Players to notify", "Their tier changed: Ada <b>")
    expect(page.locator("main")).not_to_contain_text("New results")
    page.go_back()
    commit(page)
    _, ruling = ledger.match_history("final/1")
    assert (ratings(ledger)[ADA], ruling.actor, ruling.event.reason) == (1199, "kim", NASTY)

    page.goto(f"{site}/match?id=next")
    preview(page, "Void this match", reason="mine")
    ledger.void("next", reason="theirs", actor="lee")
    click(page, "Commit", "button")
    shows(page, "ruled already", '"theirs", by lee', "not recorded: “mine”")

    page.goto(f"{site}/match?id=next")
    preview(page, "Correct this match", winner="p00", reason="swapped")
    shows(page, "corrected to: p00 beat Ada <b>", "It stands now as: Ada <b> beat p00")
    page.context.clear_cookies()
    click(page, "Commit", "button")
    sign_in(page, ledger.create_token("admin", "kim again")[1])
    click(page, "Preview it again", "button")
    commit(page)
    assert ledger.explain("next").now.facts.winner == "p00"
    click(page, "Sign out", "button")
    assert page.goto(f"{site}/desk/log").status == 401


def test_moderator_bans_adjusts_merges_and_reads_the_log(page, site, ledger):
    ledger.void("next", reason="lag")
    page.goto(f"{site}/player?id={ADA}")
    click(page, "Sign in")
    sign_in(page, ledger.create_token("admin", "kim")[1])
    for date, answer in (("2020-01-01", "Nothing of this rating had been recorded"), ("2100-01-01", "in the future")):
        page.get_by_label("Shown on").fill(date)
        page.keyboard.press("Enter")
        shows(page, answer)
    preview(page, "Ban this player", reason="aura")
    shows(page, "#2 overall", "No rating would change")
    page.go_back()
    page.reload()
    preview(page, "Ban this player", void_since="2024-01-01", reason="aura")
    shows(page, "through 1 match.", "1 match that is void already", f"Ada <b> beat {NASTY}")
    commit(page)
    click(page, "Ada <b>")
    shows(page, 'banned: "aura", by kim on')

    page.goto(f"{site}/player?id=p07")
    preview(page, "Adjust a rating", delta="-5", reason="left")
    commit(page)
    page.go_back()
    commit(page)
    page.go_back()
    page.reload()
    shows(page, "ruled already")
    page.goto(f"{site}/player?id=p07")
    preview(page, "Merge into", into="李雷", reason="same person")
    shows(page, "takes only ids")
    expect(page.get_by_label("Reason")).to_have_value("same person")
    preview(page, None, into=LEI)
    commit(page)
    merge = page.url
    preview(page, "Take this back", reason="not so")
    shows(page, "That takes back: p07 merged")
    commit(page)
    page.goto(merge)
    shows(page, "has been taken back")
    assert ratings(ledger)["p07"] == 995

    click(page, "Log")
    page.get_by_label("By", exact=True).fill("kim")
    page.get_by_label("Player, match or words").fill("李雷")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_have_count(1)
    shows(page, f"p07 merged into 李雷 ({LEI})")


def test_moderator_works_through_flags_suspects_rules_and_a_season(page, site, ledger):
    ledger.append_many(win("p10", "p11", 3 + n, f"long-{n}", duration=400, kit="axe") for n in range(210))
    ledger.append_many(win(LEI, "alt", 3 + n, duration=2, ending="disconnect") for n in range(40))
    page.goto(f"{site}/desk/flags?kind=overtime&page=5")
    sign_in(page, ledger.create_token("admin", "kim")[1])
    click(page, "long-9")
    shows(page, "Flagged: lasted 400 s")
    preview(page, "Dismiss its flags", reason="a final")
    commit(page)
    assert [flag.match_id for flag in ledger.flags(dismissed=True)] == ["long-9"]

    click(page, "Suspects")
    shows(page, "李雷 won 40 of 40 matches against alt")
    preview(page, "Void these 40 matches", reason="boosting")
    commit(page)
    page.go_back()
    commit(page)
    page.goto(f"{site}/desk/void")
    preview(page, None, kit="axe", reason="wrong server")
    ledger.append(win("p10", "p11", at=datetime.now(UTC) + timedelta(seconds=5), kit="axe"))
    commit(page)
    shows(page, "210 matches", "New results came in")
    assert (ratings(ledger)[LEI], ledger.standing("p10", "axe").games) == (1033, 1)

    page.goto(f"{site}/desk/rules")
    page.get_by_label("The rules").fill("extends = 'tiered'\nk = -1")
    click(page, "Show the report", "button")
    shows(page, "winners would lose points")
    page.get_by_label("The rules").fill(page.get_by_label("The rules").input_value().replace("-1", "40"))
    click(page, "Show the report", "button")
    shows(page, "k=40, in place of", "Log loss")
    ledger.apply_rules(Rules.preset("tiered").changed(scale=350), retroactive=True, actor="lee")
    preview(page, None, applies="to all history, as in the report", reason="faster")
    shows(page, "changed since you began", "scale=400, in place of scale=350")
    commit(page)
    for title, fields in (
        ("Set when a season ends", {"season": "spring", "at": "2100-01-01T00:00"}),
        ("End a season", {}),
    ):
        click(page, "Seasons")
        preview(page, title, **fields)
        commit(page)
    assert (ledger.rules().k[0].k, [each.season for each in ledger.seasons()], ledger.schedule()) == (
        40,
        ["spring"],
        [],
    )


def test_empty_ledger_unknown_player_rules_and_calculator(page, local):
    with serving("ratings.db", "--no-ticks") as server:
        for path, text in (
            ("/", "No matches yet"),
            ("/player?id=who", "no player 'who'"),
            ("/player", "does not say what to show"),
            ("/rules", "starts at 1000"),
        ):
            page.goto(server.url + path)
            expect(page.locator("main")).to_contain_text(text)
        page.get_by_role("link", name="Calculator").click()
        page.get_by_label("Opponent's rating").fill("1500")
        page.get_by_label("Result").select_option("loss")
        page.get_by_role("button", name="Calculate").click()
        expect(page.locator("dd")).to_have_text(["0.5000", "-16", "1484"])
        expect(page.locator("dd").last).to_be_in_viewport()
        page.get_by_label("Your rating").fill("1e12")
        page.keyboard.press("Enter")
        shows(page, "Rating: give a number")
        expect(page.get_by_label("Opponent's rating")).to_have_value("1500")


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
