import numpy as np
import pandas as pd
import pytest
from made_up import cases, dataset_of, quick_model

from probml_core.inspection.effects import effects
from probml_core.labels.naming import Naming
from probml_core.model import fit_model
from probml_core.model.forecast import Forecaster
from probml_core.model.label_range import LabelRange
from probml_core.model_file import from_bytes, to_bytes
from probml_core.studies.run import Training, train
from probml_core.tables.group_labels import RandomGroups
from probml_core.tables.labels import OrderedClass, Parties, Probability, Raters, Score, Votes

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RNG = np.random.default_rng(7)
GRADES = ("mild", "moderate", "severe")
FRAME = cases(60).assign(
    p_relapse=lambda rows: rows["p"],
    fraud_votes=RNG.integers(0, 10, 60),
    asked=9,
    **{name: RNG.choice(["benign", "malignant"], 60) for name in "AB"},
    **{name: RNG.choice(["no", "yes"], 60) for name in "CD"},
    **{name: RNG.integers(1, 6, 60) for name in "EF"},
    **{name: RNG.integers(1, 50, 60) for name in ("Red", "Blue", "Green")},
    grade=RNG.choice(GRADES, 60),
)


def labelled(label, **roles):
    return dataset_of(FRAME[["age", *label.columns]], label, **roles)


@pytest.mark.parametrize(
    ("label", "ends"),
    [
        (Probability("p"), ("negative", "positive")),
        (Probability("p_relapse"), ("not relapse", "relapse")),
        (Votes("fraud_votes", "asked"), ("not fraud", "fraud")),
        (Raters(("A", "B")), ("benign", "malignant")),
        (Raters(("C", "D")), ("negative", "positive")),
        (Raters(("E", "F"), at_least=4), ("rated under 4", "rated 4 or more")),
        (Parties("Red", ("Blue", "Green")), ("not Red", "Red")),
        (RandomGroups("A", positive=("benign",)), ("not benign", "benign")),
    ],
)
def test_both_of_two_classes_are_named_from_the_set_up(label, ends):
    assert labelled(label).naming.ends == ends


@pytest.mark.parametrize(
    ("label", "roles", "labels", "words"),
    [
        (Votes("fraud_votes", "asked"), {}, [2 / 3], "67% fraud"),
        (Score("income"), {"label_name": "pay"}, [0], f"pay {FRAME['income'].min()}"),
        (Raters(("E", "F"), mean=True), {}, [0.5], "rating 3.0"),
        (Raters(("E", "F")), {"ordered_classes": True}, [[0, 0, 0, 2 / 3, 1 / 3]], "rating 4.3"),
        (OrderedClass("grade", GRADES), {}, [0.6], "grade 2.2 (moderate)"),
        (OrderedClass("grade", GRADES), {"ordered_classes": True}, [[0, 0.2, 0.8]], "grade 2.8 (severe)"),
        (Parties("Red", ("Blue", "Green")), {"all_classes": True}, [[0.2, 0.5, 0.3]], "Blue 50%"),
    ],
)
def test_a_label_is_said_in_its_own_units_and_a_saved_model_says_the_same(label, roles, labels, words):
    dataset = labelled(label, **roles)
    model = from_bytes(to_bytes(quick_model(dataset, Training("euclidean"))))
    assert dataset.naming.in_words(np.array(labels)) == model.naming.in_words(np.array(labels)) == [words]


def test_a_score_keeps_twenty_steps_and_may_lie_beyond_its_scale():
    assert Naming("pain", scale=(0, 10)).in_short(np.array([0.83, 2.5, -0.1])) == ["8.3", "25.0", "-1.0"]


def test_the_range_of_unevenly_numbered_grades_is_that_of_the_probability():
    forecaster = Forecaster(Naming("grade", rungs=("1", "2", "3", "10")), LabelRange(np.array([[-1 / 3, 1 / 6]] * 2)))
    assert forecaster.ranges_in_words(np.array([2 / 3]), np.array([False])) == ["2.0 to 6.5"]


def rated(n_rows, seed):
    rng = np.random.default_rng(seed)
    size = rng.normal(size=n_rows)
    ratings = {name: (3 + size + rng.normal(0, 0.7, n_rows)).round().clip(1, 5).astype(int) for name in "ABC"}
    return pd.DataFrame({"size": size, "other": rng.normal(size=n_rows), **ratings})


def test_ratings_are_a_scale_in_the_curves_and_in_what_apply_writes():
    run = train(dataset_of(rated(2000, 0), Raters(tuple("ABC")), ordered_classes=True), Training("inml", tune=False))
    curve = effects(run, ["size"])["size"]
    assert curve.is_monotonic_increasing and curve.iloc[0] < 2 and curve.iloc[-1] > 4
    scored = from_bytes(to_bytes(fit_model(run))).apply(fresh := rated(2000, 1))
    np.testing.assert_allclose(scored["expected_rating"], scored.filter(like="predicted_probability") @ np.arange(1, 6))
    is_inside = fresh[list("ABC")].mean(axis=1).between(scored["rating_low"], scored["rating_high"])
    assert is_inside.mean() == pytest.approx(0.8, abs=0.05) and "likeliest_class" not in scored


def test_classes_without_an_order_get_the_likeliest_one():
    dataset = labelled(Parties("Red", ("Blue", "Green")), all_classes=True)
    scored = quick_model(dataset, Training("euclidean")).apply(FRAME.assign(age=FRAME["age"].mask(FRAME.index == 0)))
    likeliest = scored.filter(like="predicted_probability")[1:].idxmax(axis=1).str.split().str[-1]
    assert scored["likeliest_class"].tolist() == ["", *likeliest] and "expected_rating" not in scored
