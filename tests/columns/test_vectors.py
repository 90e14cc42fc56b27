import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from made_up import ONE_SPLIT, csv_bytes, dataset_of, quick_model, table_of, when_judging
from scipy.spatial.distance import cdist, pdist
from scipy.special import expit
from scipy.stats import spearmanr
from sklearn.decomposition import PCA

from probml_core.errors import InputError
from probml_core.inspection.space import Spaces
from probml_core.model import fit_model
from probml_core.studies.run import Training, train
from probml_core.tables.dataset import Setup, build_dataset
from probml_core.tables.labels import Probability
from probml_core.tables.proposal import propose_setup
from probml_core.tables.reading import parse_table
from probml_core.tables.table import ReadOptions, Table
from probml_core.tables.vectors import as_matrix

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RNG = np.random.default_rng(0)
VECTORS, LABELS = RNG.normal(size=(20, 40)).round(4).astype(np.float32), RNG.random(20).round(2)


def in_csv(cells):
    return table_of(csv_bytes(pd.DataFrame({"e": list(cells), "p": LABELS})))


def in_parquet(cells):
    pq.write_table(pa.table({"e": cells, "p": LABELS}), buffer := io.BytesIO())
    return parse_table(buffer.getvalue(), "test.parquet", ReadOptions())


