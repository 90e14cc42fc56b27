"""The annotation lead's questions: who is off, why raters disagree, how many are needed, and what to ask next.

python benchmarks/panels.py DATA [--only bias careless reasons camps how_many next_votes speed]
"""

import argparse
import json
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd

from probml_core.labels.bias import corrected_shares
from probml_core.labels.panel import Panel
from probml_core.raters.camps import rater_camps
from probml_core.raters.next_votes import replay
from probml_core.raters.reasons import find_reasons
from probml_core.raters.review import Review
from probml_core.raters.spread import class_points
from probml_core.raters.tendencies import CARELESS, HIGH, LOW, tendencies
from probml_core.report.raters import rater_sections
from probml_core.tables.answer_sheet import AnswerSheet
from probml_core.tables.dataset import Setup, build_dataset
from probml_core.tables.labels import Answers, Raters
from probml_core.tables.reading import read_table
from probml_core.tables.table import Table

N_CASES, N_SEEDS = 300, 400


def simulate(seed, n_raters=5, each=5, shift=0.5, spread=1.0, noise=0.6, careless=False, points=5, sorted_by=0.0):
    """Ratings round each case's level. Rater 0 is shifted, and with `sorted_by` mostly sees the high cases."""
    rng = np.random.default_rng(seed)
    levels, keys = rng.normal(0, spread, N_CASES), rng.random((N_CASES, n_raters))
    keys[:, 0] -= sorted_by * np.sign(levels)
    items, raters = np.repeat(np.arange(N_CASES), each), keys.argsort(axis=1)[:, :each].ravel()
    said = levels[items] + shift * (raters == 0) + rng.normal(0, noise, len(items)) + (points - 1) / 2
    said = said.round().clip(0, points - 1).astype(int)
    if careless:
        said = np.where(raters == 1, rng.integers(points, size=len(said)), said)
    answers = {"item": items, "rater": pd.Categorical(raters), "answer": pd.Categorical(said, range(points))}
    return Panel(pd.DataFrame(answers), N_CASES, ordered=True), levels


def bias(_):
    designs = {
        "5 raters, all cases": {},
        "3 raters, all cases": {"n_raters": 3, "each": 3},
        "5 raters, 3 a case": {"each": 3},
        "the same, and one sees the high cases": {"each": 3, "sorted_by": 0.4},
        "5 raters, one of them careless": {"careless": True},
        "5 raters, cases at the scale's ends": {"spread": 1.6},
        "5 raters, noise of 1": {"noise": 1.0},
        "20 raters, 4 a case": {"n_raters": 20, "each": 4},
    }
    rows = {}
    for title, design in designs.items():
        found, idle = (
            [tendencies(simulate(seed, shift=shift, **design)[0], np.arange(N_CASES)) for seed in range(N_SEEDS)]
            for shift in (0.5, 0.0)
        )
        planted = pd.DataFrame([each.loc[0] for each in found])
        errors = []
        for seed in range(50):
            panel, levels = simulate(seed, **design)
            errors.append(
                [
                    np.std(own @ np.arange(5) - (levels + 2).clip(0, 4))
                    for own in (panel.shares, corrected_shares(panel))
                ]
            )
        rows[title] = {
            "mean": planted["bias"].mean(),
            "within 0.1": np.mean(abs(planted["bias"] - 0.5) <= 0.1),
            "covered": np.mean((planted["bias_low"] <= 0.5) & (planted["bias_high"] >= 0.5)),
            "named": np.mean(planted["finding"] == HIGH),
            "any other named": np.mean([each["finding"].drop(0).isin([HIGH, LOW]).any() for each in found]),
            "any named, no bias": np.mean([each["finding"].isin([HIGH, LOW]).any() for each in idle]),
            **dict(zip(("label's error", "corrected"), np.mean(errors, axis=0), strict=True)),
        }
    print(pd.DataFrame(rows).T.round(3).to_string())


def careless(_):
    designs = {"5 points": {}, "5 points, 2 a case": {"each": 2}, "yes and no": {"points": 2}}
    designs["yes and no, a large bias"] = {"points": 2, "shift": 1.0}
    rows = {}
    for title, design in designs.items():
        with_one, without = (
            pd.DataFrame(
                [
                    tendencies(simulate(seed, careless=is_one, **design)[0], np.arange(N_CASES))["finding"]
                    for seed in range(N_SEEDS)
                ]
            )
            for is_one in (True, False)
        )
        rows[title] = {
            "careless one named": np.mean(with_one[1] == CARELESS),
            "called biased": np.mean(with_one[1].isin([HIGH, LOW])),
            "biased one named": np.mean(without[0] == HIGH),
            "anyone wrongly careless": np.mean((without == CARELESS).any(axis=1)),
        }
    print(pd.DataFrame(rows).T.round(3).to_string())


