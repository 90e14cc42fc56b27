import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from made_up import csv_bytes, dataset_of, quick_model, table_of, when_judging
from made_up_cases import MOODS, claims, rated_reviews, tiny_encoder
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeCV

from probml_core import load_model
from probml_core.embedding.sentences import SentenceModel
from probml_core.errors import InputError
from probml_core.inspection.effects import effects
from probml_core.inspection.words import weighed_texts
from probml_core.model import fit_model
from probml_core.model_file import save_model, to_bytes
from probml_core.project import Project, load_project, save_project
from probml_core.studies.run import Conditions, Training, train
from probml_core.tables.dataset import Setup, build_dataset
from probml_core.tables.labels import Probability
from probml_core.tables.proposal import propose_setup
from probml_core.tables.table import Table
from probml_core.tables.vectors import as_matrix

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
PROFILE = Training("profile", tune=False)


@pytest.fixture
def encoder(tmp_path, monkeypatch):
    """A small encoder's folder, on a machine that has embedded nothing yet."""
    monkeypatch.setenv("PROBML_CACHE", str(tmp_path / "cache"))
    tiny_encoder(tmp_path / "encoder")
    return tmp_path / "encoder"


@pytest.fixture
def embedded(monkeypatch):
    """The texts that go through any encoder."""
    texts, call = [], SentenceModel.__call__
    monkeypatch.setattr(SentenceModel, "__call__", lambda self, new: texts.extend(new) or call(self, new))
    return texts


@pytest.fixture(params=["encoder", "words"])
def text_model(request):
    return request.getfixturevalue("encoder") if request.param == "encoder" else "words"


def reviews(text_model, frame=None):
    frame = rated_reviews() if frame is None else frame
    return build_dataset(
        table_of(csv_bytes(frame)), Setup(Probability("p"), id="id", text="review", text_model=text_model)
    )


def test_a_vector_is_the_mean_over_tokens_and_a_long_text_is_not_cut(encoder):
    frame, of_word = rated_reviews(20), tiny_encoder(encoder)
    frame.loc[0, "review"] = "box " * 508 + "superb " * 254
    found = as_matrix(reviews(encoder, frame).features["review"])
    for row in range(20):
        words = frame["review"][row].split()
        expected = sum(of_word[word] for word in [*words, *["[CLS]", "[SEP]"] * (1 if row else 3)])
        np.testing.assert_allclose(found[row], expected / np.linalg.norm(expected), atol=1e-3)


def test_a_second_fit_another_split_and_a_reopened_project_embed_nothing(encoder, embedded, tmp_path, monkeypatch):
    dataset = reviews(encoder)
    assert sorted(embedded) == sorted(text.encode() for text in set(rated_reviews()["review"]))
    embedded.clear()
    run = train(reviews(encoder), PROFILE, Conditions(seed=1), when_judging)
    save_project(Project(run.split.dataset, runs=(run,)), tmp_path / "work.probmlproj")
    monkeypatch.setenv("PROBML_CACHE", str(tmp_path / "another machine"))
    encoder.rename(tmp_path / "gone")
    project = load_project(tmp_path / "work.probmlproj")
    assert project.dataset.features.equals(dataset.features) and project.runs[0].scores.equals(run.scores)
    assert embedded == []


def test_a_cache_that_is_damaged_or_cannot_be_made_only_costs_time(encoder, tmp_path):
    expected = reviews(encoder).features
    (tmp_path / "cache" / "vectors.sqlite").write_bytes(b"no database" * 100)
    assert reviews(encoder).features.equals(expected)
    (tmp_path / "cache" / "vectors.sqlite").unlink()
    (tmp_path / "cache" / "vectors.sqlite").mkdir()
    assert reviews(encoder).features.equals(expected)


def test_a_model_finds_its_encoder_by_its_hash_and_refuses_another(encoder, tmp_path, monkeypatch):
    model, new = quick_model(reviews(encoder), PROFILE), rated_reviews(5, seed=1)
    save_model(model, path := tmp_path / "model.probml")
    expected = model.predict(new)
    np.testing.assert_allclose(load_model(path).predict(new), expected)

    monkeypatch.setenv("PROBML_CACHE", str(tmp_path / "another machine"))
    moved, other = encoder.rename(tmp_path / "moved"), tmp_path / "other"
    tiny_encoder(other, seed=1)
    for name in other, "words":
        with pytest.raises(InputError, match="was fitted with the text encoder “encoder”, whose hash begins"):
            load_model(path, text_model=name)
    np.testing.assert_allclose(load_model(path, text_model=moved).predict(new), expected)


def test_an_encoder_that_cannot_be_had_is_named_with_the_remedy(encoder):
    with pytest.raises(InputError, match="could not be downloaded.*or use “words”, which needs no download"):
        reviews(None)
    (encoder / "model.onnx").write_bytes(b"half a file")
    with pytest.raises(InputError, match="files are damaged"):
        reviews(encoder)
    (encoder / "model.onnx").unlink()
    with pytest.raises(InputError, match="is no text encoder, which takes"):
        reviews(encoder)


def test_a_model_holds_no_sentence_no_path_and_no_word_of_a_few_people(text_model, tmp_path):
    frame = rated_reviews().assign(patient=["first"] * 8 + [f"p{row}" for row in range(112)])
    frame.loc[:7, "review"] += " Xyzzy"
    frame.loc[8:11, "review"] += " Kwjk"
    with zipfile.ZipFile(io.BytesIO(to_bytes(quick_model(reviews(text_model, frame), PROFILE)))) as archive:
        document = json.dumps(json.loads(archive.read("model.json")), ensure_ascii=False).lower()
    assert not [text for text in ("xy", "yzz", "wjk", str(tmp_path).lower(), *frame["review"]) if text in document]


