"""Pairs of features that once gave wrong numbers together, each at its plainest."""

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from invariants.generator import CLASSES, PEOPLE, RATERS, judged_pairs, make_table
from invariants.product import App, answers_from, dataset_from, probml, written
from invariants.switches import Switches
from made_up_cases import case_tables

from probml_core import load_model
from probml_core.inspection.rates import counted_rates
from probml_core.model import fit_model
from probml_core.project import Project, load_project, save_project
from probml_core.studies.fitting import Training
from probml_core.studies.noise import Noise
from probml_core.studies.run import Conditions, train
from probml_core.tables.dataset import Setup
from probml_core.tables.labels import Parties, Probability, Raters
from probml_core.teaching.answers import Feedback

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

INML = Training("inml", tune=False)
FRESH = make_table(Switches(), seed=1, n_rows=1000).frame


@pytest.fixture(scope="module")
def table():
    return make_table(Switches())


@pytest.fixture(scope="module")
def dataset(table, tmp_path_factory):
    return dataset_from(table.frame, table.setup, tmp_path_factory.mktemp("table") / "table.csv")


@pytest.fixture(scope="module")
def run(dataset):
    return train(dataset, INML)


@pytest.fixture(scope="module")
def pairs(table, dataset, tmp_path_factory):
    answers = answers_from(judged_pairs(table.frame), tmp_path_factory.mktemp("answers") / "answers.csv")
    return Feedback.of(answers, dataset).pairs


def distances(model):
    points = np.asarray(model.transform(FRESH[:30]))
    return np.linalg.norm(points[1:] - points[0], axis=1)


def test_a_rows_neighbours_are_not_its_own_patients_visits(tmp_path):
    rng, patient = np.random.default_rng(0), np.arange(1500) // 10
    visits = pd.DataFrame(rng.normal(size=(150, 6))[patient] + 0.1 * rng.normal(size=(1500, 6))).add_prefix("x")
    visits = visits.assign(patient=[f"p{number}" for number in patient], p=rng.random(150)[patient])
    dataset = dataset_from(visits, Setup(Probability("p"), keep_together="patient"), tmp_path / "visits.csv")
    run = train(dataset, Training("profile", tune=False))
    # Each list is about one other patient, so 45 patients give a standard error of about 0.1.
    assert run.all_scores.loc["outcome", "learned"] == pytest.approx(0, abs=0.35)
    assert run.advice.outcome != "better"
    assert fit_model(run).evaluate(visits).scores.loc["outcome", "euclidean"] == pytest.approx(0, abs=0.35)


def test_with_noise_on_features_the_saved_model_and_all_its_claims_are_the_clean_ones(dataset):
    noisy = fit_model(train(dataset, Training("inml"), Conditions(noise=Noise("features", 2))))
    clean = fit_model(train(dataset, Training("inml")))
    (claimed,) = [row["flagged"] for row in noisy.about["thresholds"]["table"] if row["threshold"] == 0.5]
    assert claimed == pytest.approx(np.mean(noisy.predict(FRESH) >= 0.5), abs=0.16)
    for claim in ("parameters", "scores", "thresholds"):
        assert noisy.about[claim] == clean.about[claim]
    columns = ["predicted_probability", "range_low", "range_high"]
    pd.testing.assert_frame_equal(noisy.apply(FRESH)[columns], clean.apply(FRESH)[columns])


def test_with_noise_the_rates_and_the_model_come_from_the_same_totals(tmp_path):
    table = make_table(Switches("totals", classes=3), precinct_sizes=(2000,))
    dataset = dataset_from(table.frame, table.setup, tmp_path / "totals.csv")
    swap = ["--noise", "confusion", 1, "--noise-on", "blue", "--noise-on", "red"]
    files = ["--cells", tmp_path / "cells.csv", "-o", tmp_path / "model.probml"]
    printed = probml("fit", tmp_path / "totals.csv", *table.flags, "--no-tune", *swap, *files)

    people = pd.read_csv(tmp_path / "cells.csv").groupby("category")[list(CLASSES)].sum().loc[list(PEOPLE)]
    rates = people.div(people.sum(axis=1), axis=0)
    scored = load_model(tmp_path / "model.probml").apply(pd.DataFrame({"Category of people": PEOPLE}))
    np.testing.assert_allclose(rates, scored[[f"predicted_probability {name}" for name in CLASSES]], atol=0.02)
    assert rates.loc["young", "red"] > 0.7, "The young vote blue, unless the two are swapped."
    assert f"{rates.loc['young', 'red']:.1%}" in printed
    in_python = counted_rates(dataset, noise=Noise("confusion", 1, named=("blue", "red"))).table["rate"]
    np.testing.assert_allclose(in_python.unstack().loc[list(PEOPLE), list(CLASSES)], rates, atol=1e-6)