def rated_table(seed, noisier=1.0, camps=0.0):
    """The mean follows `size`. Where `blurred` is 1 the raters are noisier, and two of five may weigh `style`."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(N_CASES, 8))).add_prefix("x").rename(columns={"x0": "size", "x1": "style"})
    frame["blurred"] = rng.random(N_CASES) < 0.3
    for rater in range(5):
        noise = rng.normal(0, np.where(frame["blurred"], 0.6 * noisier, 0.6))
        frame[f"r{rater}"] = (3 + 1.3 * frame["size"] + camps * (rater < 2) * frame["style"] + noise).round().clip(1, 5)
    label = Raters(tuple(f"r{rater}" for rater in range(5)), mean=True)
    return build_dataset(Table.from_frame(frame), Setup(label, independent=True))


def reasons(_):
    for noisier in (1.0, 1.5, 2.0):
        datasets = (rated_table(seed, noisier) for seed in range(200))
        named = [{reason.column for reason in find_reasons(each.targets.panel, each)} for each in datasets]
        planted, others = np.mean([("blurred" in each, bool(each - {"blurred"})) for each in named], axis=0)
        print(f"Noise times {noisier}: the planted column in {planted:.1%}, any other in {others:.1%}")


def camps(_):
    for weight in (0.0, 0.5, 1.0):
        found = [rater_camps(rated_table(seed, camps=weight).targets.panel, np.arange(N_CASES)) for seed in range(200)]
        right = np.mean([each == (["r0", "r1"], ["r2", "r3", "r4"]) for each in found])
        print(f"Weight {weight}: any camps in {np.mean(list(map(bool, found))):.1%}, the planted ones in {right:.1%}")


def real_panels(data):
    lists = Setup(Raters(("ratings",), mean=True), id="id")
    for name in ("product_snippets", "movie_snippets"):
        yield name, AnswerSheet.read(read_table(data / f"{name}.csv"), lists, None).targets.panel
    answers = {"lung_nodules": "malignancy_rating", "colposcopy": "label", "polyps": "label", "music": "genre_answer"}
    for name, answer in answers.items():
        is_rated = name == "lung_nodules"
        setup = Setup(Answers("item", "worker", answer, mean=is_rated), all_classes=not is_rated, keep_answer="first")
        yield name, AnswerSheet.read(read_table(data / f"{name}_answers.csv"), setup, None).targets.panel


def how_many(data):
    rng = np.random.default_rng(0)
    for (name, panel), _ in zip(real_panels(data), range(2), strict=False):
        ratings = np.array(
            [own for own in map(json.loads, pd.read_csv(data / f"{name}.csv")["ratings"]) if len(own) == 20]
        )
        said = Review.of(panel).reliability.table()["correlation"]
        for count in (1, 2, 3, 5):
            draws = (rng.permuted(ratings, axis=1) for _ in range(50))
            seen = np.mean([np.corrcoef(own[:, :count].mean(axis=1), own[:, -10:].mean(axis=1))[0, 1] for own in draws])
            print(f"{name}, {count} against ten others: said {said[count]:.3f}, seen {seen:.3f}")


def next_votes(data):
    for name, panel in real_panels(data):
        for first_votes in (2, 3, 5):
            if found := replay(panel, class_points(panel), np.arange(panel.n_items), first_votes):
                print(f"{name}, after {first_votes}: {found.ratio:.2f} ({found.low:.2f} to {found.high:.2f})")


def crowd(n_answers, n_raters):
    rng, n_cases = np.random.default_rng(0), n_answers // 5
    frame = pd.DataFrame(rng.normal(size=(n_cases, 5)).round(3)).add_prefix("x").assign(case=range(n_cases))
    frame = frame.loc[frame.index.repeat(5)]
    raters = (
        rng.integers(n_raters, size=(n_cases, 1)) + rng.integers(1, n_raters // 5, (n_cases, 5)).cumsum(1)
    ).ravel()
    raters %= n_raters
    said = 3 + frame["x0"] + rng.normal(0, 0.2, n_raters)[raters] + rng.normal(0, 0.7, n_answers)
    return frame.assign(worker=[f"w{each}" for each in raters], rating=said.round().clip(1, 5))


def speed(_):
    for n_answers, n_raters in ((100_000, 1000), (300_000, 3000), (1_000_000, 10_000)):
        setup = Setup(Answers("case", "worker", "rating", mean=True))
        dataset = build_dataset(Table.from_frame(crowd(n_answers, n_raters)), setup)
        start = time.perf_counter()
        rater_sections(Review.of_dataset(dataset))
        seconds = time.perf_counter() - start
        tracemalloc.start()
        Review.of_dataset(dataset)
        print(
            f"{n_answers:,} answers of {n_raters:,}: {seconds:.1f} s, {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB"
        )
        tracemalloc.stop()


if __name__ == "__main__":
    parts = {part.__name__: part for part in (bias, careless, reasons, camps, how_many, next_votes, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    for part in arguments.only:
        print(f"\n{part}")
        parts[part](arguments.data)
