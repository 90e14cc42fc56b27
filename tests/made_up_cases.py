"""Made-up tables with text, dates, vectors and pictures, in which it is known what the label follows."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
from bs4 import BeautifulSoup
from PIL import Image
from scipy.special import expit

OPENINGS = ("Customer reports", "Driver describes", "Claimant mentions", "Caller notes", "The broker passes on")
DAMAGE = ("a dented door", "a cracked windscreen", "a scraped bumper", "a broken mirror", "hail on the roof", "a flat")
PLACES = ("in the car park", "on the ring road", "near the school", "outside the shop", "at a junction", "at home")
ORDINARY = ("Photos attached.", "Garage quote to follow.", "Police attended.", "Will call back.", "Form signed.", "")
SUSPICIOUS = ("Receipt was lost.", "Wants cash urgently.", "There was no witness.")


def claims(n_rows=300, seed=0):
    """Insurance claims. Reviewers suspect those from winter, with a few words in the notes, and less so large ones."""
    rng = np.random.default_rng(seed)
    filed = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(3 * 365, size=n_rows), "D")
    is_suspicious, amount = rng.random(n_rows) < 0.25, rng.normal(size=n_rows)
    parts = [rng.choice(each, n_rows) for each in (OPENINGS, DAMAGE, PLACES, ORDINARY)]
    endings = np.where(is_suspicious, rng.choice(SUSPICIOUS, n_rows), rng.choice(ORDINARY, n_rows))
    notes = [f"{a} {b} {c}. {d} {ending}".strip() for a, b, c, d, ending in zip(*parts, endings, strict=True)]
    risk = 2 * filed.month.isin((12, 1, 2)) + 2.2 * is_suspicious + 0.5 * amount - 1.8
    return pd.DataFrame(
        {
            "claim_id": [f"C{seed}-{row:04}" for row in range(n_rows)],
            "filed": filed.strftime("%Y-%m-%d"),
            "notes": notes,
            "amount": (3000 + 700 * amount).round(2),
            "driver_age": rng.integers(18, 80, n_rows),
            "car_age": rng.integers(0, 20, n_rows),
            "mileage": rng.gamma(4, 20_000, n_rows).round(),
            "region": rng.choice(["north", "south", "east", "west"], n_rows),
            "fraud_votes": rng.binomial(9, expit(risk)),
            "raters": 9,
        }
    )


def picture(shade, rng=None, form="PNG", size=(12, 12), **options):
    """A file of a grey from 0 to 1, with some grain if there is a generator."""
    grain = rng.normal(scale=0.05, size=size[::-1]) if rng else np.zeros(size[::-1])
    buffer = io.BytesIO()
    Image.fromarray((255 * (shade + grain).clip(0, 1)).astype(np.uint8)).save(buffer, form, **options)
    return buffer.getvalue()


def case_tables(screen):
    """The tables of cases that an AppTest shows, as text. A picture is its name in brackets."""
    page = BeautifulSoup("".join(found.proto.body for found in screen.get("html")), "html.parser")

    def cells(row):
        return [f"[{cell.img['alt']}]" if cell.img else cell.text for cell in row.find_all(["th", "td"])]

    grids = ([cells(row) for row in table.find_all("tr")] for table in page.select(".cases table"))
    return [pd.DataFrame(rows, columns=titles) for titles, *rows in grids]


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


MOODS = ("awful", "poor", "fair", "good", "superb")
FILLERS = ("the", "item", "was", "it", "is", "quite", "really", "box", "lamp", "chair")


def reviews(hidden, rng):
    """Sentences whose one telling word follows a standard normal number."""
    moods = np.array(MOODS)[np.digitize(hidden, [-1, -0.3, 0.3, 1])]
    return [" ".join([*rng.choice(FILLERS, 4), mood]) for mood in moods]


def rated_reviews(n_rows=120, seed=0):
    rng = np.random.default_rng(seed)
    hidden = rng.normal(size=n_rows)
    p = expit(2 * hidden + rng.normal(size=n_rows)).round(3)
    return pd.DataFrame({"id": [f"r{seed}-{row}" for row in range(n_rows)], "review": reviews(hidden, rng), "p": p})


def tiny_encoder(folder, seed=0):
    """A sentence encoder's files, as real ones are laid out. It gives each word a fixed vector, which is returned."""
    from onnx import TensorProto, helper, numpy_helper, save

    words = ["[UNK]", "[CLS]", "[SEP]", *MOODS, *FILLERS]
    vectors = np.random.default_rng(seed).normal(size=(len(words), 16)).astype(np.float32)
    graph = helper.make_graph(
        [helper.make_node("Gather", ["vectors", "input_ids"], ["states"])],
        "encoder",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["batch", "tokens"])],
        [helper.make_tensor_value_info("states", TensorProto.FLOAT, ["batch", "tokens", 16])],
        [numpy_helper.from_array(vectors, "vectors")],
    )
    folder.mkdir(parents=True, exist_ok=True)
    save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), folder / "model.onnx")
    described = {
        "version": "1.0",
        "truncation": {"max_length": 8, "stride": 0, "strategy": "LongestFirst", "direction": "Right"},
        "padding": None,
        "added_tokens": [],
        "normalizer": None,
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "decoder": None,
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {word: place for place, word in enumerate(words)},
        },
    }
    (folder / "tokenizer.json").write_text(json.dumps(described))
    return dict(zip(words, vectors, strict=True))
