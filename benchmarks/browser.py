"""What a visitor waits for, in Chromium against a newly started app."""

import re
import sys
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from protocol import arguments, synthetic, target

from probml_core.tables.samples import SAMPLES, load_sample

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from driving import Tab, chromium, expect, running_app

# Words that each page writes near its end.
LAST_WORDS = {
    "Data": "The first ",
    "Noise": "your table is never changed",
    "Train": "Held-out scores",
    "Groups": "Large groups say less",
    "Explore": "The rows nearest to",
    "Compare": "Press Compare",
    "Model": "Repeat this run",
}
WATCH = """words => {
    window.waited = new Promise(resolve => addEventListener('pointerup', event => {
        const maps = () => [...document.querySelectorAll('div')].filter(
            each => each.shadowRoot?.querySelector('canvas')?.map?.places);
        const bounds = () => String(maps()[1]?.shadowRoot.querySelector('canvas').map.data.bounds), before = bounds();
        const mapsAreDrawn = () => words.includes('shrinkage') ? bounds() !== before
            : !words.includes('nearest') || maps().length > 1;
        const look = () => document.body.textContent.includes(words) && mapsAreDrawn()
            ? requestAnimationFrame(() => resolve(performance.now() - event.timeStamp)) : setTimeout(look, 20);
        look();
    }, {once: true, capture: true}));
}"""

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
    """From the click to the frame that shows the words, and on Explore both maps too, by the page's own clock."""
    tab.settles().page.wait_for_timeout(1000)
    tab.page.evaluate(WATCH, words)
    click()
    return _waited(tab)


def _waited(tab):
    """Infinite, if it never came."""
    return tab.page.evaluate("Promise.race([waited, new Promise(end => setTimeout(end, 60000, Infinity))])") / 1000


def link(tab, title):
    return tab.page.get_by_test_id("stTopNavLink").filter(has_text=title, visible=True).first


def _click(tab, ids, axis, end):
    """On a row at an edge of the map, where few others hide it."""
    row = tab.map(0).evaluate(
        """({map}, [axis, end]) => {
            const outermost = map.points.findIndex(point => point[axis] === map.data.bounds[axis][end]);
            return map.rows[map.nearest(map.places[outermost].map(Math.round), 12)];
        }""",
        [axis, end],
    )
    words = f"The rows nearest to {ids[row]},"
    is_chosen = tab.page.get_by_text(words).count()
    return np.nan if is_chosen else seconds_until(tab, words, lambda: tab.clicks_row(0, row))


def _turn(tab, share):
    expect(tab.page.get_by_text("Judging this metric")).to_have_count(0)
    box = tab.page.get_by_test_id("stSlider").first.bounding_box()
    place = box["x"] + share * box["width"], box["y"] + box["height"] - 20
    return seconds_until(tab, "shrinkage", lambda: tab.page.mouse.click(*place))


def _report(what, waits):
    target(f"  {what}, median ({np.nanmin(waits):.2f} to {np.nanmax(waits):.2f})", np.nanmedian(waits), most=0.3)


def measure_sample(browser, name):
    dataset = load_sample(name)
    with running_app() as address:
        tab = Tab(browser, address).picks("Sample", SAMPLES[name].title).sees(f"{name}.csv").goes_to("Train")
        target(f"{name}: first Train", seconds_until(tab, "Held-out scores", tab.button("Train").click), most=3)
        for visit in ("first", "second"):
            waits = {title: seconds_until(tab, words, link(tab, title).click) for title, words in LAST_WORDS.items()}
            slowest = max(waits, key=waits.get)
            target(
                f"  slowest {visit} visit ({slowest}; median {np.median(list(waits.values())):.2f})",
                waits[slowest],
                most=1,
            )
        tab.goes_to("Explore").page.wait_for_timeout(2000)
        _report("click on the map", [_click(tab, dataset.ids, *edge) for edge in product((0, 1), (1, 0))])
        _report("the dial", [_turn(tab, share) for share in (0.15, 0.9, 0.3, 0.75)])
        tab.page.context.close()


def measure_teaching(browser, flags=()):
    """From a key to the frame with the next question, the new count and the new map."""
    with running_app(("--no-browser", *flags)) as address:
        tab = Tab(browser, f"{address}/train")
        for method in ("InML", "ProfileML"):
            tab.goes_to("Train").page.get_by_test_id("stRadio").get_by_text(method, exact=True).click()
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
            "300,000 rows: Train's verdict", seconds_until(tab, "Held-out scores", tab.button("Train").click), most=10
        )
        tab.sees(re.compile("ProfileML (would|was tried)")).clicks("Train").sees("Training")
        waits = [seconds_until(other, LAST_WORDS[title], link(other, title).click) for title in ("Noise", "Data")]
        assert tab.button("Stop").is_enabled(), "it was still training"
        target("  another visitor's page meanwhile", max(waits), most=2)
        started = time.perf_counter()
        tab.clicks("Stop").sees(re.compile("stopped", re.I))
        target("  Stop", time.perf_counter() - started, most=2)
        tab.settles().clicks("Train").sees("Training").sees(re.compile("ProfileML (would|was tried)"))
        print(f"  Explore: {seconds_until(tab, LAST_WORDS['Explore'], link(tab, 'Explore').click):.1f}")
        started = time.perf_counter()
        tab.downloads("Download the embedding")
        target("  the embedding's download", time.perf_counter() - started, most=5)
        second_look = tab.page.get_by_role("tab", name="Labels worth a second look")
        target("  the second look", seconds_until(tab, "Download the ranking", second_look.click), most=10)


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
        if given.only in (None, "sweep"):
            measure_sweep(browser)
