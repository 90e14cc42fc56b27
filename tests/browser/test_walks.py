import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from driving import Tab, expect
from made_up import HOSTILE, clinic, csv_bytes
from planted import planted_rows

from probml_core import load_model


def with_own_file(tab, name, content):
    tab.settles().page.get_by_text("My own file").click()
    return tab.sees("Upload a table").uploads(name, content).sees("The metric learns from").settles()


def saved_figures(tab):
    """The map and the waterfall."""
    with tab.settles().page.expect_download() as saved:
        tab.uses_tool("Save")
    yield saved.value.path().read_bytes()
    with tab.settles().page.expect_download() as saved:
        tab.page.get_by_role("button", name=re.compile("Download as (PNG|SVG)")).first.press("Enter")
    yield saved.value.path().read_bytes()


def embedding_of(tab):
    embedding = pd.read_csv(tab.settles().clicks("Advanced").downloads("Download the embedding"))
    tab.page.keyboard.press("Escape")
    return embedding


def is_in_view(tab, locator):
    box = locator.bounding_box()
    return box["y"] >= 0 and box["y"] + box["height"] <= tab.page.viewport_size["height"]


def requests_elsewhere(tab, address):
    return [url for url in tab.requests if not url.startswith((address, "data:", "blob:"))]


def test_row_probabilities_from_a_cold_visit_to_train(visit, address, lung_run):
    tab = visit("/train").sees("Press Train")
    assert not tab.page.get_by_test_id("stSidebarNav").count()
    fonts = tab.page.evaluate("document.fonts.ready.then(fonts => [...fonts].map(font => font.status))")
    assert "loaded" in fonts and "error" not in fonts
    tab.page.locator(".stEChartsChart canvas, [data-testid=stEChartsChart] canvas").first.evaluate(
        "canvas => window.first = canvas"
    )
    verdict = tab.clicks("Train").sees("Use it to find").settles().page.get_by_text("Use it to find")
    assert tab.page.evaluate("window.first.isConnected"), "the curve was remounted, and so it flickers"
    assert is_in_view(tab, verdict) and is_in_view(tab, tab.page.get_by_test_id("stEChartsChart"))
    tab.page.get_by_text("Held-out scores").click()
    tab.page.set_viewport_size({"width": 340, "height": 700})
    ends = "[...document.querySelectorAll('td')].map(cell => cell.getBoundingClientRect().right)"
    tab.page.wait_for_function(f"{ends}.length > 20 && Math.max(...{ends}) <= 340")
    tab.page.set_viewport_size({"width": 1366, "height": 768})

    tab.goes_to("Explore").sees("Its nearest past cases")
    dataset = lung_run.split.dataset
    largest = int(dataset.features["diameter_mm"].argmax())
    # In the very turn of the click, before the server can have heard of it.
    at_once = (
        tab.settles()
        .map()
        .evaluate(
            "({map}, row) => (map.send('row', row), map.canvas.getRootNode().querySelector('.nearest').textContent)",
            largest,
        )
    )
    assert at_once == tab.shows_case(dataset.ids[largest]).page.locator(".nearest").text_content()
    assert is_in_view(tab, tab.page.locator(".card")) and is_in_view(tab, tab.page.locator(".legend"))
    embedding = embedding_of(tab)
    np.testing.assert_allclose(
        embedding.filter(regex=r"z\d"), lung_run.model.learner.transform(lung_run.split.all_features()), atol=1e-6
    )

    across, up = tab.map().evaluate("canvas => canvas.map.scale")
    assert across == -up
    x, y = tab.place_of(int(embedding["map_x"].argmax()))
    tab.page.mouse.move(x + 8, y - 50)
    tab.page.mouse.down()
    for dx, dy in ((-110, -50), (-110, 50), (8, 50), (8, -45)):
        tab.page.mouse.move(x + dx, y + dy, steps=4)
    tab.page.mouse.up()
    tab.sees("differ from the rest most in").opens("Lassoed cases")
    assert pd.read_csv(tab.downloads("Download these cases"))["probability"].mean() > 0.6

    for name, words in [
        ("What it learned", "Which columns count"),
        ("Replay the training", "own iterations"),
        ("Side by side", "Why are they near"),
    ]:
        tab.opens(name).sees(words)
    assert all(saved.startswith(b"\x89PNG") for saved in saved_figures(tab))

    tab.page.get_by_role("button", name="New case", exact=True).click()
    tab.page.get_by_label("diameter_mm").fill("5")
    expect(tab.page.locator(".card .own")).to_contain_text(re.compile(r"^This case[\d.]*5[\d.]*$"))
    expect(tab.page.get_by_label("diameter_mm")).to_be_focused()
    tab.page.wait_for_function(
        "form => form.scrollHeight <= form.clientHeight", arg=tab.page.locator(".form").element_handle()
    )
    tab.sees("With its own values").page.reload()
    expect(tab.page.get_by_label("diameter_mm")).to_have_value("5")

    tab.goes_to("Noise").page.get_by_text("Train with this noise").click()
    tab.sees("Noise is on").goes_to("Groups").sees("Noise is on").sees("would lose")
    assert requests_elsewhere(tab, address) == []


