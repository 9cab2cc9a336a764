import re

import pytest
from playwright.sync_api import expect

from app.store.tables.results import Run

LINK = '<a href="/sign-in">x</a>'
PHONE = {"width": 375, "height": 700}


@pytest.fixture
def busy_arena(scored_track_of):
    scored_track = scored_track_of(datasets=6, trials=2, track={"revealed": True})
    scored_track.enter("Plain", lambda dataset, trial: (0.5 + trial / 10, -1.0, 0, 0))
    scored_track.enter(LINK, lambda dataset, trial: (0.1, -2.0, 0, 1) if dataset else None)
    scored_track.enter("Sharp", lambda dataset, trial: (0.9 + trial / 100, -1.5 + dataset % 2, 1, 2))
    scored_track.bootstrap()
    return scored_track


def expect_charts(page, count):
    expect(page.locator(".plot[data-drawn]")).to_have_count(count)
    expect(page.locator(".plot a")).to_have_count(0)


def test_from_a_score_down_to_a_run(factory, portal, page_for, assert_accessible):
    competition = factory.competition(state="open")
    factory.judged(competition, "x1*(x1 + 2) - x1**2 + x2", name="Roundabout")
    factory.judged(competition, "x1", name="Short")
    with portal.work() as work:
        work.get(type(competition), competition.id).state = "revealed"
        work.get(Run, 1).agrees = False
    page, scripts = page_for(None), []
    page.on("request", lambda request: scripts.append(request.url))
    page.goto("/competitions/cup/tracks/main")
    assert_accessible(page)
    page.get_by_role("row", name="Roundabout").locator(".score a").click()
    expect(page.locator("#verdict")).to_contain_text("Simplicity holds it back most")
    expect_charts(page, 1)
    assert_accessible(page)

    page.get_by_role("row", name="plane").locator(".score a").click()
    expect(page.locator("#working math mn")).to_have_text(["3", "1", "2", "1", "1", "1", "2", "1.500"])
    assert_accessible(page)
    page.get_by_role("link", name="Trial 1").click()
    for title, text in {"After simplifying": "2·x1+x2", "The true formula": "2·x1+x2"}.items():
        assert re.sub(r"\s", "", page.get_by_role("group", name=title).text_content()) == text
    expect(page.get_by_role("group", name="As written").locator("msup, msubsup")).to_have_count(1)
    expect(page.get_by_text("Disagrees with predict")).to_be_visible()
    expect_charts(page, 1)
    expect(page.locator("#predicted .role-mark.mark-symbol path")).to_have_count(20)
    assert_accessible(page)
    first_chart = next(index for index, url in enumerate(scripts) if "vega.js" in url)
    assert any("/entries/" in url for url in scripts[:first_chart])  # the board itself has no chart


def test_charts_on_a_dark_phone(busy_arena, page_for, assert_accessible):
    page = page_for(None, color_scheme="dark", viewport=PHONE)
    for path, count in {
        "/certainty": 2,
        "/history": 1,
        "/datasets/2": 2,
        "/compare": 0,
        "/datasets": 2,
    }.items():
        page.goto(busy_arena.path + path)
        expect_charts(page, count)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path
        assert_accessible(page)

    label = page.locator("#heat .role-axis-label text", has_text="Sharp (leader)")
    expect(label).to_have_css("fill", "rgb(230, 235, 234)")
    page.emulate_media(color_scheme="light")
    expect(label).to_have_css("fill", "rgb(28, 37, 38)")
    cell = page.locator("#heat .role-mark.mark-rect path").first
    cell.hover()
    expect(page.locator(".chart-tip")).to_contain_text("secret-set-0")
    cell.click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Sharp on secret-set-0")


def test_the_board_and_its_charts_follow_the_results(scored_track, page_for):
    board, pictures = page_for(None), page_for(None)
    board.goto(scored_track.path)
    pictures.goto(f"{scored_track.path}/datasets")
    expect(board.get_by_text("No entry is ranked yet")).to_be_visible()
    scored_track.enter("Early", (0.5, -2, 0))
    names = pictures.locator("#heat .role-axis-label text", has_text=re.compile("[a-z]"))
    expect(names).to_have_text(["Early (leader)"])
    scored_track.enter("Better", (0.9, -1, 1))
    expect(board.locator("tbody .entry")).to_have_text(["Better", "Early"])
    expect(board.get_by_role("img", name="down 1")).to_be_visible()
    expect(names).to_have_text(["Better (leader)", "Early"])


def test_sorting_and_filtering_without_javascript(busy_arena, page_for):
    page = page_for(None, java_script_enabled=False)
    page.goto(busy_arena.path)
    page.get_by_role("link", name="Simplicity").click()
    page.get_by_label("Task").select_option("Exact")
    page.get_by_role("button", name="Filter").click()
    expect(page).to_have_url(re.compile(r"task=Exact.*sort=simplicity"))
    assert page.locator("tbody .entry").all_inner_texts() == ["Plain", "Sharp", LINK]
