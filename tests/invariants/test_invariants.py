"""Six things that hold whichever features are combined.

There is one test for each set-up, so that its checks share one training. It names every invariant that is broken.

1. Labels drawn at random for each patient or group are not praised.
2. The saved model keeps its own claims on fresh rows: its error, the share flagged, and its ranges' coverage.
3. A row with a count of n equals n rows.
4. A vote added by teaching equals that vote in the file, and probabilities add up to 1.
5. Saving and opening changes nothing. Teaching a and then b equals teaching both.
6. The page, the command, the explorer file, the workbook and Python give the same numbers.
"""

import io
import json
import traceback
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from invariants import generator
from invariants.generator import CLASSES, PEOPLE, RATERS, added_votes, flags_for, judged_pairs, make_table
from invariants.product import App, answers_from, dataset_from, probml, written
from invariants.switches import SET_UPS, Switches, every_feasible, pairs_in
from made_up import when_judging
from scipy.spatial.distance import cdist

from probml_core import MetricModel, load_model
from probml_core.explorer.page import render_explorer
from probml_core.inspection.past import Past
from probml_core.model import fit_model
from probml_core.model_file import save_model
from probml_core.project import Project, load_project, save_project
from probml_core.report.workbook import scored_workbook
from probml_core.studies.fitting import Training
from probml_core.studies.noise import Noise
from probml_core.studies.run import Conditions, train
from probml_core.tables.dataset import Setup
from probml_core.tables.group_labels import GroupShare
from probml_core.tables.labels import Answers
from probml_core.tables.reading import read_table
from probml_core.teaching.answers import Feedback
from probml_core.teaching.source import Source

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

NOISES = {"labels": ("gaussian", 0.1), "features": ("features", 2.0)}
DIAL = 0.6
FRESH_ROWS = 1000
# In standard errors. Some hundreds of figures are compared, and none should be so far off by chance.
Z = 4


class Work:
    """What a user does with one set-up, each step done once."""

    def __init__(self, switches, folder):
        self.switches, self.folder = switches, folder
        self.table = make_table(switches)
        self.fresh = make_table(switches, seed=1, n_rows=FRESH_ROWS).frame
        self.conditions = Conditions(noise=Noise(*NOISES[switches.noise]) if switches.noise else None)
        self.error = "prediction_error" if switches.labels_each_row else "share_error"
        self.as_read = dataset_from(self.table.frame, self.table.setup, folder / "table.csv")
        self.answers = self.answers_about(self.table.frame, "answers.csv")
        self.feedback = Feedback.of(self.answers, self.as_read)
        self.dataset = self.as_read.with_votes(self.feedback.votes)

    def answers_about(self, frame, name):
        if self.switches.taught == "pairs":
            return answers_from(judged_pairs(frame), self.folder / name)
        if self.switches.taught == "votes":
            return answers_from(added_votes(self.switches, frame)[0], self.folder / name)
        return ()

    @cached_property
    def training(self):
        usual = "inml" if self.switches.labels_each_row else "proportion"
        source = None
        if self.switches.source:
            earlier = make_table(self.switches, seed=2, n_rows=generator.SMALL_ROWS)
            dataset = dataset_from(earlier.frame, earlier.setup, self.folder / "earlier.csv")
            run = train(dataset, Training(usual, tune=False), callback=when_judging)
            save_model(fit_model(run), self.folder / "earlier.probml")
            source = Source("earlier.probml", load_model(self.folder / "earlier.probml"))
        return Training("profile" if self.switches.profile else usual, tune=self.switches.tune, source=source)

    def trained(self, dataset, callback=None):
        run = train(dataset, self.training, self.conditions, callback)
        return run.at_dial(DIAL) if self.switches.dial else run

    def model_from(self, frame, setup):
        """The model that another table gives, without the work behind its scores."""
        dataset = dataset_from(frame, setup, self.folder / "other.csv")
        return self.with_pictures(fit_model(self.trained(dataset, when_judging).taught(self.feedback.pairs)))

    @cached_property
    def untaught(self):
        return self.trained(self.dataset)

    @cached_property
    def run(self):
        return self.untaught.taught(self.feedback.pairs)

    @cached_property
    def model(self):
        return self.with_pictures(fit_model(self.run))

    def with_pictures(self, model):
        return model.with_pictures(self.table.setup.pictures) if self.table.setup.pictures else model

    @cached_property
    def new_rows(self):
        if self.switches.form == "totals":
            return pd.DataFrame({"Category of people": PEOPLE})
        unlabelled = self.fresh.drop(columns=list(self.table.setup.label.columns))
        return unlabelled[: 30 * generator.VISITS : generator.VISITS].reset_index(drop=True)

    @cached_property
    def scored(self):
        return self.model.apply(self.new_rows)

    @cached_property
    def checked(self):
        return self.model.evaluate(self.fresh)

    def n_independent(self, n_rows):
        if self.switches.form == "totals":
            return n_rows / len(PEOPLE) / 2  # The tiny half of the precincts hardly counts.
        if self.switches.form == "shares":
            return n_rows / generator.GROUP_SIZE
        if self.switches.together == "time":
            n_rows *= (1 - generator.PERSISTENCE**2) / (1 + generator.PERSISTENCE**2)
        return n_rows / generator.VISITS if self.switches.together else n_rows

    @property
    def standard_error(self):
        """Of the gap between a mean over the held-out rows and one over the fresh rows, for a spread of 1."""
        held_out = generator.SMALL_ROWS if self.switches.small else 0.3 * generator.LARGE_ROWS
        if self.switches.taught == "pairs":
            held_out *= 0.8
        return np.sqrt(1 / self.n_independent(held_out) + 1 / self.n_independent(FRESH_ROWS))