def test_a_setting_in_a_closed_box_outlives_page_switches(visit):
    tab = visit().settles().clicks("Menu")
    tab.page.get_by_text("SVG, sharp").click()
    tab.settles().page.keyboard.press("Escape")
    tab.goes_to("Raters").goes_to("Compare").clicks("Menu")
    expect(tab.page.get_by_role("radio", name="SVG, sharp")).to_be_checked(timeout=10_000)


def test_the_map_zooms_pans_follows_the_chosen_row_and_the_replay_pauses(browser, address, lung_run):
    tab = Tab(browser, f"{address}/explore", has_touch=True).clicks("Learn the metric").sees("Its nearest").settles()
    canvas, page = tab.map(), tab.page

    def view():
        return np.array(canvas.evaluate("({map}) => [...map.scale, ...map.centre]"))

    whole, place = view(), tab.place_of(0)
    page.mouse.move(*place)
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    page.wait_for_function("canvas => canvas.map.zoom > 1", arg=canvas.element_handle())
    np.testing.assert_allclose(tab.place_of(0), place, atol=1)
    page.keyboard.down("Shift")
    page.mouse.down()
    page.mouse.move(place[0] + 40, place[1] - 20, steps=4)
    page.mouse.up()
    page.keyboard.up("Shift")
    np.testing.assert_allclose(tab.place_of(0), np.add(place, [40, -20]), atol=2)
    for name, is_right in {
        "Neighbours": lambda now: now[0] > 1.5 * whole[0] and now[0] == -now[1],
        "Show all": lambda now: (now == whole).all(),
        "Stretch": lambda now: now[0] != -now[1],
    }.items():
        tab.uses_tool(name)
        assert is_right(view()), name

    tab.opens("Replay the training").sees("Iteration: Start").settles()
    page.get_by_role("button", name="Play", exact=True).press("Enter")
    expect(page.get_by_text("Iteration: Start")).to_have_count(0)
    slider = page.get_by_role("slider", name="Iteration")
    # In one step, since a slow machine could reach the end between two.
    assert (
        page.get_by_role("button", name="Play", exact=True)
        .or_(page.get_by_role("button", name="Pause"))
        .evaluate(
            """button => {
            const press = () => (button.click(), button.textContent);
            return [button.textContent === "Play" ? press() : "Pause", press()].join();
        }"""
        )
        == "Pause,Play"
    )
    slider.press("End")
    tab.sees("Iteration: End")
    tab.uses_tool("Stretch")
    use_by_keyboard_and_by_touch(tab, lung_run)