class TestAPrecinctWeighsAsMuchAsItsPeople:
    @pytest.fixture(scope="class")
    def totals(self):
        """100 precincts of 10 and 100 of 5,000. In the last, 600 votes went to the wrong party."""
        totals = make_table(Switches("totals"), n_rows=400, precinct_sizes=(10, 5000)).frame
        totals.loc[199, ["blue", "green"]] += [600, -600]
        return totals

    @pytest.fixture(scope="class")
    def dataset(self, totals, tmp_path_factory):
        setup = Setup(Parties("blue", ("green",)), id="case", people=PEOPLE)
        return dataset_from(totals, setup, tmp_path_factory.mktemp("totals") / "totals.csv")

    @pytest.fixture(scope="class")
    def run(self, dataset):
        return train(dataset, Training("proportion", tune=False))

    def test_in_the_share_error(self, run):
        # The large precincts stray by about 0.02, and the tiny ones by 0.13.
        assert run.all_scores.loc["share_error", "learned"] < 0.035

    def test_in_a_batch_and_its_calibration(self, run, totals):
        model, people = fit_model(run), totals[list(PEOPLE)].sum(axis=1)
        predicted = totals[list(PEOPLE)] @ model.predict(pd.DataFrame({"Category of people": PEOPLE})) / people
        observed, checked = totals["blue"] / people, model.evaluate(totals)
        error = np.sqrt(np.average((predicted - observed) ** 2, weights=people))
        assert checked.scores.loc["share_error", "learned"] == pytest.approx(error)
        overall = np.average(checked.calibration["observed"], weights=checked.calibration["size"])
        assert overall == pytest.approx(np.average(observed, weights=people))

    def test_in_the_second_look(self, totals, dataset, run, tmp_path):
        save_project(Project(dataset, runs=(run,)), tmp_path / "totals.probmlproj")
        app = App(tmp_path / "totals.probmlproj", "explore").open_detail("Labels worth a second look")
        (ranked,) = case_tables(app.screen)
        assert totals["case"][199] in list(ranked["Id"][:3])


@pytest.mark.parametrize("disputed", [(1, 5, np.nan), (1, 5, 5)], ids=["1 and 5", "1, 5 and 5"])
def test_an_added_rating_is_worth_what_the_form_says(disputed, tmp_path):
    """The ends of the scale occur in one case only, so the labels do not tell what each is worth."""
    ratings = pd.DataFrame([(2, 2, 3), (3, 4, 4), (4, 4, 4), (2, 3, 3)] * 5 + [disputed], columns=RATERS)
    frame = ratings.assign(case=[f"c{row}" for row in ratings.index], size=np.sin(ratings.index))
    dataset = dataset_from(frame, Setup(Raters(RATERS, at_least=4), id="case"), tmp_path / "ratings.csv")
    answers = answers_from(pd.DataFrame({"case": ["c0", "c2"], "answer": [1, 5]}), tmp_path / "answers.csv")
    voted = dataset.with_votes(Feedback.of(answers, dataset).votes)
    np.testing.assert_allclose(voted.targets.probabilities[[0, 2]], [[1, 0], [0, 1]], atol=1e-9)


def test_a_taught_run_is_saved_in_a_project_and_opens(dataset, run, pairs, tmp_path):
    taught = run.taught(pairs)
    save_project(Project(dataset, runs=(taught,)), tmp_path / "work.probmlproj")
    (opened,) = load_project(tmp_path / "work.probmlproj").runs
    pd.testing.assert_frame_equal(opened.all_scores, taught.all_scores)
    np.testing.assert_allclose(distances(fit_model(opened)), distances(fit_model(taught)), rtol=1e-5)


def test_after_teaching_twice_the_saved_model_follows_both_sets_of_answers(run, pairs):
    twice, both = fit_model(run.taught(pairs[:70]).taught(pairs[70:])), fit_model(run.taught(pairs))
    assert twice.about["taught_pairs"] == len(pairs)
    np.testing.assert_allclose(distances(twice), distances(both), rtol=1e-5)


def test_a_taught_model_carries_its_own_scores(run, pairs):
    assert run.advice.gain("outcome", "euclidean").outcome == "better", "Untaught, its neighbours end more alike."
    model = fit_model(run.taught(pairs))
    # The outcome score rises with the number of rows, so the batch has as many as were held out.
    found = model.evaluate(FRESH[:150]).scores.loc["outcome"]
    assert model.about["scores"]["outcome"]["learned"] == pytest.approx(found["learned"], abs=0.2)
    assert found["learned"] < found["euclidean"]
    assert "Use it" not in model.about["advice"]


def test_explore_lists_the_same_past_cases_as_the_saved_model(table, dataset, run, tmp_path):
    save_project(Project(dataset, runs=(run,)), tmp_path / "work.probmlproj")
    app = App(tmp_path / "work.probmlproj", "explore").open_detail("A file of new cases")
    app.upload("A row for each new case", written(FRESH[:8], tmp_path / "new.csv"))

    def shown(case):
        app.choose("selectbox", "Case", case)
        page = BeautifulSoup("".join(found.proto.body for found in app.screen.get("html")), "html.parser")
        _, *matches = page.select(".cases thead th")
        return [title.text.split()[-1] for title in matches]

    matches = fit_model(run).similar(FRESH[:8], among=table.frame, id="case", k=5)
    assert [shown(case) for case in range(8)] == matches.groupby("row")["match_id"].agg(list).tolist()
