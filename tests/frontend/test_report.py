"""The HTML report, as a browser shows it."""

import shutil

import awkward
import pytest
from support import child, example, network

PHONE, DESK = {"width": 375, "height": 700}, {"width": 1200, "height": 800}
EACH_KIND = "prisoners airport two-symptoms umbrella cart measles flu stopping-distance flat-tyre"
OPEN_ALL = "document.querySelectorAll('details').forEach(each => each.open = true)"


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("there is no Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def show(browser, tmp_path):
    context, events = browser.new_context(offline=True), []

    def show(report, size=DESK):
        (path := tmp_path / "report.html").write_text(report, "utf-8")
        page = context.new_page()
        page.set_viewport_size(size)
        page.on("request", lambda r: r.url == path.as_uri() or events.append(r.url))
        page.on("console", lambda message: events.append(message.text))
        page.on("dialog", lambda dialog: events.append(dialog.message))
        page.goto(path.as_uri())
        return page

    yield show
    context.close()
    assert [event for event in events if not event.startswith("data:")] == []


def test_answers_stand_side_by_side_and_derivations_fold(show):
    page = show(example("alarm").report(["P(Burglary | JohnCalls, MaryCalls)", "P(Alarm)"]))
    exact, symbolic, sampled = cards = page.locator("section .method").all()[:3]
    assert len({card.bounding_box()["y"] for card in cards}) == 1
    assert "0.2842" in exact.text_content() and "118446" in symbolic.text_content()
    assert "±" in sampled.text_content()
    top, bottom = (part.bounding_box() for part in page.locator("mfrac").first.locator("> *").all())
    assert top["y"] + top["height"] <= bottom["y"]
    folded = page.locator(".derivation").last
    assert not folded.locator(".step").first.is_visible()
    short = folded.bounding_box()["height"]
    page.emulate_media(media="print")
    assert folded.bounding_box()["height"] > 5 * short
    page.emulate_media(media="screen")
    folded.locator("summary").first.click()
    assert folded.locator(".step").first.is_visible()


@pytest.mark.parametrize("name", EACH_KIND.split())
def test_a_report_of_each_kind_fits_a_phone(name, show):
    model = example(name)
    page = show(model.report(method="exact", samples=2000), PHONE)
    page.evaluate(OPEN_ALL)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)")[0]
    assert page.locator("section").count() == len(model.queries)


@pytest.mark.parametrize("case", range(9))
def test_names_stay_text(case, show):
    model, queries = list(awkward.models())[case]
    page = show(model.report(queries, method="exact", samples=2000))
    assert page.title() == page.locator("h1").text_content() == awkward.TITLE
    assert page.locator("b, script").count() == 0
    assert all(name in page.locator("body").text_content() for name in awkward.NAMES)


def test_a_wide_picture_scrolls_on_a_phone_and_fits_on_paper(show):
    wide = network(Cause={"p": 0.5}, **{f"Sign{i}": child("Cause", 0.9, 0.2) for i in range(7)})
    page = show(wide.report("P(Cause)", method="exact", samples=2000), PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    width, natural = page.evaluate("[document.images[0].width, document.images[0].naturalWidth]")
    assert width > max(PHONE["width"], natural / 2)
    page.emulate_media(media="print")
    assert page.evaluate("document.images[0].width") <= PHONE["width"]


def test_no_answer_is_cut_off_on_a_desk(show):
    page = show(example("cart").report("filter(position)", method="exact", samples=2000))
    hidden = "grids => grids.map(grid => grid.scrollWidth - grid.clientWidth)"
    assert page.eval_on_selector_all(".method .grid", hidden) == [0, 0, 0]


def test_later_queries_of_a_long_report_get_only_their_answers(monkeypatch):
    monkeypatch.setattr("uncertc.report.page.WORKED_QUERIES", 2)
    measles, derived = example("measles"), []
    explain = measles.explain
    monkeypatch.setattr(measles, "explain", lambda *a, **k: derived.append(a) or explain(*a, **k))
    report = measles.report(["CF(measles)"] * 5, method="exact", samples=2000)
    assert len(derived) == 2
    assert (report.count("<section>"), report.count("<h4>exact")) == (5, 5)
    assert (report.count("<summary>Derivation"), report.count("<h4>sample")) == (2, 2)


def test_a_method_that_would_be_slow_is_left_out():
    chain = {f"X{i}": child(f"X{i - 1}", 0.9, 0.2) for i in range(1, 150)}
    report = network(X0={"p": 0.5}, **chain).report("P(X149)", method="exact", samples=2000)
    assert "Try solve with --method symbolic" in report and "2,000 samples" in report