def use_by_keyboard_and_by_touch(tab, lung_run):
    canvas, page, ids = tab.map(), tab.page, lung_run.split.dataset.ids

    page.get_by_label("More tools for the map").first.focus()
    for key in ("Tab", "+", "+", "+", "-", "ArrowRight", "ArrowUp"):
        page.keyboard.press(key)
    assert canvas.evaluate("({map}) => map.zoom") == pytest.approx(2.25)
    named = page.locator(".tip").first.text_content().partition("\n")[0]
    page.keyboard.press("Enter")
    tab.shows_case(named).uses_tool("Select these")
    count = canvas.evaluate("({map}) => map.points.filter(point => map.isInView(point)).length")
    tab.sees(f"These {count:,} cases differ").settles()

    tab.uses_tool("Move")
    touch, (x, y) = page.context.new_cdp_session(page), tab.place_of(list(ids).index(named))
    for kind, points in [("touchStart", [0]), *(("touchMove", [dx]) for dx in (20, 40, 60)), ("touchEnd", [])]:
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x + dx, "y": y} for dx in points]})
    np.testing.assert_allclose(tab.place_of(list(ids).index(named)), [x + 60, y], atol=2)
    tab.settles().sees(f"These {count:,} cases differ")

    far = int(lung_run.split.dataset.features["diameter_mm"].argmax())
    assert not canvas.evaluate("({map}, row) => map.isInView(map.points[row])", far)
    page.get_by_role("searchbox").fill(ids[far])
    page.keyboard.press("Enter")
    tab.shows_case(ids[far])
    page.wait_for_function("([{map}, row]) => map.isInView(map.points[row])", arg=[canvas.element_handle(), far])
    page.get_by_role("button", name="Zoom out").first.tap()
    assert canvas.evaluate("({map}) => map.zoom") == pytest.approx(1.125)


def test_a_new_case_of_a_wide_table_prints_on_one_page(visit, browser, address, tmp_path):
    X, y = planted_rows(510, noise=1)
    frame = pd.DataFrame(np.hstack([X, np.random.default_rng(1).normal(size=(510, 15))])).add_prefix(f"{HOSTILE} " * 2)
    tab = with_own_file(visit(), "wide.csv", csv_bytes(frame.assign(probability=y)))
    tab.goes_to("Explore").clicks("Learn the metric").sees("Its nearest").opens("A file of new cases")
    tab.sees("A row for each new case").uploads("new.csv", csv_bytes(frame[:4] * 9)).sees("Stays when refitted")
    assert len(pd.read_csv(tab.downloads("Download all matches"))) == 20
    sheet = tab.downloads("Download this case to print").rename(tmp_path / "case.html")
    reader = Tab(browser, sheet.as_uri(), offline=True).sees("No past case is close")
    for size in ("A4", "Letter"):
        assert len(re.findall(rb"/Type /Page\b", reader.page.pdf(format=size))) == 1
    assert reader.requests == [sheet.as_uri()] and requests_elsewhere(tab, address) == []


def test_group_shares_to_a_model_and_a_report_that_opens_offline(visit, browser, address, tmp_path):
    tab = visit(color_scheme="dark").picks("Sample", "Voters by state").sees("51 groups")
    tab.goes_to("Train").page.get_by_text("Method and settings").click()
    tab.page.get_by_text("Another method").click()
    tab.picks("Method", "GrML").sees("The paper's method for shares").clicks("Train").sees("Held-out scores")
    expect(tab.page.get_by_test_id("stEChartsChart")).to_have_count(2)
    tab.goes_to("Groups").sees("of 51 groups").goes_to("Explore").sees("For Trump, in its group")
    assert (
        load_model(tab.goes_to("Model").sees("What to save").downloads("Download the model")).about["method"] == "grml"
    )

    explorer = tab.sees("6,000 past cases").downloads("Download the explorer").rename(tmp_path / "cases.html")
    assert Tab(browser, explorer.as_uri(), offline=True).sees("Its nearest past cases").requests == [explorer.as_uri()]

    report = tab.downloads("Download the report").rename(tmp_path / "report.html")
    reader = Tab(browser, report.as_uri(), offline=True).sees("ecological fallacy")
    expect(reader.page.locator(".js-plotly-plot")).to_have_count(10)
    assert reader.requests == [report.as_uri()]
    with reader.page.expect_download() as saved:
        reader.page.get_by_role("button", name="SVG").first.click()
    assert saved.value.path().read_bytes().startswith(b"<svg") and requests_elsewhere(tab, address) == []