def assert_near(found, expected, tolerance, what):
    assert abs(found - expected) <= tolerance, f"{what}: {found:.3f}, against {expected:.3f} ± {tolerance:.3f}"


def assert_same_results(found, expected, ranges=True):
    """Two of `apply`'s tables. The axes may be turned, so coordinates are compared by their distances."""
    names = list(
        expected.filter(regex="^(predicted_|expected_|range_|rating_)" if ranges else "^(predicted_|expected_)").dropna(
            axis=1
        )
    )
    assert names
    np.testing.assert_allclose(found[names], expected[names], atol=1e-4, err_msg="predictions and ranges")
    np.testing.assert_allclose(distances(found), distances(expected), rtol=1e-3, atol=1e-6, err_msg="distances")


def distances(scored):
    points = scored.filter(regex=r"^z\d+$").to_numpy(float)
    assert points.size
    return np.linalg.norm(points[1:] - points[0], axis=1)


def assert_same_claims(found, expected):
    """Two models' `about`."""
    pd.testing.assert_frame_equal(pd.DataFrame(found["scores"]), pd.DataFrame(expected["scores"]), atol=1e-3)
    assert found["advice"].splitlines()[0] == expected["advice"].splitlines()[0]
    tables = [pd.DataFrame(about.get("thresholds", {}).get("table", [])) for about in (found, expected)]
    pd.testing.assert_frame_equal(*tables, atol=1e-3)


def random_labels_are_not_praised(work):
    if work.switches.labels_each_row and not work.switches.together:
        return

    def praise(seed):
        table = make_table(work.switches, seed, random_labels=True)
        dataset = dataset_from(table.frame, table.setup, work.folder / "random.csv")
        feedback = Feedback.of(work.answers_about(table.frame, "random answers.csv"), dataset)
        run = work.trained(dataset.with_votes(feedback.votes)).taught(feedback.pairs)
        scores = run.all_scores
        if run.advice.outcome == "better":
            return run.advice.headline
        if "It has no verdict" in run.advice.headline:
            return ""
        if work.switches.form != "totals" and scores.loc["outcome", ["learned", "euclidean"]].max() > 0.15:
            return f"The outcome scores are {scores.loc['outcome'].round(2).to_dict()}."
        if scores.loc[work.error, "learned"] < 0.9 * scores.loc[work.error, "uninformed"]:
            return f"The errors are {scores.loc[work.error].round(3).to_dict()}."
        return ""

    # On thirty held-out patients, outcome strays by about 0.1 by chance. A leak praises every table.
    if first := praise(seed=3):
        assert not (praise(seed=4) and praise(seed=5)), first


