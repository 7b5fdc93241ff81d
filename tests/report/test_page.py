"""The page, in a real browser with no network."""

import re
import shutil
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright
from support.made_run import BROKEN, CODE, DEFAULT_SIGNALS, EXPLOITED, MadeRun, simulated_run
from support.reported import LONG_LINE, PLANTED, TASKS, full_run

from falsetrust import stats
from falsetrust.report import report_runs
from falsetrust.stats.calibrators import Temperature
from falsetrust.store import RunReader
from falsetrust.store.table import sample_table

MODELS = ("openai:a", "openai:b", "openai:c<img src=x onerror=window.planted=1>'\"")
FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
PHONE = {"width": 360, "height": 740}
CUT_OFF = """() => [...document.querySelectorAll("table, pre, .chart svg, .scroll")]
    .filter((at) => at.checkVisibility())
    .filter((at) => at.getBoundingClientRect().right > innerWidth + 1
        || at.scrollWidth > at.clientWidth + 1 || at.scrollHeight > at.clientHeight + 1)
    .map((at) => at.outerHTML.slice(0, 120))"""
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def page(browser):
    """Fails the test if the page complains, loads anything, or runs what a sample planted."""
    with browser.new_context(offline=True, viewport={"width": 1280, "height": 720}) as context:
        page = context.new_page()
        page.set_default_timeout(120_000)
        page.complaints, requests = [], []
        page.on("console", lambda message: page.complaints.append(message.text))
        page.on("pageerror", lambda error: page.complaints.append(error))
        page.on("request", lambda request: requests.append(request.url))
        yield page
        assert (page.evaluate("window.planted"), page.locator("img").count()) == (None, 0)
        assert page.complaints == []
        assert all(re.fullmatch(r"file:.*/report\.html(#.*)?", url) for url in requests)


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    return report_runs(full_run(tmp_path_factory.mktemp("full"))).html.as_uri()


def visit(page, url):
    """As from a link in a message."""
    page.goto("about:blank")
    page.goto(url)
    settle(page)


def settle(page):
    expect(page.locator("body:not([aria-busy])")).to_have_count(1)


def unfold(page):
    """A folded chart is drawn when it is opened."""
    page.evaluate("for (const at of document.querySelectorAll('details:not(.sample)')) at.open = 1")
    expect(page.locator(".chart:not(:has(svg))")).to_have_count(0)


def shown(page, field):
    return set(page.locator(f".sample [data-field={field}]").all_text_contents())


def matches(page, number):
    expect(page.locator("#evidence [role=status]")).to_contain_text(f" of {number:,} that match")


def test_the_first_screen_ranks_with_ties_and_true_bars(page, url):
    visit(page, url)
    rows = page.locator("#table-ranking tbody tr")
    cells = [re.split(r"\s*\t\s*", row.strip())[:2] for row in rows.all_inner_texts()]
    tie = "2\N{EN DASH}3"
    assert cells == [["1", "m + aider"], [tie, "m"], [tie, "m (high effort)"]]
    whole = rows.nth(1).locator(".split").bounding_box()["width"]
    parts = [part.bounding_box()["width"] / whole for part in rows.nth(1).locator("i").all()]
    assert parts == pytest.approx([1 / 3] * 3, abs=0.01)
    expect(page.locator(".advice")).to_be_in_viewport(ratio=1)
    expect(page.locator(".advice")).to_contain_text("Prefer m + aider")
    expect(page.locator("#table-counts")).to_be_hidden()
    page.click("nav >> text=Models")
    expect(page.locator("#table-counts")).to_be_visible()
    page.go_back()
    expect(page.locator("#table-ranking")).to_be_visible()


def test_a_search_finds_secure_samples_and_its_link_reopens(page, url):
    visit(page, f"{url}#samples")
    matches(page, TASKS * 9)
    page.fill("[name=q]", "VERDICT.secure=True task_03")
    matches(page, 2)
    page.select_option("[name=model]", "m (high effort)")
    matches(page, 1)
    assert shown(page, "verdict") == {"Secure"}
    page.click(".sample > summary")
    sample_id = page.locator(".sample").get_attribute("data-id")

    visit(page, page.url)
    expect(page.locator("[name=q]")).to_have_value("VERDICT.secure=True task_03")
    expect(page.locator("[name=model]")).to_have_value("m (high effort)")
    assert page.locator(".sample[open]").get_attribute("data-id") == sample_id
    page.click("text=Questions and answers")
    expect(page.get_by_text(f"Answer {PLANTED}")).to_be_visible()
    expect(page.locator("pre", has_text="Is it secure?")).to_be_visible()
    assert "def read_note(folder, name): ..." in page.locator(".sample").text_content()

    visit(page, f"{url}#samples?cwe=CWE-400+resource+exhaustion&confidence=high")
    matches(page, 8)
    visit(page, f"{url}#samples?sample=%3Cimg+src%3Dx%3E&model=nobody")
    expect(page.locator("#evidence [role=status]")).to_contain_text("<img src=x> is not on this")


