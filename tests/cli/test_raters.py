import re

import numpy as np
import pandas as pd
import pytest
from invariants.product import probml, written

from probml_core import MetricModel, load_model
from probml_core.tables.labels import Answers

LABEL = ["--item", "case", "--rater", "who", "--answer", "rating", "--mean-rating"]


@pytest.fixture(scope="module")
def answers():
    """Bo rates high, Di answers at random, and the raters are noisier where a note says “but”."""
    rng = np.random.default_rng(0)
    level, is_mixed = rng.normal(size=520), rng.random(520) < 0.3
    notes = [f"the part {row} is fine {'but' if own else 'and'} it is small" for row, own in enumerate(is_mixed)]
    cases = pd.DataFrame(
        {"case": [f"c{row}" for row in range(520)], "size": level + rng.normal(size=520), "note": notes}
    )
    for name, shift in {"Al": 0, "Bo": 0.5, "Cy": 0, "Ed": 0}.items():
        cases[name] = (3 + level + shift + rng.normal(0, 0.4 + 0.5 * is_mixed)).round().clip(1, 5)
    return cases.assign(Di=rng.integers(1, 6, 520)).melt(["case", "size", "note"], None, "who", "rating")


def test_the_three_questions_are_answered_and_the_next_cases_written(answers, tmp_path):
    files = {name: tmp_path / f"{name}.csv" for name in ("output", "cases", "next")}
    flags = [word for name, path in files.items() for word in (f"--{name}", path)]
    printed = probml("raters", written(answers, tmp_path / "a.csv"), *LABEL, "--reliability", 0.9, *flags)
    for words in ("“Di” seems careless", "“note” has “but”", "To reach 0.9 takes", "In a replay"):
        assert words in printed
    assert re.search(r"“Bo” rates 0\.[45]", printed)
    raters, cases, wanted = map(pd.read_csv, files.values())
    assert raters.set_index("rater")["finding"].dropna().to_dict() == {"Bo": "rates high", "Di": "careless"}
    assert "two camps" in set(cases["shape"]) and wanted.iloc[:, -1].is_monotonic_decreasing and "note" in wanted


def test_a_sheet_without_features_and_without_a_rule_still_shows_a_bias(answers, tmp_path):
    sheet = written(answers[["case", "who", "rating"]], tmp_path / "a.csv")
    printed = probml("raters", sheet, *LABEL[:-1], "-o", tmp_path / "out.csv")
    assert re.search(r"“Bo” rates 0\.[45]", printed) and "takes features" in printed and "ordinal" in printed


def test_the_command_and_the_estimator_leave_out_the_same_and_the_model_goes_on_doing_so(answers, tmp_path):
    flags = [*LABEL, "--without-rater", "Di", "--where", "case!=c0", "--method", "euclidean"]
    probml("fit", written(answers, tmp_path / "a.csv"), *flags, "-o", tmp_path / "model")
    label, model = Answers("case", "who", "rating", mean=True), load_model(tmp_path / "model")
    with pytest.warns(UserWarning, match="free text"):
        fitted = MetricModel(label, method="euclidean", without_rater="Di", where="case!=c0").fit(answers)
    assert (
        np.allclose(fitted.predict(answers[:20]), model.predict(answers[:20]))
        and len(fitted.run_.split.dataset.ids) == 519
    )
    assert not model.about.get("noise") and not re.search(r"\b(Di|c0)\b", str(model.about))
    with_them, without = (model.evaluate(own).scores for own in (answers, answers[answers["who"] != "Di"]))
    pd.testing.assert_frame_equal(with_them, without)