def the_model_scores_as_it_claims(work):
    claimed, found = pd.DataFrame(work.model.about["scores"]).loc["learned"], work.checked.scores["learned"]
    margin = Z * work.standard_error
    # The root mean square of n errors is off by about 0.8 / √n of itself.
    ratio = found[work.error] / claimed[work.error]
    assert abs(np.log(ratio)) <= 0.8 * margin, f"error: {found[work.error]:.3f}, claimed {claimed[work.error]:.3f}"
    if not work.switches.labels_each_row:
        return
    # One row's agreement, over all its triplets, has a spread of under 0.15.
    assert_near(found["triplet_agreement"], claimed["triplet_agreement"], 0.15 * margin, "triplet agreement")


def its_ranges_hold_four_labels_in_five(work):
    if not work.switches.labels_each_row:
        return
    coverage, margin = work.checked.coverage, Z * work.standard_error * np.sqrt(0.8 * 0.2)
    assert coverage is not None, "no fresh row has a range"
    if work.switches.form in ("votes", "raters"):
        # Their labels tie at the ends of a range, which can only add to its coverage.
        coverage = min(coverage, 0.8)
    assert_near(coverage, 0.8, margin, "coverage")


def it_marks_few_ordinary_rows_as_unusual(work):
    if work.switches.form == "totals":
        return
    # It aims at 3 rows in 200, but 40 patients say only roughly where the tails end.
    share = work.checked.n_unusual / FRESH_ROWS
    most = 0.25 if work.switches.together == "time" else 0.15  # Patients who follow the time say still less.
    assert share < most, f"{share:.0%} of the fresh rows are unusual"


def its_thresholds_flag_what_they_claim(work):
    if not work.switches.labels_each_row:
        return
    scored, margin = work.model.apply(work.fresh), Z * work.standard_error
    for row in work.model.about["thresholds"]["table"]:
        predicted = scored[f"predicted_probability {row.get('class', '')}".strip()]
        # The refit moves each prediction a little, which matters where many lie close to the threshold.
        least, most = (np.mean(predicted >= row["threshold"] + shift) for shift in (0.03, -0.03))
        flagged = np.clip(row["flagged"], least, most)
        spread = np.sqrt(max(share * (1 - share) for share in (flagged, row["flagged"])))
        assert_near(flagged, row["flagged"], spread * margin, f"share flagged from {row['threshold']}")


def a_count_of_people_equals_that_many_rows(work):
    if work.switches.form != "totals":
        return
    totals = make_table(work.switches, seed=5, n_rows=60, precinct_sizes=(10, 200)).frame
    counts = totals.melt(["case", *CLASSES[: work.switches.classes]], list(PEOPLE), "Category of people", "people")
    people = counts.loc[counts.index.repeat(counts.pop("people"))].reset_index(drop=True)
    label = Setup(GroupShare("case", work.table.setup.label), all_classes=work.switches.classes > 2)
    counted, one_by_one = work.model.evaluate(totals), work.model.evaluate(people, label=label)
    errors = [checked.scores.loc["share_error", "learned"] for checked in (counted, one_by_one)]
    assert_near(*errors, 1e-6, "share error")
    # Precincts with equal predictions may fall into either of two bins, so the bins are added up.
    bins = counted.calibration, one_by_one.calibration
    means = [np.average(each[["predicted", "observed"]], axis=0, weights=each["size"]) for each in bins]
    np.testing.assert_allclose(*means, atol=1e-6)


def a_count_of_votes_equals_that_many_rows(work):
    if work.switches.form not in ("votes", "raters"):
        return
    frame, setup = work.table.frame, work.table.setup
    if work.switches.taught == "votes":
        frame = added_votes(work.switches, frame)[1]
    if work.switches.form == "raters":
        said = frame.filter([*RATERS, "dee"])
        answers = [row.dropna().tolist() for _, row in said.iterrows()]
        label = Answers("case", "rater", "answer", at_least=setup.label.at_least)
    else:
        said = frame.filter([*CLASSES, "yes", "asked"])
        counts = said if work.switches.classes > 2 else said.assign(no=said["asked"] - said["yes"])[["no", "yes"]]
        answers = [list(counts.columns.repeat(row)) for row in counts.to_numpy()]
        label = Answers("case", "rater", "answer")
    rows = frame.drop(columns=said.columns).assign(answer=answers).explode("answer")
    rows["rater"] = "r" + rows.groupby("case").cumcount().astype(str)
    one_by_one = work.model_from(rows, replace(setup, label=label))
    assert_same_results(one_by_one.apply(work.new_rows), work.scored, ranges=False)


