"""What a visitor waits for, in Chromium against a newly started app."""

import re
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from panels import crowd
from protocol import arguments, dataset_of, seconds, synthetic, target

from probml_core.explorer.page import render_explorer
from probml_core.inspection.past import Past
from probml_core.model import fit_model
from probml_core.studies.fitting import Training
from probml_core.studies.run import train
from probml_core.tables.labels import Probability
from probml_core.tables.samples import SAMPLES, load_sample

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from driving import Tab, chromium, expect, running_app

# Words that each page writes near its end.
LAST_WORDS = {
    "Data": "The first ",
    "Noise": "your table is never changed",
    "Train": "Held-out scores",
    "Groups": "Large groups say less",
    "Explore": "Its nearest past cases",
    "Compare": "Press Compare",
    "Model": "Repeat this run",
}
# Without words, it waits for a new map. Explore's map and card are in a shadow root.
WATCH = """words => {
    window.waited = new Promise(resolve => addEventListener('pointerup', event => {
        const view = () => [...document.querySelectorAll('div')].find(
            each => each.shadowRoot?.querySelector('canvas')?.map?.places)?.shadowRoot;
        const bounds = () => String(view()?.querySelector('canvas').map.data.bounds), before = bounds();
        const text = () => document.body.textContent + view()?.querySelector('.card')?.textContent;
        const look = () => (words ? text().includes(words) : bounds() !== before)
            ? requestAnimationFrame(() => resolve(performance.now() - event.timeStamp)) : setTimeout(look, 20);
        look();
    }, {once: true, capture: true}));
}"""

# The page's own clock, from an action to the frame that shows its answer.
ANSWER = """([name, value]) => new Promise(resolve => {
    const started = performance.now();
    answer(name, value);
    requestAnimationFrame(() => setTimeout(() => resolve((performance.now() - started) / 1000)));
})"""

WATCH_AN_ANSWER = """withMap => {
    const question = () => document.querySelector('[role=tabpanel] h4').textContent;
    const map = () => [...document.querySelectorAll('div')].map(each => each.shadowRoot?.querySelector('canvas')?.map)
        .find(Boolean)?.data;
    const [asked, drawn] = [question(), map()];
    window.waited = new Promise(resolve => addEventListener('keydown', event => {
        const look = () => question() !== asked && (!withMap || map() !== drawn)
            ? requestAnimationFrame(() => resolve(performance.now() - event.timeStamp)) : setTimeout(look, 10);
        look();
    }, {once: true, capture: true}));
}"""

INML_IS_DRAWN = """() => [...document.querySelectorAll('[data-testid=stEChartsChart] canvas')].some(canvas => {
    const pixels = canvas.width && canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data;
    return pixels && new Uint32Array(pixels.buffer).includes(0xFFB27200);  // Its colour, with the bytes reversed.
})"""


def seconds_until(tab, words, click):
    """From the click to the frame that shows the words, by the page's own clock."""
    tab.settles().page.wait_for_timeout(1000)
    tab.page.evaluate(WATCH, words)
    click()
    return _waited(tab)


def _waited(tab):
    """Infinite, if it never came."""
    return tab.page.evaluate("Promise.race([waited, new Promise(end => setTimeout(end, 60000, Infinity))])") / 1000


def seconds_to_page(tab, name):
    return seconds_until(tab, LAST_WORDS[name], tab.settles().link_to(name).click)


def _click(tab, ids, axis, end):
    """On a row at an edge of the map, where few others hide it."""
    row = tab.map().evaluate(
        """({map}, [axis, end]) => {
            const outermost = map.points.findIndex(point => point[axis] === map.data.bounds[axis][end]);
            return map.rows[map.nearest(map.places[outermost].map(Math.round), 12)];
        }""",
        [axis, end],
    )
    card = tab.page.locator(".card").text_content()
    return np.nan if ids[row] in card else seconds_until(tab, ids[row], lambda: tab.clicks_row(row))