def test_the_words_at_each_end_and_those_that_move_a_sentence_are_the_planted_ones(text_model):
    run = train(reviews(text_model, rated_reviews(300)), PROFILE, callback=when_judging)
    ends = effects(run, ["review"])["review"].sort_values().index
    assert (ends[0], ends[-1]) == (MOODS[0], MOODS[-1])
    model = fit_model(run)
    for text, word, sign in ("the lamp was awful really", 3, -1), ("superb box it is", 0, 1):
        x = model.encoder.read(Table.from_frame(pd.DataFrame({"review": [text]}))).X[0]
        weighed = weighed_texts(model, model.naming, {"review": text}, x)["review"]
        assert str(weighed) == text and np.argmax(sign * weighed.moves) == word


def in_another_script(texts):
    """A sign for each word, with no spaces."""
    return texts.map(lambda text: "".join(chr(0x4E00 + sum(map(ord, word))) * 2 for word in text.split()))


@pytest.mark.parametrize("write", [lambda texts: texts, in_another_script], ids=["spaced", "unspaced"])
def test_words_predict_as_well_as_a_ridge_on_all_terms(write):
    frame = rated_reviews(300)
    texts = frame["review"] = write(frame["review"])
    run = train(reviews("words", frame), PROFILE, callback=when_judging)
    known, held_out = run.split.train, run.split.test
    terms = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5)).fit(texts[known.index]).transform(texts)
    ridge = RidgeCV(np.logspace(-2, 2, 9)).fit(terms[known.index], known.labels).predict(terms[held_out.index])
    ours, theirs = (np.corrcoef(each, held_out.labels)[0, 1] for each in (run.predictor.predict(held_out.X), ridge))
    assert ours > theirs - 0.02 > 0.7


def test_nothing_of_the_held_out_rows_reaches_the_vocabulary_or_the_score():
    frame, stable = rated_reviews(), Conditions(stable=True)
    first = train(reviews("words", frame), PROFILE, stable, when_judging).split
    frame.loc[first.test.index, "review"] += " quokka"
    frame.loc[first.test.index, "p"] = 1 - frame["p"]
    second = train(reviews("words", frame), PROFILE, stable, when_judging).split
    assert set(second.test.index) == set(first.test.index) and "quok" not in second.encoder["review"].terms
    np.testing.assert_allclose(second.encoder["review"].slopes, first.encoder["review"].slopes, atol=5e-3)


def test_the_score_of_a_training_row_does_not_know_its_own_label():
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdefgh"), 5)) for _ in range(300)]
    frame = rated_reviews(300).assign(review=[" ".join(rng.choice(words, 12)) for _ in range(300)])
    known = train(reviews("words", frame), PROFILE, callback=when_judging).split.train
    assert abs(np.corrcoef(known.X[:, -1], known.labels)[0, 1]) < 0.2


def test_copies_of_a_sentence_stay_on_one_side(text_model):
    frame = pd.concat([rated_reviews(60)] * 3, ignore_index=True).assign(id=lambda rows: "r" + rows.index.astype(str))
    split = train(reviews(text_model, frame), PROFILE, callback=when_judging).split
    assert not set(frame["review"][split.train.index]) & set(frame["review"][split.test.index])


def test_a_note_that_states_the_diagnosis_is_left_out_unless_it_is_kept():
    frame = rated_reviews().assign(size=np.arange(120) % 7, p=np.arange(120) % 3 // 2)
    frame["review"] += np.where(frame["p"], ". Biopsy: malignant", ". Biopsy done")
    assert "states the label in so many words" in reviews("words", frame).screened["review"]
    assert list(reviews("words", frame).features) == ["size"]
    assert "review" in dataset_of(frame, Probability("p"), keep=("review",)).features


def test_text_is_told_from_ids_codes_and_names():
    rng = np.random.default_rng(0)
    frame = claims(200).assign(
        part=[f"AB {number} XK {number % 97}" for number in rng.integers(10**6, size=200)],
        token=[rng.bytes(16).hex() for _ in range(200)],
        broker=[" ".join(word.title() for word in rng.choice([*MOODS, "lamp", "chair"], 3)) for _ in range(200)],
    )
    setup = propose_setup(Table.from_frame(frame))
    assert (setup.kinds, setup.id, setup.text_model) == ({"notes": "text", "filed": "date"}, "claim_id", "words")


def test_a_kept_column_is_read_as_what_it_holds_and_one_left_out_names_its_role():
    table = Table.from_frame(claims(60))
    label = propose_setup(table).label
    kept = build_dataset(table, Setup(label, keep=("notes", "filed")))
    assert (kept.rules["notes"].content, kept.rules["filed"].content) == ("words", "date")
    said = " ".join(build_dataset(table, Setup(label)).left_out())
    assert "(`text`)" in said and "(`date`)" in said


def test_rows_that_share_a_text_can_be_kept_together_by_it_and_it_is_still_a_feature():
    frame = pd.concat([rated_reviews(40)] * 3, ignore_index=True).assign(reader_age=np.arange(120) % 53)
    dataset = dataset_of(frame, Probability("p"), text="review", text_model="words", keep_together="review")
    split = train(dataset, PROFILE, callback=when_judging).split
    assert "review" in split.columns
    assert not set(frame["review"][split.train.index]) & set(frame["review"][split.test.index])