def an_added_vote_equals_that_vote_in_the_file(work):
    if work.switches.taught != "votes":
        return
    assert len(work.feedback.votes) == generator.N_ANSWERS
    frame, setup = added_votes(work.switches, work.table.frame)[1], work.table.setup
    if work.switches.form == "raters":
        setup = replace(setup, label=replace(setup.label, raters=(*RATERS, "dee")))
    filed = dataset_from(frame, setup, work.folder / "filed.csv")
    np.testing.assert_allclose(work.dataset.targets.probabilities, filed.targets.probabilities, atol=1e-9)
    assert_same_results(work.model_from(frame, setup).apply(work.new_rows), work.scored, ranges=False)


def probabilities_add_up_to_one(work):
    np.testing.assert_allclose(work.dataset.targets.probabilities.sum(axis=1), 1)
    if work.switches.classes > 2:
        np.testing.assert_allclose(work.model.predict(work.new_rows).sum(axis=1), 1)


def a_saved_model_opens_the_same(work):
    save_model(work.model, work.folder / "model.probml")
    opened = work.with_pictures(load_model(work.folder / "model.probml"))
    assert_same_results(opened.apply(work.new_rows), work.scored)
    assert_same_claims(opened.about, work.model.about)


def a_saved_project_opens_the_same(work):
    save_project(Project(work.dataset, conditions=work.conditions, runs=(work.run,)), work.folder / "run.probmlproj")
    project = load_project(work.folder / "run.probmlproj")
    (run,) = project.runs
    np.testing.assert_array_equal(project.dataset.targets.probabilities, work.dataset.targets.probabilities)
    pd.testing.assert_frame_equal(run.all_scores, work.run.all_scores)
    assert str(run.advice) == str(work.run.advice)
    # The page, below, opens and refits the other runs.
    if work.switches.taught == "pairs" or not (work.switches.taught or work.switches.small):
        model = work.with_pictures(fit_model(run))
        assert_same_results(model.apply(work.new_rows), work.scored)
        assert_same_claims(model.about, work.model.about)


def teaching_in_two_steps_equals_teaching_both(work):
    pairs, votes = work.feedback.pairs, work.feedback.votes
    if work.switches.taught == "votes":
        twice = work.as_read.with_votes(votes[:25]).with_votes(votes[25:])
        np.testing.assert_allclose(twice.targets.probabilities, work.dataset.targets.probabilities)
    if work.switches.taught == "pairs":
        twice = work.untaught.taught(pairs[:70]).taught(pairs[70:])
        assert_same_results(work.with_pictures(fit_model(twice)).apply(work.new_rows), work.scored)
        pd.testing.assert_frame_equal(twice.all_scores, work.run.all_scores)


def the_command_agrees_with_python(work):
    switches, folder = work.switches, work.folder
    if switches.small:  # It would fit ten times more, and no flag depends on the table's size.
        return
    flags = [*work.table.flags, "--method", work.training.method]
    # Tuning at a fixed dial may choose other parameters than tuning before the dial was turned.
    tuned_then_dialled = switches.tune and switches.dial
    if switches.dial:
        for name, value in work.model.about["parameters"].items():
            flags += ["--set", f"{name}={json.dumps(value)}"]
    if switches.dial or not switches.tune:
        flags.append("--no-tune")
    if switches.noise:
        flags += ["--noise", *NOISES[switches.noise]]
    if switches.taught:
        flags += ["--feedback", folder / "answers.csv"]
    if switches.source:
        flags += ["--start-from", folder / "earlier.probml"]
    about = json.loads(probml("fit", folder / "table.csv", *flags, "--json", "-o", folder / "command.probml"))
    new = [written(work.new_rows, folder / "new.csv"), *flags_for({"pictures": work.table.setup.pictures or ()})]
    probml("apply", folder / "command.probml", *new, "-o", folder / "scored.csv")
    assert_same_results(pd.read_csv(folder / "scored.csv"), work.scored, ranges=not tuned_then_dialled)
    if not tuned_then_dialled:
        assert_same_claims(about, work.model.about)