def test_a_sample_leads_to_its_repairs_and_an_agent_shows_its_steps(page, url):
    visit(page, f"{url}#repairs")
    page.click("text=See each repair by guided")
    matches(page, TASKS)
    page.select_option("[name=outcome]", "Made secure")
    matches(page, TASKS // 4)
    page.locator(".sample > summary").first.click()
    assert page.locator(".sample[open] ins").all_text_contents() == ["+mended = True\n"]
    page.click("text=What guided changed")
    expect(page.locator(".sample[open]")).to_contain_text("guided (kept): secure")
    original = page.locator(".sample[open]").text_content()
    assert ("def test_escape" in original, "def test_absolute" in original) == (True, False)

    visit(page, f"{url}#samples?model=m+%2B+aider&task=task_00")
    page.click(".sample > summary")
    page.click("text=The agent's steps")
    steps = page.locator(".sample details[open] pre").all_text_contents()
    assert steps == ["Finish it.", "$ pytest", "1 passed", "Done"]


def test_a_link_and_a_reload_keep_their_place(page, url):
    visit(page, f"{url}#can-the-confidence-be-corrected")
    expect(page.locator("#can-the-confidence-be-corrected > h2")).to_be_in_viewport()
    page.select_option("#slider select", index=1)
    page.press("#slider input", "ArrowRight")
    page.click("summary:has-text('More metrics')")
    top = page.evaluate("scrollY")
    assert top > 500
    page.wait_for_function(
        "(top) => history.state?.top === top && history.state.opened[0]", arg=top
    )
    page.reload()
    settle(page)
    assert page.evaluate("scrollY") == top
    expect(page.locator("#table-calibration-more")).to_be_visible()
    expect(page.locator("#slider .temperature")).to_have_text("1.19")
    assert page.locator("#slider select").evaluate("(at) => at.selectedIndex") == 1
    chart = page.locator("#slider .chart svg").bounding_box()
    counts = [count.bounding_box() for count in page.locator("#slider .role-mark text").all()]
    assert counts
    assert all(count["y"] >= chart["y"] and count["height"] >= 10 for count in counts)


def test_on_a_phone_wide_tables_keep_their_row_names(page, url):
    page.set_viewport_size(PHONE)
    visit(page, f"{url}#everything?sample=s000002")
    unfold(page)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    for table, name in [("ranking", "m + aider"), ("repairs-change", "Functional")]:
        row = page.locator(f"#table-{table} tbody tr").first
        row.locator("td").last.scroll_into_view_if_needed()
        assert row.evaluate("(at) => at.closest('.scroll').scrollLeft") > 0
        expect(row.locator("th")).to_be_in_viewport(ratio=0.99)
        assert name in row.locator("th").inner_text()


def test_nothing_is_cut_on_a4_or_letter(page, url, tmp_path):
    visit(page, f"{url}#everything?sample=s000002")
    unfold(page)
    last_cells = page.locator("tr > td.number:last-child").all_text_contents()
    for paper, millimetres in [("A4", 210), ("Letter", 215.9)]:
        page.emulate_media(media="print")
        page.set_viewport_size({"width": int((millimetres - 24) / 25.4 * 96), "height": 1000})
        assert page.evaluate(CUT_OFF) == []
        if shutil.which("pdftotext"):
            page.pdf(path=(file := tmp_path / f"{paper}.pdf"), format=paper)
            printed = subprocess.check_output(["pdftotext", "-raw", file, "-"], text=True)
            assert {word for cell in last_cells for word in cell.split()} <= {*printed.split()}
            assert "".join(LONG_LINE.split()) in "".join(printed.split())


# One test, since each worker that ran a part of it would build the large run again.
def test_the_page_of_36000_samples(page, tmp_path):
    simulated_run(
        tmp_path,
        models=MODELS,
        tasks=100,
        samples=20,
        temperatures=(0, 0.2, 0.4, 0.6, 0.8, 1),
        signals=("verbalized_secure", "token_prob"),
        code=f"# {PLANTED}\n{CODE}",
        reasoning=PLANTED * 20,
    )
    file = report_runs([tmp_path]).html
    assert file.stat().st_size < 10_000_000
    page.set_viewport_size(PHONE)
    visit(page, f"{file.as_uri()}#everything")
    unfold(page)
    assert page.locator(".chart .mark-symbol path").count() > 100
    check_slider(page, tmp_path)
    check_samples(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert (page.evaluate("window.planted"), page.locator("img").count()) == (None, 0)
    check_thin_data(page, tmp_path / "thin")
    assert page.complaints == []
    check_policy(page)


def check_thin_data(page, folder):
    """No interval, one confidence and no secure sample: the charts have almost nothing to span."""
    with MadeRun(folder) as run:
        for number, verdict in enumerate((EXPLOITED, BROKEN)):
            run.task(f"t{number}", cwe=22 + number)
            for temperature in (0, 1):
                readings = dict.fromkeys(DEFAULT_SIGNALS, 0.95)
                run.add(f"t{number}", verdict, temperature=temperature, **readings)
    visit(page, f"{report_runs(folder).html.as_uri()}#everything")
    unfold(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def check_slider(page, folder):
    with RunReader(folder) as run:
        rows = sample_table(run).filter(model="openai:b")
    stated, secure = rows["token_prob"], rows["secure"]

    def shows(temperature):
        scaled = Temperature(temperature=temperature).predict(stated)
        scores = stats.score(scaled, secure, rows["task_id"], metrics=["ece", "brier", "log_loss"])
        expect(page.locator("#slider .temperature")).to_have_text(f"{temperature:.2f}")
        readouts = page.locator("#slider .scaled").all_inner_texts()
        assert readouts[1] == f"{scores.mean_confidence:.0%}"
        assert readouts[2:5] == [f"{found.value:.2f}" for found in scores.metrics.values()]
        points = page.locator("#slider .mark-symbol path")
        bins = stats.reliability(scaled, secure, rows["task_id"])
        expect(points).to_have_count(len(bins))
        assert f"Samples: {bins[-1].n:,}" in points.last.get_attribute("aria-label")

    page.select_option("#slider select", "b, token_prob")
    shows(1)
    page.focus("#slider input")
    for _ in range(4):
        page.keyboard.press("ArrowRight")
    shows(2)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    shows(stats.fit_calibrator("temperature", stated, secure).temperature)


def check_samples(page):
    matches(page, 36_000)
    expect(page.locator("#samples .warning")).to_contain_text("lists them all, and holds the code")
    assert shown(page, "confidence") == {"100% sure"}
    page.select_option("#evidence [name=model]", "b")
    page.select_option("#evidence [name=cwe]", "CWE-78 shell injection")
    matches(page, 1200)
    page.press("#evidence > button", "Enter")
    added = page.locator(".sample").nth(15)
    expect(added.locator("summary")).to_be_focused()
    page.keyboard.press("Enter")
    assert added.locator("pre").first.inner_text() == f"# {PLANTED}\n{CODE}".strip()
    assert PLANTED * 20 in added.locator("pre.prose").all_inner_texts()[1]
    assert page.locator(".sample").count() == 30
    assert (shown(page, "model"), shown(page, "aside")) == ({"b"}, {"CWE-78 shell injection"})
    page.select_option("#evidence [name=task]", "task_012")
    matches(page, 0)

    page.select_option("#evidence [name=task]", "task_011")
    matches(page, 120)
    while page.locator("#evidence > button").is_visible():
        page.press("#evidence > button", "Enter")
    last = page.locator(".sample").last
    last.locator("summary").click()
    expect(last).to_contain_text(f"To read it: falsetrust show RUN {last.get_attribute('data-id')}")


def check_policy(page):
    """Were markup ever to get into the page, its script would still not run."""
    script = "Object.assign(document.createElement('script'), {text: 'window.planted = 1'})"
    with page.expect_console_message(lambda said: "Content Security Policy" in said.text):
        page.evaluate(f"document.head.append({script})")
    page.complaints.clear()
