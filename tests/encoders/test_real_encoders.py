"""The default encoders, downloaded as a user's are. `make test-encoders` runs these."""

import io

import numpy as np
import pandas as pd
import pytest
from invariants.product import probml, written
from made_up import ONE_SPLIT, dataset_of
from made_up_cases import claims, zipped
from PIL import Image, ImageDraw

from probml_core import MetricModel, load_model
from probml_core.embedding.hub import FAMILIES, choose, files_of, is_installed
from probml_core.embedding.sentences import SentenceModel
from probml_core.tables.labels import Probability
from probml_core.tables.vectors import as_matrix

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_the_command_says_what_it_downloads_and_learns_meaning_beyond_the_words(tmp_path, capsys):
    table = written(claims(ONE_SPLIT), tmp_path / "claims.csv")
    probml("fit", table, "--votes", "fraud_votes", "--total", "raters", "--text", "notes", "-o", tmp_path / "model")
    assert "Downloading Xenova/all-MiniLM-L6-v2 (23 MB)" in capsys.readouterr().err
    model = load_model(tmp_path / "model")
    assert [embedder.revision for embedder in model.encoder.embedders] == [FAMILIES["text"].revision]
    endings = ["Nobody saw it happen, and he needs money at once.", "Officers came, and pictures are enclosed."]
    new = claims(2).iloc[[0, 0]].assign(notes=[f"Customer reports a dented door. {ending}" for ending in endings])
    suspicious, ordinary = model.predict(new)
    assert suspicious > ordinary + 0.05


def test_a_case_has_one_vector_alone_and_in_a_file_and_the_end_of_a_long_one_counts():
    encode = SentenceModel(files_of(choose("text", FAMILIES["text"].default)))
    texts = [text.encode() for text in claims(40)["notes"]]
    np.testing.assert_array_equal(encode(texts)[7], encode(texts[7:8])[0])
    first, second = encode([b" ".join([*texts, ending]) for ending in (b"All is well.", b"The car burned out.")])
    assert not np.allclose(first, second, atol=1e-3)


def test_the_sample_has_the_default_encoders_vectors(sample):
    words = sample("rated_words")
    frame = pd.DataFrame({"word": words.table["word"].text[:20].tolist(), "p": np.linspace(0, 1, 20)})
    fresh = dataset_of(frame, Probability("p"), text="word")
    assert fresh.rules["word"].embedder == words.rules["word"].embedder
    cosines = np.vecdot(as_matrix(fresh.features["word"]), as_matrix(words.features["word"][:20]))
    # Processors round a quantised model's sums differently.
    assert cosines.min() > 0.98


@pytest.mark.skipif(not is_installed("picture"), reason="It needs the extra probml[pictures].")
def test_the_picture_encoder_tells_discs_from_squares_wherever_they_lie(tmp_path):
    rng, files, is_disc = np.random.default_rng(0), {}, np.arange(60) % 2
    for row in range(60):
        image, corner = Image.new("RGB", (64, 64), "white"), rng.integers(2, 30, 2)
        shape = ImageDraw.Draw(image).ellipse if is_disc[row] else ImageDraw.Draw(image).rectangle
        shape([*corner, *(corner + rng.integers(20, 32))], tuple(rng.integers(0, 200, 3)))
        image.save(buffer := io.BytesIO(), "PNG")
        files[f"{row}.png"] = buffer.getvalue()
    (tmp_path / "shapes.zip").write_bytes(zipped(files))
    frame = pd.DataFrame({"shape": list(files)})
    fitted = MetricModel(picture="shape", pictures=tmp_path / "shapes.zip", tune=False).fit(frame[:40], is_disc[:40])
    assert fitted.score(frame[40:], is_disc[40:]) > 0.8
