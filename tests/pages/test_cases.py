"""Text, dates and pictures on the pages, with each case's face."""

import base64

import numpy as np
import pandas as pd
import pytest
from made_up import HOSTILE, ONE_SPLIT, csv_bytes
from made_up_cases import claims, picture, zipped

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def with_own_file(visitor, frame):
    return visitor.choose("Table", "My own file").upload("One row for each case", "own.csv", csv_bytes(frame))


def test_claims_are_learned_shown_searched_and_typed_with_no_hand_work(visitor):
    frame = claims(ONE_SPLIT)
    frame.loc[7, "notes"] = f"Quokka on the road {HOSTILE}"
    assert with_own_file(visitor, frame).space.dataset.setup.kinds == {"notes": "text", "filed": "date"}
    assert visitor.visit("train").click("Train").space.run.method.name == "profile"
    assert visitor.visit("explore").act("find", "road quokka").card["entry"]["text"] == frame["notes"][7]
    learned = visitor.tab("explore", "What it learned").text
    assert all(f"` {name} `" in learned for name in ("notes", "filed"))
    assert visitor.act("find", "C99999").view["offers"]["words"] == "No case is “C99999”."
    pieces = visitor.act("find", "Hail again, and he wants cash urgently").card["pieces"]
    assert max(pieces, key=lambda piece: piece[1])[0].strip() in ("wants", "cash", "urgently")
    summer, winter = (visitor.act("values", {"filed": day}).card["forecast"] for day in ("2022-07-13", "2022-01-12"))
    assert winter["levels"][0] > summer["levels"][0] + 0.15 and winter["words"].endswith("% fraud")
    assert any("notes" in table or "notes" in table.iloc[:, 0].tolist() for table in visitor.visit("teach").cases)


def test_the_encoder_is_downloaded_only_when_chosen_and_a_failure_leaves_words(visitor):
    assert with_own_file(visitor, claims(60)).space.dataset.setup.text_model == "words"
    choice = visitor.widget("Read the text by")
    assert "24 MB" in choice.proto.captions[0]
    assert "could not be downloaded" in visitor.choose("Read the text by", "Xenova/all-MiniLM-L6-v2").text
    assert "could not" not in visitor.choose("Read the text by", "words").text
    assert visitor.space.dataset.rules["notes"].content == "words"


def test_the_order_of_day_and_month_is_asked_and_kept(visitor):
    frame = claims(200).assign(filed=lambda rows: pd.to_datetime(rows["filed"]))
    frame = frame[frame["filed"].dt.day <= 12]
    with_own_file(visitor, frame.assign(filed=frame["filed"].dt.strftime("%m/%d/%Y")))
    assert visitor.widget("How is").value is None and "day or its month first" in visitor.text
    seconds = visitor.choose("How is", "mdy").space.dataset.features["filed"]
    assert pd.to_datetime(seconds, unit="s").tolist() == frame["filed"].tolist()
    assert visitor.new_tab().widget("How is").value == "mdy"


def test_pictures_are_asked_for_and_a_wrong_zip_loses_nothing(visitor):
    shades, rng = np.linspace(0, 1, 40), np.random.default_rng(0)
    files = {f"{row}.png": picture(shade, rng) for row, shade in enumerate(shades)}
    with_own_file(visitor, pd.DataFrame({"scan": list(files), "p": shades.round(2)}))
    assert "Give their zip" in visitor.text
    visitor.upload("Pictures, in a zip", "scans.zip", zipped(files))
    assert "is no zip" in visitor.upload("Pictures, in a zip", "wrong.zip", b"a letter").text
    assert visitor.space.dataset.features["scan"].notna().all()

    visitor.visit("explore").click("Learn the metric").act("form", True)
    light = visitor.act("values", {"scan": base64.b64encode(picture(0.9, rng)).decode()}).card
    assert light["forecast"]["levels"][0] > 0.8 and light["entry"]["picture"]
    assert "no PNG or JPEG" in visitor.act("values", {"scan": "AAAA"}).card["warnings"][0]


def test_the_samples_have_faces_and_need_no_download(visitor, sample):
    assert all(sample("lung_nodules").faces.thumbnails(np.arange(0, len(sample("lung_nodules").table), 50)))
    words = visitor.choose("Sample", "rated_words").space.dataset
    assert words.rules["word"].content == "text" and words.features["word"].notna().all() and not visitor.app.error
