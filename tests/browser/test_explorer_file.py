"""The explorer's file, opened from disk. Its script has to give what `probml apply` and `probml similar` give."""

import numpy as np
import pandas as pd
import pytest
from driving import Tab, expect
from invariants.product import probml, written
from made_up import HOSTILE, ONE_SPLIT, cases, dataset_of, quick_model
from made_up_cases import claims

from probml_core.explorer.page import render_explorer
from probml_core.inspection.past import Past
from probml_core.model_file import save_model
from probml_core.studies.fitting import Training
from probml_core.tables.labels import OrderedClass, Raters, Votes
from probml_core.tables.samples import SAMPLES
from probml_core.teaching.source import Source

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

TYPED = """values => {
    const [{ predicted, isUnusual }, card] = [applyModel(typing.model, values), newCard(values)];
    return { predicted, isUnusual, nearest: card.nearest.map(other => other.row), said: [card.forecast, card.summary] };
}"""


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a model's explorer of a dataset. No page may make a request, or fail."""
    tabs, errors = [], []

    def opened(model, dataset, **options):
        (path := tmp_path / f"{len(tabs)}.html").write_text(render_explorer(Past.of_dataset(model, dataset)), "utf-8")
        tabs.append(Tab(browser, path.as_uri(), offline=True, **options))
        tabs[-1].page.on("pageerror", errors.append)
        return tabs[-1]

    yield opened
    assert not errors and all(len([url for url in tab.requests if url[:5] != "data:"]) == 1 for tab in tabs)


def by_the_commands(model, dataset, new, folder):
    """What `apply` and `similar` write. The past cases are named by their places."""
    save_model(model, folder / "model")
    past = written(dataset.table.to_frame().assign(place=range(len(dataset.table))), folder / "past.csv")
    probml("apply", folder / "model", written(new, folder / "new.csv"), "-o", folder / "scored.csv")
    probml("similar", folder / "model", folder / "new.csv", "--among", past, "--id", "place", "-o", folder / "near.csv")
    return pd.read_csv(folder / "scored.csv"), pd.read_csv(folder / "near.csv")["match_id"].to_numpy().reshape(-1, 5)


def assert_same_as_the_commands(tab, model, dataset, new, folder):
    scored, nearest = by_the_commands(model, dataset, new, folder)
    found = [tab.page.evaluate(TYPED, row) for row in new.astype(object).where(new.notna(), None).to_dict("records")]
    predicted = scored.filter(like="predicted_probability").to_numpy()
    np.testing.assert_allclose([own["predicted"] for own in found], predicted, atol=1e-7)
    assert [own["nearest"] for own in found] == nearest.tolist()
    assert [own["isUnusual"] for own in found] == scored["unusual"].tolist()
    book, predicted = Past.of_dataset(model, dataset).book, predicted if model.classes else predicted[:, 0]
    ranges = model.forecaster.ranges_in_words(predicted, scored["unusual"].to_numpy())
    for own, words, ends, rows in zip(found, model.naming.in_words(predicted), ranges, nearest, strict=True):
        forecast, summary = own["said"]
        assert (forecast["words"], forecast["range"]) == (words, ends)
        # A mean that ends in a half is rounded up in the browser, and to the even in Python.
        assert summary == book.summary(rows) or (
            summary[:10] == "On average" and summary[:14] == book.summary(rows)[:14]
        )


def shuffled(features, count=12):
    """Each column's own values in new combinations, with a gap in each of some cases, and one far out."""
    rng = np.random.default_rng(0)
    new = pd.DataFrame({name: rng.choice(values, count) for name, values in features.items()})
    new = new.mask(np.eye(*new.shape, dtype=bool))
    new.loc[count - 1, new.select_dtypes("number").columns[0]] = 1e4
    return pd.concat([features[:3], new], ignore_index=True)


@pytest.mark.parametrize("name", [name for name, own in SAMPLES.items() if not own.setup.text])
def test_on_every_sample_a_typed_case_gets_what_the_commands_give(name, sample, opened, tmp_path):
    dataset = sample(name)
    model = quick_model(dataset, Training("inml" if dataset.targets.labels_each_row else "proportion", tune=False))
    assert_same_as_the_commands(opened(model, dataset), model, dataset, shuffled(dataset.features), tmp_path)


