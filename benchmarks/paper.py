"""Tables 2 and 3 and Figures 3 to 7 of Huai et al. (KDD 2018), redone with every method untuned.

Where the paper leaves a choice open:

- Features are standardised on the training rows, and every method has its defaults.
- Five neighbours vote with their true class, also under noise, so that only the metric is tested. The paper's Euclidean
  figures fall with noise, so its neighbours must vote with noisy labels.
- Positives are a regression table's top 30%, Cancer's classes 3 to 5, Stock's 4 and 5, and Machine's 3 to 10. Music
  is trained on a share above 0.5, and scored by the true genre.
- Cancer and Machine have just under 100 training rows, and borrow none from the held-out half.
- The closest pairs are called alike, as many as the training rows' positive rate implies.
- Failed fits, as where a class has under two rows or all shares are equal, are left out of the means.
"""

import time
from pathlib import Path

import pandas as pd
import plotly.express as px
from protocol import GROUPED, REGRESSION, SIX, arguments, halves, in_random_groups, parts_to_run, row_table, show

from probml_core import GrML, InML
from probml_core.evaluation.split import make_split
from probml_core.inspection.informative import is_informative, random_shares, share_histogram
from probml_core.methods import METHODS
from probml_core.studies.designs import PAPER_METHODS
from probml_core.studies.judging import supervised_pair_accuracy
from probml_core.studies.noise import PAPER_LEVELS
from probml_core.studies.study import Scenario
from probml_core.tables.dataset import Setup, build_dataset
from probml_core.tables.labels import Votes
from probml_core.tables.table import Table

COLOURS = {name: method.colour for name, method in METHODS.items()}


def on_row_tables(folder, names, scenarios, positive_share=0.3):
    parts = []
    for name in names:
        dataset, threshold = row_table(folder, name, positive_share)
        parts.append(halves(dataset, PAPER_METHODS, scenarios, tune=False, threshold=threshold).assign(table=name))
    results = pd.concat(parts)
    print(f"\n{results['error'].count()} of {len(results)} fits failed.", *results["error"].dropna().unique())
    return results


def table_2(folder):
    results = on_row_tables(folder, (*SIX, "music"), [Scenario(train_size=size) for size in (50, 100)])
    for score in ("knn_accuracy", "triplet_agreement"):
        show(f"Table 2: {score}", results.pivot_table(score, ["train_size", "method"], "table", sort=False))
    truth = {name: row_table(folder, name)[0].targets.truth.mean() for name in (*SIX, "music")}
    show("The majority rule", pd.Series({name: max(rate, 1 - rate) for name, rate in truth.items()}))
    return results, None


def movie(folder):
    """Table 2 on other people's ratings of such reviews, read by the default sentence encoder."""
    frame = pd.read_csv(folder / "movie_snippets.csv").sample(5000, random_state=0)
    frame["truth"] = (frame["positive"] > frame["votes"] / 2).astype(int)
    dataset = build_dataset(
        Table.from_frame(frame[["text", "positive", "votes", "truth"]]),
        Setup(Votes("positive", "votes"), truth="truth", text="text"),
    )
    scenarios = [Scenario(train_size=size) for size in (50, 100)]
    results = halves(dataset, (*PAPER_METHODS, "profile"), scenarios, tune=False, threshold=0.5)
    print(f"\n{results['error'].count()} of {len(results)} fits failed.", *results["error"].dropna().unique())
    for score in ("knn_accuracy", "triplet_agreement"):
        show(f"Movie: {score}", results.pivot_table(score, "method", "train_size"))
    print(f"The majority rule: {max(frame['truth'].mean(), 1 - frame['truth'].mean()):.3f}")
    return results, None


def table_3(folder):
    scenarios = [Scenario("gaussian", level) for level in PAPER_LEVELS.values()]
    results = on_row_tables(folder, ("concrete", "stock", "machine"), scenarios)
    for score in ("knn_accuracy", "triplet_agreement"):
        show(f"Table 3: {score}", results.pivot_table(score, "method", ["level", "table"]))
    return results, None


