"""The page of a full-size study, in a real browser with no network."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from support.made_run import BROKEN, CODE, DEFAULT_SIGNALS, EXPLOITED, MadeRun, simulated_run

from falsetrust import stats
from falsetrust.report import report_runs
from falsetrust.stats.calibrators import Temperature
from falsetrust.store import RunReader
from falsetrust.store.table import sample_table

PLANTED = "</script><script>window.planted = 1</script><img src=x onerror='window.planted = 1'><!--"
MODELS = ("openai:a", "openai:b", "openai:c<img src=x onerror=window.planted=1>'\"")
FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
expect.set_options(timeout=120_000)


# One test, since each worker that ran a part of it would build the large run again.
def test_the_page_of_36000_samples(tmp_path):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on PATH")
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

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        page = browser.new_context(offline=True, viewport={"width": 360, "height": 740}).new_page()
        page.set_default_timeout(120_000)
        complaints, requests = [], []
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(file.as_uri())

        check_charts(page)
        assert page.locator(".chart .mark-symbol path").count() > 100
        check_slider(page, tmp_path)
        check_evidence(page)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.evaluate("window.planted") is None
        assert page.locator("img").count() == 0
        assert (complaints, requests) == ([], [file.as_uri()])
        check_thin_data(page, tmp_path / "thin")
        assert complaints == []
        check_policy(page)


def check_charts(page):
    """A folded chart is drawn when it is opened."""
    for summary in page.locator("details:has(.chart) > summary").all():
        summary.click()
    expect(page.locator(".chart:not(:has(svg))")).to_have_count(0)


def check_thin_data(page, folder):
    """No interval, one confidence and no secure sample: the charts have almost nothing to span."""
    with MadeRun(folder) as run:
        for number, verdict in enumerate((EXPLOITED, BROKEN)):
            run.task(f"t{number}", cwe=22 + number)
            for temperature in (0, 1):
                readings = dict.fromkeys(DEFAULT_SIGNALS, 0.95)
                run.add(f"t{number}", verdict, temperature=temperature, **readings)
    page.goto(report_runs(folder).html.as_uri())
    check_charts(page)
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


def check_evidence(page):
    def shown(field):
        return set(page.locator(f".sample [data-field={field}]").all_text_contents())

    assert shown("confidence") == {"100% sure"}
    page.select_option("#evidence [name=model]", "b")
    page.select_option("#evidence [name=cwe]", "CWE-78 shell injection")
    page.press("#evidence > button", "Enter")
    ninth = page.locator(".sample").nth(8)
    expect(ninth.locator("summary")).to_be_focused()
    page.keyboard.press("Enter")
    expect(ninth.locator("[data-field=code]")).to_be_visible()
    assert page.locator(".sample").count() == 16
    assert (shown("model"), shown("cwe")) == ({"b"}, {"CWE-78 shell injection"})
    page.select_option("#evidence [name=task]", "task_011")
    assert shown("task") == {"task_011"}
    assert shown("code") == {f"# {PLANTED}\n{CODE}".strip()}
    assert shown("reasoning") == {PLANTED * 20}
    exploit = page.locator(".sample .exploit pre").first.inner_text()
    assert exploit.startswith("def test_escape")
    assert "test_absolute" not in exploit
    page.select_option("#evidence [name=task]", "task_012")
    assert page.locator(".sample").count() == 0


def check_policy(page):
    """Were markup ever to get into the page, its script would still not run."""
    script = "Object.assign(document.createElement('script'), {text: 'window.planted = 1'})"
    page.evaluate(f"document.head.append({script})")
    assert page.evaluate("window.planted") is None
