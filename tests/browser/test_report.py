"""The report in headless Chromium, offline."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import qubo_place as qp
from tests.fakes import Coin

POINTS = np.random.default_rng(0).uniform(0, 1, (12, 2))
HOSTILE = '</script><img src=x onerror="document.title=1">$\\frac{$ {{ 7 * 7 }}'
NAMES = [f"{HOSTILE}{at}" for at in range(12)]
PLACES = qp.KMedian.from_points(POINTS, 2, client_names=NAMES)
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    page, complaints, requests = browser.new_context(offline=True).new_page(), [], []
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("request", lambda request: requests.append(request.url))

    def open_report(source):
        source.report(tmp_path / "page.html")
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield open_report
    assert not complaints
    assert [url for url in requests if not url.startswith("data:")] == [(tmp_path / "page.html").as_uri()]


@pytest.mark.parametrize(
    ("make", "pictures"),
    [
        (lambda: qp.solve(PLACES, "assignment", seed=0), 3),
        (lambda: qp.solve(PLACES, "exhaustive"), 3),
        (lambda: qp.tune(PLACES, seed=0, rounds=12), 3),
        (
            lambda: qp.compare(
                {HOSTILE: PLACES}, {HOSTILE: "neal", "broken": Coin(fault="raise")}, seeds=2, rounds=8
            ),
            2,
        ),
    ],
    ids=["solve", "exhaustive", "tune", "compare"],
)
def test_pictures_load_and_names_stay_text(show, make, pictures):
    page = show(make())
    assert page.evaluate("[...document.images].map((image) => image.naturalWidth > 500)") == [True] * pictures
    assert HOSTILE in page.locator("main").text_content()
    assert (page.locator("script, b").count(), page.title() != "1") == (0, True)
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_the_ring_plays_and_scrubs(show):
    result = qp.solve(qp.TSP.from_points(POINTS, names=NAMES), "ring", seed=0, radius=7)
    page = show(result)
    expect(page.locator("#radius")).to_have_text("7")
    first = page.locator("#ring").screenshot()
    page.locator("#play").click()
    expect(page.locator("#radius")).not_to_have_text("7")
    page.locator("#scrub").fill("59")
    expect(page.locator("#play")).to_have_text("Play")
    expect(page.locator("#learning_rate")).to_have_text("0.06")
    assert float(page.locator("#length").text_content()) == pytest.approx(result.raw_cost, rel=1e-3)
    assert page.locator("#ring").screenshot() != first