def _turn(tab, share):
    expect(tab.page.get_by_text("Judging this metric")).to_have_count(0)
    box = tab.page.get_by_test_id("stSlider").first.bounding_box()
    place = box["x"] + share * box["width"], box["y"] + box["height"] - 20
    return seconds_until(tab, "", lambda: tab.page.mouse.click(*place))


def _report(what, waits, most):
    target(f"  {what}, median ({np.nanmin(waits):.2f} to {np.nanmax(waits):.2f})", np.nanmedian(waits), most=most)


def measure_sample(browser, name):
    dataset = load_sample(name)
    with running_app() as address:
        tab = Tab(browser, address).picks("Sample", SAMPLES[name].title).sees(f"{name}.csv").goes_to("Train")
        target(f"{name}: first Train", seconds_until(tab, "Held-out scores", tab.button("Train").click), most=3)
        for visit in ("first", "second"):
            waits = {title: seconds_to_page(tab, title) for title in LAST_WORDS}
            slowest = max(waits, key=waits.get)
            target(
                f"  slowest {visit} visit ({slowest}; median {np.median(list(waits.values())):.2f})",
                waits[slowest],
                most=1,
            )
        tab.goes_to("Explore").page.wait_for_timeout(2000)
        _report("click on the map", [_click(tab, dataset.ids, *edge) for edge in product((0, 1), (1, 0))], 0.1)
        tab.clicks("Advanced").sees("From alike in outcome")
        _report("the dial", [_turn(tab, share) for share in (0.15, 0.9, 0.3, 0.75)], 0.3)
        tab.page.context.close()


def measure_teaching(browser, flags=()):
    """From a key to the frame with the next question, the new count and the new map."""
    with running_app(("--no-browser", *flags)) as address:
        tab = Tab(browser, f"{address}/train")
        for method in ("InML", "ProfileML"):
            tab.goes_to("Train").page.get_by_text("Method and settings").click()
            tab.page.get_by_test_id("stRadio").get_by_text(method, exact=True).click()
            tab.settles().clicks("Train").sees(f"{method}, ").sees("Held-out scores").page.wait_for_timeout(4000)
            tab.goes_to("Teach").sees("alike?")
            waits = [_answer(tab, key, with_map=True) for key in "annanaanna"]
            target(
                f"Teach {' '.join(flags[:1])}: a pair on {method} (median {np.median(waits):.2f})", max(waits), most=0.5
            )
        tab.page.get_by_role("tab", name="Label a case").click()
        waits = [_answer(tab.sees("would you give"), key, with_map=False) for key in "1425314253"]
        target(f"  a label (median {np.median(waits):.2f})", max(waits), most=0.5)
        tab.page.context.close()


def _answer(tab, key, with_map):
    tab.settles().page.wait_for_timeout(500)
    tab.page.evaluate(WATCH_AN_ANSWER, with_map)
    tab.page.keyboard.press(key)
    return _waited(tab)


def measure_large(browser):
    """A table of 300,000 × 12, and meanwhile a second visitor with a browser context of their own."""
    X, y = synthetic(300_000, 12)
    content = pd.DataFrame(X).add_prefix("x").assign(probability=y).round(4).to_csv(index=False).encode()
    with running_app() as address:
        tab, other = Tab(browser, address), Tab(browser, address).settles()
        tab.settles().page.get_by_text("My own file").click()
        tab.sees("Upload a table").uploads("large.csv", content).sees("The metric learns from").goes_to("Train")
        target(
            "300,000 rows: Train's verdict", seconds_until(tab, "Held-out scores", tab.button("Train").click), most=8
        )
        tab.sees(re.compile("Use ProfileML|ProfileML was tried")).clicks("Train").sees("Training")
        waits = [seconds_to_page(other, title) for title in ("Noise", "Data")]
        assert tab.button("Stop").is_enabled(), "it was still training"
        target("  another visitor's page meanwhile", max(waits), most=2)
        started = time.perf_counter()
        tab.clicks("Stop").sees(re.compile("stopped", re.I))
        target("  Stop", time.perf_counter() - started, most=2)
        tab.settles().clicks("Train").sees("Training").sees(re.compile("Use ProfileML|ProfileML was tried"))
        print(f"  Explore: {seconds_to_page(tab, 'Explore'):.1f}")
        tab.clicks("Advanced").sees("Download the embedding")
        started = time.perf_counter()
        tab.downloads("Download the embedding")
        target("  the embedding's download", time.perf_counter() - started, most=5)
        tab.page.keyboard.press("Escape")
        second_look = tab.page.get_by_role("radio", name="Labels worth a second look")
        target("  the second look", seconds_until(tab, "Download the ranking", second_look.click), most=10)