FORMS = {
    "JSON": lambda: in_csv(map(str, VECTORS.tolist())),
    "NumPy's printing": lambda: in_csv(map(str, VECTORS)),
    "NumPy's repr": lambda: in_csv(map(repr, VECTORS)),
    "a list of NumPy's numbers": lambda: in_csv(str(list(row)) for row in VECTORS),
    "Parquet lists": lambda: in_parquet(pa.array(list(VECTORS))),
    "Parquet lists of one size": lambda: in_parquet(pa.FixedSizeListArray.from_arrays(VECTORS.ravel(), 40)),
    "Parquet tensors": lambda: in_parquet(pa.FixedShapeTensorArray.from_numpy_ndarray(VECTORS.reshape(20, 5, 8))),
    "arrays in a data frame": lambda: Table.from_frame(pd.DataFrame({"e": list(VECTORS), "p": LABELS})),
    "a run of columns": lambda: table_of(csv_bytes(pd.DataFrame(VECTORS).add_prefix("e").assign(p=LABELS))),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_proposed_as_one_column_with_the_same_numbers(form):
    table = FORMS[form]()
    for setup in propose_setup(table), Setup(Probability("p"), vector="e"):
        ((_, values),) = build_dataset(table, setup).features.items()
        np.testing.assert_array_equal(as_matrix(values), VECTORS)


@pytest.mark.parametrize(
    ("cell", "said"),
    [
        ("[0.1, 0.2]", "uneven length: most have 40 numbers, and row 2 has 2"),
        (str(np.full(2000, 0.5)), "row 2 was shortened with “...” when it was printed"),
        (str([0.5] * 39 + [np.nan]), "row 2 is no list of numbers, or has a gap"),
    ],
)
def test_a_list_that_cannot_be_used_is_named(cell, said):
    with pytest.raises(InputError, match=said):
        build_dataset(in_csv([cell, *map(str, VECTORS[1:].tolist())]), Setup(Probability("p"), vector="e"))


def test_a_questionnaires_items_and_lists_of_answers_are_not_proposed():
    ratings = RNG.integers(1, 6, (20, 40))
    assert not propose_setup(Table.from_frame(pd.DataFrame(ratings).add_prefix("q").assign(p=LABELS))).vector
    assert not propose_setup(in_csv(map(str, ratings.tolist()))).vector


@pytest.mark.parametrize(
    ("prefix", "is_unit", "is_vector"),
    [("gene_", False, False), ("x", False, False), ("x", True, True), ("", False, True), ("text_emb_", False, True)],
)
def test_measurements_on_one_scale_stay_apart_unless_something_shows_an_embedding(prefix, is_unit, is_vector):
    cells = VECTORS / np.linalg.norm(VECTORS, axis=1, keepdims=True) if is_unit else VECTORS
    table = Table.from_frame(pd.DataFrame(cells.round(4)).add_prefix(prefix).assign(p=LABELS))
    dataset = build_dataset(table, propose_setup(table))
    assert dataset.features.shape[1] == (1 if is_vector else 40)
    assert any("If they are one embedding" in note for note in dataset.notes) != is_vector


def mixed(n_rows, seed, width=384, shift=0):
    """Eight columns and a block of unit vectors round eight themes. The label follows one of each."""
    rng, themes = np.random.default_rng(seed), np.random.default_rng(9).normal(size=(8, width))
    plain, hidden = rng.normal(size=(2, n_rows, 8))
    vectors = (hidden + shift) @ themes + rng.normal(size=(n_rows, width))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    frame = pd.DataFrame(plain, columns=list("abcdfghi"))
    return frame.assign(e=list(vectors), p=expit(plain[:, 0] + hidden[:, 0] + rng.normal(0, 0.3, n_rows)))


@pytest.fixture(scope="module")
def dataset():
    return dataset_of(mixed(ONE_SPLIT, 0), Probability("p"), vector="e")


@pytest.fixture(scope="module")
def run(dataset):
    return train(dataset, Training("profile", tune=False), callback=when_judging)


def test_beside_a_block_of_384_eight_columns_still_count(run):
    importances = Spaces.of(run).importances
    assert len(importances) == 9 and set(importances.index[:2]) == {"a", "e"}
    X = run.split.test.X
    by_looks = run.at_dial(1).model.metric.pairwise_distances(X)[np.triu_indices(len(X), 1)]
    assert spearmanr(by_looks, pdist(X[:, :8])).statistic > 0.8


def test_a_block_alone_keeps_its_own_geometry():
    frame = mixed(100, 0)[["e", "p"]]
    run = train(dataset_of(frame, Probability("p"), vector="e"), Training("profile"), callback=when_judging)
    X = run.split.test.X
    by_looks = run.at_dial(1).model.metric.pairwise_distances(X)[np.triu_indices(len(X), 1)]
    assert np.corrcoef(by_looks, pdist(X, "cosine"))[0, 1] > 0.999


def test_the_saved_model_loses_little_and_names_drift_in_the_block_once(run):
    model, fresh = fit_model(run), mixed(500, 1)
    X = model.encoder.read(Table.from_frame(fresh)).X
    errors = [np.sqrt(np.mean((each - fresh["p"]) ** 2)) for each in (model.predict(fresh), run.predictor.predict(X))]
    assert errors[0] < errors[1] + 0.005 < 0.12
    assert "differ" not in " ".join(model.apply_table(Table.from_frame(fresh))[1])
    drift = model.apply_table(Table.from_frame(mixed(500, 1, shift=1)))[1][-1]
    assert drift.count("“e”") == 1 and "“a”" not in drift


@pytest.mark.parametrize("method", ["inml", "profile"])
def test_the_made_up_points_of_a_few_rows_do_not_span_them(method):
    """Forty vectors span few of 384 directions, and whatever keeps to those would single them out."""
    frames = [mixed(40, seed)[["e", "p"]] for seed in (0, 1)]
    model = quick_model(dataset_of(frames[0], Probability("p"), vector="e"), Training(method, tune=False))
    points = model.saved_predictor.landmarks
    own, strangers = (np.stack(frame["e"]) for frame in frames)
    assert cdist(own, points, "cosine").min() > 0.1
    plane = PCA(40, svd_solver="full").fit(points)
    off_it = [np.linalg.norm(X - plane.inverse_transform(plane.transform(X)), axis=1) for X in (own, strangers)]
    assert np.median(off_it[0]) > 0.7 * np.median(off_it[1])


def test_the_axes_of_a_very_long_vector_are_fitted_inside_the_split():
    frame = mixed(100, 0, width=600)[["e", "p"]]
    run = train(dataset_of(frame, Probability("p"), vector="e"), Training("profile"), callback=when_judging)
    block, vectors = run.split.encoder["e"], np.stack(frame["e"])
    assert block.axes.shape == (600, 14)
    np.testing.assert_allclose(block.centre, vectors[run.split.train.index].mean(axis=0), atol=1e-6)


def test_a_vector_that_holds_the_label_is_left_out():
    frame = mixed(100, 0, width=40)
    frame["e"] = [np.append(vector, p) for vector, p in zip(frame["e"], frame["p"], strict=True)]
    assert "follows the label so closely" in dataset_of(frame, Probability("p"), vector="e").screened["e"]