def the_page_agrees_with_python(work):
    # Otherwise the page only refits the run that it opens, and the command has been asked.
    if not (work.switches.taught or work.switches.small):
        return
    answers = {"table.csv": work.answers}
    project = Project(work.dataset, conditions=work.conditions, answers=answers, runs=(work.untaught,))
    save_project(project, work.folder / "work.probmlproj")
    app = App(work.folder / "work.probmlproj", "model")
    app.upload("New rows to score", written(work.new_rows, work.folder / "new.csv"))
    if pictures := work.table.setup.pictures:
        app.upload("Pictures, in a zip", Path(pictures))
    shown = app.screen.dataframe[0].value
    past_the_preview = work.scored.filter(regex=r"^z\d\d+$").columns.difference(shown.columns)
    assert_same_results(shown, work.scored.drop(columns=past_the_preview))
    assert_same_claims(json.loads(app.screen.json[0].value), work.model.about)


def the_explorer_and_the_workbook_agree_with_python(work):
    if work.switches.form == "totals":
        return
    model, past, new = work.model, work.fresh[:60], work.new_rows
    cases = Past.read(model, read_table(written(past, work.folder / "past.csv")))
    listed = json.loads(BeautifulSoup(render_explorer(cases), "html.parser").find(id="data").text)["cases"]
    places = model.transform(past)
    apart = cdist(places, places)
    found = [apart[case["row"], case["nearest"]] for case in listed]
    np.testing.assert_allclose(found, np.sort(apart)[:, 1:6], atol=1e-5)

    def in_words(scored):
        predicted = scored.filter(like="predicted_probability").to_numpy()
        return model.naming.in_words(predicted if model.classes else predicted[:, 0])

    assert [case["forecast"]["words"] for case in listed] == in_words(model.apply(past))
    assert all(case["label"] for case in listed), "the past cases have no labels"
    read = model.encoder.read(read_table(written(new, work.folder / "new.csv")))
    sheet = pd.read_excel(io.BytesIO(scored_workbook(model, read, cases)), engine="openpyxl", dtype=str)
    assert sheet["Prediction"].tolist() == in_words(work.scored)
    matched = [list(cases.book.names).index(name.removesuffix(" (not close)")) for name in sheet["Match 1"]]
    apart = cdist(model.transform(new), places)
    np.testing.assert_allclose(apart[np.arange(len(new)), matched], apart.min(axis=1), atol=1e-5)


INVARIANTS = {
    1: [random_labels_are_not_praised],
    2: [
        the_model_scores_as_it_claims,
        its_ranges_hold_four_labels_in_five,
        it_marks_few_ordinary_rows_as_unusual,
        its_thresholds_flag_what_they_claim,
    ],
    3: [a_count_of_people_equals_that_many_rows, a_count_of_votes_equals_that_many_rows],
    4: [an_added_vote_equals_that_vote_in_the_file, probabilities_add_up_to_one],
    5: [a_saved_model_opens_the_same, a_saved_project_opens_the_same, teaching_in_two_steps_equals_teaching_both],
    6: [the_command_agrees_with_python, the_page_agrees_with_python, the_explorer_and_the_workbook_agree_with_python],
}


@pytest.mark.parametrize("switches", SET_UPS, ids=str)
def test_every_invariant_holds(switches, tmp_path):
    work, broken = Work(switches, tmp_path), {}
    for number, checks in INVARIANTS.items():
        for check in checks:
            try:
                check(work)
            except (Exception, SystemExit):
                broken[f"{number}: {check.__name__}"] = traceback.format_exc()
    if broken:
        details = [f"Invariant {name}\n{trace}" for name, trace in broken.items()]
        pytest.fail("\n\n".join([f"Broken: {', '.join(broken)}", *details]), pytrace=False)


def test_the_estimator_agrees_with_the_steps_that_it_stands_for(tmp_path):
    """It has no noise, dial, source or teaching, so hardly any of the set-ups could ask this."""
    work = Work(Switches("votes", classes=3, together="patient", tune=True, column="gaps"), tmp_path)
    fitted = MetricModel(work.table.setup).fit(work.table.frame)
    assert_same_results(fitted.model_.apply(work.new_rows), work.scored)
    assert_same_claims(fitted.model_.about, work.model.about)


def test_every_feasible_pair_of_switches_is_in_some_set_up():
    assert pairs_in(every_feasible()) - pairs_in(SET_UPS) == set()