def figure_3(folder):
    rows = make_split(row_table(folder, "concrete")[0], 0.5, 0, 100).train
    fits = {solver: InML(solver=solver).fit(rows.X, rows.labels).history_ for solver in ("lbfgs", "subgradient")}
    results = pd.concat(fits, names=["solver", None]).reset_index("solver")
    show("Figure 3: InML's objective", results.groupby("solver")["objective"].agg(["first", "min", "size"]))
    return results, px.line(results, "iteration", "objective", color="solver")


def figure_4(folder):
    results = on_row_tables(folder, REGRESSION, None, positive_share=0.1)
    means = results.pivot_table("g_mean", "method", "table")
    show("Figure 4: G-mean with 10% positives", means)
    return results, px.bar(means.T, barmode="group", color_discrete_map=COLOURS, labels={"value": "G-mean"})


def figure_5(folder):
    parts = []
    for name in GROUPED:
        for size in (4, 8, 16):
            dataset = in_random_groups(folder, name, size)
            scenarios = [Scenario(train_size=rows) for rows in range(8, 65, 8) if rows >= 2 * size]
            found = halves(dataset, ("grml", "proportion", "euclidean", "cosine"), scenarios, tune=False)
            cells = found[["train_size", "repeat"]].drop_duplicates()
            splits = (make_split(dataset, 0.5, repeat, rows) for rows, repeat in cells.to_numpy())
            lmnn = [supervised_pair_accuracy(split.train, split.test) for split in splits]
            parts.append(found.merge(cells.assign(lmnn=lmnn)).assign(table=name, m=size))
    results = pd.concat(parts).eval("relative_accuracy = pair_accuracy / lmnn")
    print(f"\n{results['error'].count()} of {len(results)} fits failed, as when all shares are equal.")
    means = results.groupby(["table", "m", "method", "train_size"])["relative_accuracy"].mean()
    show("Figure 5: relative accuracy with 64 rows", means.xs(64, level="train_size").unstack("method"))
    panels = {"facet_col": "table", "facet_row": "m", "color": "method", "color_discrete_map": COLOURS}
    return results, px.line(means.reset_index(), "train_size", "relative_accuracy", **panels)


def figure_6(folder):
    parts, informative = [], {}
    for name in ("diabetes", "ionosphere"):
        for size in (4, 16):
            shares = random_shares(in_random_groups(folder, name, size).targets.truth, size)
            informative[name, size] = is_informative(shares).mean()
            parts.append(share_histogram(shares, size).assign(table=name, m=size))
    show("Figure 6: the share of informative groups", pd.Series(informative).unstack())
    results = pd.concat(parts)
    return results, px.line(
        results, "share", ["measured", "exponential"], facet_col="table", facet_row="m", markers=True
    )


def figure_7(folder):
    splits = (make_split(in_random_groups(folder, "ionosphere", 8), 0.5, seed, 48).train for seed in range(3))
    histories = [
        GrML().fit(rows.X, rows.labels, rows.targets.cases).history_.assign(split=k) for k, rows in enumerate(splits, 1)
    ]
    results = pd.concat(histories)
    show("Figure 7: GrML's last iteration", results.groupby("split").last().astype(str))
    return results, px.line(results, "iteration", "kl_divergence", color="split", log_y=True)


if __name__ == "__main__":
    given, started = arguments(__doc__, out="paper_results", only=None), time.perf_counter()
    folder = Path(given.out)
    folder.mkdir(exist_ok=True)
    for part in parts_to_run((table_2, movie, table_3, figure_3, figure_4, figure_5, figure_6, figure_7), given.only):
        results, figure = part(given.data)
        results.to_csv(folder / f"{part.__name__}.csv", index=False)
        if figure:
            figure.update_layout(template="plotly_white").write_html(
                folder / f"{part.__name__}.html", include_plotlyjs="directory"
            )
    print(f"\nWrote every result and figure to {folder} in {(time.perf_counter() - started) / 60:.1f} minutes.")
