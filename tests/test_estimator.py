import pickle

import numpy as np
import pandas as pd
import pytest
from made_up import ONE_SPLIT, cases, csv_bytes, election
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline

from probml_core import InML, MetricModel, load_model
from probml_core.cli import main
from probml_core.errors import InputError
from probml_core.model_file import save_model
from probml_core.tables.labels import Votes

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RNG = np.random.default_rng(0)
FRAME = cases(ONE_SPLIT).assign(
    site=RNG.choice(["north", "south", None], ONE_SPLIT),
    total=RNG.integers(2, 6, ONE_SPLIT),
    yes=lambda rows: RNG.binomial(rows["total"], rows.pop("p")),
)
X, Y = FRAME[["age", "income", "site"]], (FRAME["yes"] / FRAME["total"]).rename("share")


@pytest.fixture(scope="module")
def fitted():
    return MetricModel().fit(X, Y, sample_weight=FRAME["total"])


def test_it_gives_what_the_command_gives(fitted, tmp_path):
    (tmp_path / "t.csv").write_bytes(csv_bytes(FRAME))
    flags = ["--votes", "yes", "--total", "total", "--id", "id", "--json"]
    main(["fit", str(tmp_path / "t.csv"), *flags, "-o", str(tmp_path / "a")])
    named = MetricModel(Votes("yes", "total"), id="id").fit(FRAME)
    named.save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    scored = load_model(tmp_path / "a").apply(FRAME)
    np.testing.assert_array_equal(fitted.predict(X), scored["predicted_probability"])
    np.testing.assert_array_equal(fitted.transform(X), scored.filter(regex=r"^z\d"))


def test_it_works_in_a_pipeline_and_a_search(fitted):
    rows = cases(2 * ONE_SPLIT).assign(site=np.resize(X["site"], 2 * ONE_SPLIT))
    halves = rows[list(X)], rows["p"]
    pipeline = make_pipeline(MetricModel(tune=False), KNeighborsRegressor(15))
    assert cross_val_score(pipeline, *halves, cv=2).min() > 0
    search = GridSearchCV(MetricModel(tune=False), {"method": ["inml", "euclidean"]}, cv=2, refit=False).fit(*halves)
    assert search.best_score_ > 0
    points = clone(pipeline[:1]).set_output(transform="pandas").fit_transform(X[::-1], Y[::-1])
    assert points.index.equals(X.index[::-1]) and points.columns[0] == "z1"
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict(X), fitted.predict(X))


def test_a_loaded_model_is_a_step_that_stays_as_it_is(fitted, tmp_path):
    save_model(fitted, tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    pipeline = make_pipeline(loaded, KNeighborsRegressor(15))
    assert cross_val_score(pipeline, X, Y, cv=2).min() > 0 and "Model" in repr(pipeline)
    np.testing.assert_array_equal(make_pipeline(loaded).transform(X), fitted.transform(X))
    np.testing.assert_array_equal(make_pipeline(loaded).fit(X, 1 - Y).predict(X), fitted.predict(X))
    assert pipeline.set_output(transform="pandas").fit(X, Y)[-1].feature_names_in_[0] == "z1"
    assert loaded.evaluate(X.assign(share=Y)).scores is not None, "y's name is remembered"


def test_scores_classes_groups_and_arrays():
    quick = MetricModel(tune=False)
    assert quick.fit(X.iloc[:, :2].to_numpy(), 100 + 50 * Y.to_numpy()).predict(X.iloc[:, :2].to_numpy()).min() >= 100
    bands = pd.cut(Y, [-1, 0.3, 0.7, 1], labels=["low", "middle", "high"]).astype(str)
    assert quick.fit(X, bands).predict(X).shape == (ONE_SPLIT, 3) and quick.model_.classes == ("high", "low", "middle")
    assert quick.score(X, bands) > 0.1
    said = np.where(Y > 0.5, "y", "n")
    assert quick.fit(X, said).score(X, said) > 0.2 and quick.model_.evaluate(X.assign(label=said)).scores is not None
    assert quick.fit(X, bands.replace({"low": "N"})).model_.classes == ("high", "middle", "N")
    assert quick.fit(X.assign(share=Y), Y).model_.encoder.columns == list(X)
    people, _, red = election(40)
    shares = pd.Series(red).groupby(people["district"]).transform("mean")
    quick.fit(people, shares, groups=people["district"])
    assert quick.run_.method.name == "proportion" and "district" not in quick.model_.encoder.columns
    assert np.corrcoef(quick.predict(people), red)[0, 1] > 0.5


def test_misuse_names_the_remedy(tmp_path):
    for attempt, message in (
        (lambda: save_model(InML().fit(X.iloc[:, :2], Y), tmp_path / "model"), "Fit a MetricModel"),
        (lambda: MetricModel().fit(X, pd.get_dummies(np.resize(list("NSV"), ONE_SPLIT))), "like a total"),
        (lambda: MetricModel().fit(X), "Give y, or name its column"),
        (lambda: MetricModel().fit(X, Y[:9]), f"{ONE_SPLIT} rows, and there are 9 labels"),
        (lambda: MetricModel(method="tsne").fit(X, Y), "Choose from “inml”"),
        (lambda: MetricModel("shar").fit(X.assign(share=Y)), "Did you mean “share”"),
    ):
        with pytest.raises(InputError, match=message):
            attempt()
    with pytest.raises(NotFittedError):
        MetricModel().predict(X)