def hostile_claims(n_rows, seed):
    frame, rng = claims(n_rows, seed).drop(columns="notes"), np.random.default_rng(seed)
    frame["filed"] += [f"T{hour:02}:30:00" for hour in rng.integers(24, size=n_rows)]
    ratings = {name: (frame["fraud_votes"] // 2 + rng.integers(2, size=n_rows)).clip(1, 5) for name in "AB"}
    frame = frame.assign(**ratings, claim_id="</script>" + frame["claim_id"]).replace("north", HOSTILE.lower())
    return frame.rename(columns={"mileage": HOSTILE})


@pytest.mark.parametrize("earlier", ["inml", "profile"])
def test_so_does_profile_ml_with_dates_ratings_and_an_earlier_model(earlier, opened, tmp_path):
    label = {"inml": Votes("fraud_votes", "raters"), "profile": Raters(("A", "B"))}[earlier]
    roles = {"id": "claim_id", "date": "filed", "ordered_classes": earlier == "profile", "missing": ("car_age=19",)}
    roles["ignore"] = tuple({"A", "B", "fraud_votes", "raters"} - set(label.columns))
    first, dataset = (dataset_of(hostile_claims(ONE_SPLIT, seed), label, **roles) for seed in (1, 0))
    source = Source("earlier", quick_model(first, Training(earlier, tune=False)))
    model = quick_model(dataset, Training("profile", tune=False, source=source))
    new, tab = shuffled(hostile_claims(40, 2)[model.encoder.columns]), opened(model, dataset)
    new.loc[5, ["region", "car_age"]] = "mars", 19
    assert_same_as_the_commands(tab, model, dataset, new, tmp_path)
    tab.page.get_by_role("button", name="New case").click()
    expect(tab.page.get_by_label(HOSTILE)).to_be_visible()
    assert "</script>" in tab.page.locator(".match").first.text_content()


def test_so_do_unevenly_numbered_grades_and_a_repeated_id_is_offered(opened, tmp_path):
    frame = cases(ONE_SPLIT)
    frame = frame.assign(grade=pd.qcut(frame.pop("p"), 4, labels=[1, 2, 3, 10]), id=frame["id"].replace("c9", "c3"))
    dataset = dataset_of(frame, OrderedClass("grade", ("1", "2", "3", "10")), id="id")
    tab = opened(model := quick_model(dataset, Training("inml", tune=False)), dataset)
    assert_same_as_the_commands(tab, model, dataset, shuffled(dataset.features), tmp_path)
    tab.page.get_by_role("searchbox").fill("c3")
    tab.page.keyboard.press("Enter")
    tab.page.get_by_role("button", name="c3 (2)").click()
    expect(tab.page.locator(".card .own")).to_contain_text(str(frame["income"][9]))


def test_it_works_by_keyboard_and_on_a_phone(sample, opened, lung_run):
    dataset = sample("lung_nodules")
    model, past = quick_model(dataset, lung_run.training), dataset.table.to_frame()
    tab = opened(model, dataset, viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True)
    page, listed = tab.page, tab.page.locator(".match .id")
    tab.sees(model.about["advice"].splitlines()[0][:25])
    page.get_by_role("searchbox").focus()
    page.keyboard.type("n0188-3\n")
    own = past[past["nodule"] == "N0188-3"]
    expect(listed).to_have_text(model.similar(own, past, "nodule", k=6)["match_id"][1:].tolist())
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    page.get_by_label("diameter_mm").fill("1,800")
    tab.sees("A blank is taken to be usual")
    assert "comma of thousands" in page.get_by_label("diameter_mm").evaluate("box => box.validationMessage")
    page.get_by_label("diameter_mm").fill("25,0")
    expect(listed).to_have_text(model.similar(own.assign(diameter_mm=25), past, "nodule")["match_id"].tolist())
    tab.sees(f"{model.predict(own.assign(diameter_mm=25))[0]:.0%} rated malignant")
    second = listed.nth(1).text_content()
    listed.nth(1).tap()
    expect(page.get_by_role("heading", level=2)).to_have_text(second)
    page.get_by_role("searchbox").fill("N0078")
    page.keyboard.press("Enter")
    tab.sees("No case is “N0078”").page.get_by_role("button", name="N0078-2").press("Enter")
    expect(page.get_by_role("heading", level=2)).to_have_text("N0078-2")


def test_texts_can_be_searched_and_a_new_one_needs_the_app(sample, opened):
    words = sample("rated_words")
    tab = opened(quick_model(words, Training("profile", tune=False)), words).sees("needs the ProbML app")
    tab.page.get_by_role("searchbox").fill("unhappy")
    tab.page.keyboard.press("Enter")
    expect(tab.page.locator(".match")).to_have_count(5)
    assert all(float(label) < 0 for label in tab.page.locator(".match td.label").all_text_contents())
    expect(tab.page.get_by_role("button", name="New case")).to_be_hidden()

    frame = claims(ONE_SPLIT)
    frame.loc[7, "notes"] = f"Quokka on the road {HOSTILE}"
    dataset = dataset_of(frame, Votes("fraud_votes", "raters"), id="claim_id", text="notes", text_model="words")
    tab = opened(quick_model(dataset, Training("profile", tune=False)), dataset)
    tab.page.get_by_role("searchbox").fill("road QUOKKA")
    tab.page.keyboard.press("Enter")
    expect(tab.page.locator(".text")).to_have_text(frame["notes"][7])