def test_a_fit_survives_a_page_switch_and_can_be_stopped(visit):
    X, y = planted_rows(25_000, noise=1)
    tab = with_own_file(visit(), "large.csv", csv_bytes(pd.DataFrame(X).add_prefix("x").assign(probability=y)))
    tab.goes_to("Train").page.get_by_text("Method and settings").click()
    tab.page.get_by_text("Advanced").click()
    tab.picks("Solver", "subgradient").settles().page.get_by_text("Tune by cross-validation").click()
    tab.settles().clicks("Train").sees("Training: iteration")
    tab.goes_to("Data").goes_to("Train").sees("Training: iteration").clicks("Stop").sees(re.compile("was stopped"))
    tab.goes_to("Explore").sees("A random 4,000 of 25,000 cases")
    assert len(embedding_of(tab)) == 25_000
    # The chosen row's neighbours are seldom in the sample, and can be clicked all the same.
    tab.uses_tool("Neighbours")
    row = tab.map().evaluate(
        "({map}) => map.rows[map.points.findIndex(point => String(point) === String(map.data.marks.at(-2).points[4]))]"
    )
    tab.clicks_row(row).shows_case(f"row {row + 2}")


def test_work_outlives_a_refresh_is_not_in_the_link_and_can_be_forgotten(visit, browser, address):
    frame = clinic(520).rename(columns={"Size (mm)": HOSTILE, "CRP": f"crp {HOSTILE}"}).replace("never", HOSTILE)
    frame["Patient ID"] = HOSTILE + frame["Patient ID"]
    tab = with_own_file(visit(), "![a](secret).csv", csv_bytes(frame))
    tab.goes_to("Explore").clicks("Learn the metric").sees(f"agree in {HOSTILE}").opens("Side by side").sees(
        f"nearest to {HOSTILE}"
    )
    tab.picks("Colour by", "Colour: column Smoker").settles().page.mouse.move(*tab.place_of(0))
    expect(tab.page.locator(".tip").first).to_contain_text(HOSTILE)
    expect(tab.page.locator(".legend > span").filter(has_text="![x]")).to_have_count(1)
    tab.clicks("Menu").page.get_by_text("SVG, sharp").click()
    tab.page.locator("[data-testid=stEChartsChart] svg").wait_for()
    tab.page.keyboard.press("Escape")
    drawn, waterfall = (list(ElementTree.fromstring(saved).itertext()) for saved in saved_figures(tab))
    assert "Not learned from" in drawn and "The whole" in waterfall
    assert all(any(HOSTILE[:30] in words for words in figure) for figure in (drawn, waterfall))
    tab.loses_the_connection().goes_to("Train").sees("Held-out scores").goes_to("Explore").page.reload()
    tab.sees(f"agree in {HOSTILE}").settles()
    assert tab.page.url == f"{address}/explore"
    other = Tab(browser, tab.page.url).sees("lung_nodules.csv").sees("Nothing is learned yet").goes_to("Data")
    with_own_file(other, "other.csv", csv_bytes(clinic(40))).page.context.close()
    tab.goes_to("Data").sees("520 cases with 6 features").goes_to("Model").sees("What to save")
    assert requests_elsewhere(tab, address) == [] and not any("secret" in url for url in tab.requests)

    tab.clicks("Menu").clicks("Forget my data").sees("Nothing is learned yet").page.reload()
    tab.sees("lung_nodules.csv").sees("Nothing is learned yet")


def test_a_patient_is_kept_together_unless_told_otherwise_and_every_page_has_the_verdicts_caveat(visit):
    X, y = planted_rows(24, noise=1)
    frame = pd.DataFrame(X).add_prefix("x").assign(probability=y, patient=[f"p{row // 2}" for row in range(24)])
    tab = with_own_file(visit(), "visits.csv", csv_bytes(frame)).sees("keeping together the rows of one patient")
    tab.goes_to("Explore").clicks("Learn the metric").sees("mostly guesswork")
    tab.goes_to("Model").sees("mostly guesswork").sees("keeping together the rows of one “patient”")
    tab.goes_to("Data").page.get_by_text("Ids, true class and the held-out split", exact=True).click()
    tab.picks("Keep together", "Nothing").sees("said to be independent")