def measure_raters(browser):
    content = crowd(100_000, 1000).to_csv(index=False).encode()
    with running_app() as address:
        tab = Tab(browser, address)
        tab.settles().page.get_by_text("My own file").click()
        tab.sees("Upload a table").uploads("crowd.csv", content).sees("20,000 cases")
        waited = seconds_until(tab, "The most disputed first", tab.settles().link_to("Raters").click)
        target("Raters, with 100,000 answers of 1,000", waited, most=5)


def measure_explorer(browser):
    """ProfileML's file for 20,000 cases of 20 columns, opened from disk."""
    X, y = synthetic(20_000, 20)
    frame = pd.DataFrame(X).add_prefix("x").round(3).assign(p=y, case=[f"C{row}" for row in range(len(X))])
    dataset = dataset_of(frame, Probability("p"), id="case")
    model = fit_model(train(dataset, Training("profile", tune=False)))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cases.html")
        making = seconds(lambda: path.write_text(render_explorer(Past.of_dataset(model, dataset)), "utf-8"))
        print(f"The explorer of 20,000 cases: {path.stat().st_size / 2**20:.0f} MB, made in {making:.1f} s")
        page = Tab(browser, path.as_uri()).sees("Its nearest past cases").page
        target("  opening", page.evaluate("performance.now()") / 1000, most=3)
        found = [page.evaluate(ANSWER, ["find", name]) for name in frame["case"][::1000]]
        target(f"  finding a case (median {np.median(found):.3f})", max(found), most=0.1)
        page.evaluate(ANSWER, ["form", True])
        typed = [page.evaluate(ANSWER, ["values", {"x0": value}]) for value in np.linspace(-2, 2, 20)]
        target(f"  a typed value (median {np.median(typed):.3f})", max(typed), most=0.1)


def measure_sweep(browser):
    with running_app() as address:
        tab = Tab(browser, f"{address}/noise").settles()
        tab.page.get_by_role("tab", name="How bad can it get?").click()
        tab.sees("Run a sweep").settles().page.wait_for_timeout(1000)
        assert not tab.page.evaluate(INML_IS_DRAWN)
        tab.clicks("Run the sweep")
        started = time.perf_counter()
        tab.page.wait_for_function(INML_IS_DRAWN, polling=100)
        target("Default sweep: first point", time.perf_counter() - started, most=3)
        tab.page.get_by_text("InML clearly beats").wait_for()
        target("  all 300 fits", time.perf_counter() - started, most=50)


if __name__ == "__main__":
    given = arguments(__doc__, data=False, only=None)
    with chromium() as browser:
        for name in SAMPLES:
            if given.only in (None, name):
                measure_sample(browser, name)
        if given.only in (None, "teach"):
            measure_teaching(browser)
            measure_teaching(browser, ("--project", "work.probmlproj"))
        if given.only in (None, "large"):
            measure_large(browser)
        if given.only in (None, "raters"):
            measure_raters(browser)
        if given.only in (None, "explorer"):
            measure_explorer(browser)
        if given.only in (None, "sweep"):
            measure_sweep(browser)
