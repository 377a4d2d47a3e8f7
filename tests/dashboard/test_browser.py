"""`streamlit run app.py`, in real Chromium."""

import os
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

import opwatch
from opwatch import examples
from scripts import serving

pytestmark = pytest.mark.skipif(not serving.chromium() and not os.environ.get("CI"), reason="needs chromium on PATH")
expect.set_options(timeout=serving.TIMEOUT_SECONDS * 1000)

POINTS = ".scatterlayer .point"


@pytest.fixture
def url(store):
    with serving.dashboard(
        [sys.executable, "-m", "streamlit", "run", "app.py"], Path(__file__).parents[2], store.path
    ) as url:
        yield url


@pytest.fixture
def page():
    with serving.browser_page(height=1400) as page:
        yield page


def click_point(page, point):
    """Plotly takes the pointer on a layer above its points."""
    box = point.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=3)
    page.locator(".hovertext").wait_for()
    page.mouse.down()
    page.mouse.up()


def test_a_dropped_log_replaces_the_examples_and_is_drawn(url, page, store):
    hosts = set()
    page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
    page.goto(f"{url}/import")
    expect(page.get_by_text("These are examples")).to_be_visible()
    page.locator("input[type=file]").set_input_files(examples.FOLDER / "embedding-cpu-cuda.txt")
    expect(page.get_by_text("48 measurements in 1 run")).to_be_visible()
    assert not store.path.exists()  # a preview stores nothing, and neither do the examples
    page.get_by_role("button", name="Store 48 measurements").click()
    expect(page.get_by_text("Stored 48 measurements")).to_be_visible()
    page.get_by_role("link", name="Latency").click()
    expect(page.locator(POINTS)).to_have_count(48)
    expect(page.get_by_text("These are examples")).to_have_count(0)
    assert list(store.runs()["label"]) == ["embedding-cpu-cuda"]

    page.get_by_role("combobox", name="Device").click()
    page.get_by_role("option", name="cuda").click()
    expect(page.locator(POINTS)).to_have_count(24)
    page.wait_for_url("**device=cuda*")
    page.reload()
    expect(page.locator(POINTS)).to_have_count(24)

    assert hosts - {None} == {"127.0.0.1"}  # no usage statistics
    assert not serving.listens("127.0.0.2", urlsplit(url).port)  # as it would if it were bound to every address


def test_a_run_imported_elsewhere_appears_and_its_regression_opens_its_history(
    url, page, command, load_times, tmp_path
):
    name = "<b>mm</b> **x** [a](b) $y$ :smile: www.example.com"
    load_times("base", {name: 1e-3, "cat": 1e-3})
    page.goto(f"{url}/regressions")
    expect(page.get_by_text("This takes two runs")).to_be_visible()
    (tmp_path / "new.csv").write_text(f"name,seconds\n{name},0.004\ncat,0.001")
    assert command("import", "new.csv").returncode == 0
    expect(page.get_by_role("heading", name="1 of 2 cases slower")).to_be_visible()

    expect(page.locator(".ytick").first).to_have_text(name)
    finding = page.locator("strong").filter(has_text="4.00× slower")
    assert finding.inner_text().replace("\u2060", "").startswith(name)
    expect(finding.locator("a, strong, b")).to_have_count(0)

    page.get_by_role("button", name="Pin these runs").click()
    page.wait_for_url("**base=*")
    pinned = urlsplit(page.url).query
    expect(page.get_by_role("button", name="Pin these runs")).to_have_count(0)

    click_point(page, page.locator(POINTS).first)
    expect(page.get_by_role("heading", name="History")).to_be_visible()
    expect(page.locator(".xtick")).to_have_text(["new", "base"])
    assert "case=" in page.url
    page.go_back()
    expect(page.get_by_role("heading", name="1 of 2 cases slower")).to_be_visible()
    assert pinned in page.url


def test_a_finding_triaged_in_the_page_passes_the_gate_and_back(url, page, command, load_runs, store):
    load_runs(*[1] * 8, {1: 2, 2: 2})
    page.goto(f"{url}/regressions")
    page.get_by_role("button", name="Triage", exact=True).click()
    page.get_by_text("expected", exact=True).click()
    page.get_by_label("Note").fill("**new** kernel")
    page.get_by_label("Link").fill("not a link")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("is not a web address")).to_be_visible()
    page.get_by_label("Link").fill("https://example.org/1")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("heading", name="2 of 12 cases slower, all triaged")).to_be_visible()
    expect(page.get_by_text("Note: **new** kernel")).to_be_visible()
    expect(page.get_by_role("link", name="Link")).to_have_attribute("href", "https://example.org/1")
    assert command("check").returncode == 0

    assert command("triage", opwatch.triaged(store)["finding"][0], "open").returncode == 0
    expect(page.get_by_role("heading", name="2 of 12 cases slower (10 same)")).to_be_visible()
    page.get_by_text("Triaged", exact=True).click()
    page.wait_for_url("**view=triaged*")
    expect(page.get_by_text("Found in r8")).to_contain_text("Note: **new** kernel")
