"""The reports as a browser shows them, with no address resolvable."""

import os
import shutil

import pytest

from tests.studies.support import write_study

HOSTILE = "<img src=x onerror=alert(1)>$x^2$"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        assert not os.environ.get("CI"), "CI must install Chromium"
        pytest.skip("needs Chromium on the PATH")
    with playwright.sync_playwright() as driver:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-quic"]
        yield driver.chromium.launch(executable_path=chromium, args=offline)


def open_report(browser, path):
    """Open a page, and check that it stands alone and that nothing in it is cut off."""
    page, events = browser.new_page(viewport={"width": 1280, "height": 800}), []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.goto(path.as_uri())
    assert events == [path.as_uri()]
    assert page.locator("script, img").count() == 0
    overflowing = "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.innerText)"
    assert page.locator("html, .cards section").evaluate_all(overflowing) == []
    assert all(chart.bounding_box()["height"] > 150 for chart in page.locator("svg").all())
    return page


@pytest.mark.draws_charts
def test_the_study_report(browser, project, scheduler):
    sweep = {"axes": {"hope.dropout": [0.1, 0.5]}}
    variants = {"plain": sweep, HOSTILE: sweep | {"hope.head": "mlp"}}
    published = [{"where": {"variant": "plain"}, "macro_f1": 0.5}]
    study = write_study(
        project, base={"dataset": "graph.yml"}, variants=variants, published=published, seeds=[1, 2]
    )
    project.run(*study, "--params", f"cluster.scheduler={scheduler}")
    page = open_report(browser, project.versions("report.html")[0])
    titles = ["Test scores", "Paired differences", "Costs", "hope.dropout on graph.yml"]
    assert page.locator("h3").all_inner_texts() == titles
    assert page.get_by_role("cell", name=f"{HOSTILE}, dropout=0.1").first.is_visible()
    assert page.get_by_role("cell", name="50.00", exact=True).first.is_visible()
    assert HOSTILE in page.locator("svg").text_content()
    page.get_by_text("The tables as LaTeX").click()
    assert page.get_by_text(r"\begin{tabular}").is_visible()


@pytest.mark.draws_charts
def test_the_run_report(browser, project):
    project.run()
    page = open_report(browser, project.versions("report.html")[0])
    models = page.locator("#scores td:first-child").all_inner_texts()
    assert models == ["HOPE on sehgnn", "majority class", "CHoE", "majority class"]
    assert page.locator("svg").count() == 6
