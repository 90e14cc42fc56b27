"""Teaching by simulated experts: pairs against the peers, chosen labels against random ones, and an earlier model."""

from concurrent.futures import ProcessPoolExecutor
from functools import cache

import numpy as np
import pandas as pd
from protocol import REPEATS, arguments, parts_to_run, row_table, show, target
from scipy.spatial.distance import pdist
from sklearn.base import clone
from sklearn.preprocessing import scale

from probml_core import FeedbackML, InML, ProfileML
from probml_core.evaluation.split import make_split
from probml_core.learners.agreement import score_by_triplets
from probml_core.methods.from_answers import POLA, BayesianActive, IMet, OnlineITML, TransferML
from probml_core.parallel import one_blas_thread
from probml_core.studies.fitting import fit
from probml_core.studies.plan import Plan
from probml_core.tables.samples import load_sample

TABLES = "concrete housing nodules"
N_PAIRS = 20
LABEL_COUNTS = (10, 15, 20, 30, 50, 80)
FIRST_LABELS = 5
NEW_LABELS = 15
OURS = ("FeedbackML on ProfileML", "FeedbackML on InML")


@cache
def table(folder, name):
    return load_sample("lung_nodules") if name == "nodules" else row_table(folder, name)[0]


def sides(folder, name, repeat):
    split = make_split(table(folder, name), 0.5, repeat)
    return split.train.labelled(), split.test.labelled()


class Expert:
    """Cares about three columns, and calls the nearest quarter of all pairs alike. Some answers are then `wrong`."""

    def __init__(self, train, test, repeat, wrong):
        rng, X = np.random.default_rng([repeat, 1]), scale(np.vstack([train.X, test.X]))
        columns = rng.choice(np.flatnonzero(X.any(axis=0)), 3, replace=False)
        self.train, self.test = np.split(X[:, columns], [len(train)])
        self.reach, self.rows = np.quantile(pdist(X[:, columns]), 0.25), test.X
        self.slips = rng.permutation(N_PAIRS) < round(wrong * N_PAIRS)

    def answers(self, pairs):
        return (np.linalg.norm(np.subtract(*self.train[pairs.T]), axis=1) <= self.reach) ^ self.slips[: len(pairs)]

    def share_alike(self, mapped):
        """Of each held-out row's ten nearest held-out rows."""
        distances = ((mapped[:, None] - mapped) ** 2).sum(axis=2) + np.diag(np.full(len(mapped), np.inf))
        nearest = np.argsort(distances, axis=1, kind="stable")[:, :10]
        return np.mean(np.linalg.norm(self.test[nearest] - self.test[:, None], axis=2) <= self.reach)


def dialogue(expert, learn, ask):
    """The learner after `N_PAIRS` questions, and the pairs."""
    pairs = np.empty((0, 2), int)
    while len(pairs) < N_PAIRS:
        pairs = np.vstack([pairs, ask(learn(pairs, expert.answers(pairs)))])
    return learn(pairs, expert.answers(pairs)), pairs


@one_blas_thread()
def pairs_once(folder, name, repeat, wrong):
    (train, test), rng, found = sides(folder, name, repeat), np.random.default_rng(repeat), {}
    expert, X = Expert(train, test, repeat, wrong), train.X
    learned = {
        title: fit(Plan.of(method), train).learner for title, method in (("InML", "inml"), ("ProfileML", "profile"))
    }
    asked = {"random": np.array([rng.choice(len(X), 2, replace=False) for _ in range(N_PAIRS)])}

    def a_neighbour(taught):
        mapped, row = taught.transform(X), rng.integers(len(X))
        nearest = np.argsort(((mapped - mapped[row]) ** 2).sum(axis=1))
        return [[row, rng.choice(nearest[nearest != row][:10])]]

    for title, learner in learned.items():
        learn = FeedbackML(learner, random_state=repeat).fit(X, [], []).with_answers
        taught, asked[title] = dialogue(expert, learn, lambda taught: taught.next_pairs(X))
        found[f"{title}, untaught"] = expert.share_alike(learner.transform(test.X))
        found[f"FeedbackML on {title}"] = expert.share_alike(taught.transform(test.X))
        found[f"FeedbackML on {title}, judging neighbours"] = expert.share_alike(
            dialogue(expert, learn, a_neighbour)[0].transform(test.X)
        )
    found["Euclidean"] = expert.share_alike(scale(test.X))

    spaces = {"columns": (X, test.X), "ProfileML": tuple(map(learned["ProfileML"].transform, (X, test.X)))}
    for space, (seen, unseen) in spaces.items():
        active = BayesianActive(random_state=repeat)
        fitted, _ = dialogue(
            expert,
            lambda *given, X=seen, active=active: active.fit_pairs(X, *given),
            lambda each, X=seen: each.next_pairs(X),
        )
        found[f"Bayesian active|{space}|own"] = expert.share_alike(fitted.transform(unseen))
        start, source = IMet().fit(seen, train.labels), InML().fit(seen, train.labels)
        peers = {
            "POLA": POLA(),
            "Online ITML": OnlineITML(),
            "Bayesian active": active,
            "Transfer": TransferML(sources=[source]),
        }
        for way in ("random", "ProfileML"):
            given = seen, asked[way], expert.answers(asked[way])
            fits = {title: clone(peer).fit_pairs(*given) for title, peer in peers.items()} | {
                "iMet": start.updated(*given)
            }
            found |= {
                f"{title}|{space}|{way}": expert.share_alike(each.transform(unseen)) for title, each in fits.items()
            }
    return found


def error(learner, test):
    return np.sqrt(np.mean((learner.predict(test.X) - test.labels) ** 2))


@one_blas_thread()
def labels_once(folder, name, repeat):
    """As the Teach page asks from no labels. Both sets are then fitted afresh, as Train would."""
    (train, test), rng = sides(folder, name, repeat), np.random.default_rng(repeat)
    X, y, learner, chosen = train.X, train.labels, ProfileML(random_state=repeat), []
    while len(chosen) < min(len(X), max(LABEL_COUNTS)):
        had = np.isin(np.arange(len(X)), chosen)
        chosen += learner.next_rows(X, 1, had, among=np.flatnonzero(~had)).tolist()
        if hasattr(learner, "row_model_"):
            learner.partial_fit(X[chosen[-1:]], y[chosen[-1:]])
        elif len(chosen) >= FIRST_LABELS and np.ptp(y[chosen]):
            learner.fit(X[chosen], y[chosen])

    def scored(rows):
        flat = np.sqrt(np.mean((y[rows].mean() - test.labels) ** 2))
        return error(ProfileML().fit(X[rows], y[rows]), test) if np.ptp(y[rows]) else flat

    orders = [rng.permutation(len(X)) for _ in range(5)]
    return {("chosen", count): scored(chosen[:count]) for count in LABEL_COUNTS} | {
        ("random", count): np.mean([scored(order[:count]) for order in orders]) for count in LABEL_COUNTS
    }


@one_blas_thread()
def transfer_once(folder, name, repeat):
    """The related model learned other rows, whose labels were bent and tilted by a column. The useless, shuffled."""
    (train, test), rng = sides(folder, name, repeat), np.random.default_rng(repeat)
    order = rng.permutation(len(train))
    while not np.ptp(train.labels[order[:NEW_LABELS]]):
        order = rng.permutation(len(train))
    new, old = train.take(order[:NEW_LABELS]), train.take(order[NEW_LABELS:])
    tilt = np.tanh(scale(old.X[:, rng.integers(old.X.shape[1])]))
    related = (np.sqrt(old.labels) + 0.5 * old.labels.std() * (tilt + rng.normal(size=len(old)))).clip(0, 1)
    found = {}
    for title, labels in {"afresh": None, "related": related, "useless": rng.permutation(old.labels)}.items():
        source = None if labels is None else ProfileML().fit(old.X, labels)
        found["ProfileML", title] = ProfileML(source=source).fit(new.X, new.labels).score(test.X, test.labels)
        peer = TransferML(sources=[] if labels is None else [InML().fit(old.X, labels)], threshold=new.labels.mean())
        enough = 2 <= np.sum(new.labels > new.labels.mean()) <= NEW_LABELS - 2
        found["Transfer", title] = (
            score_by_triplets(peer.fit(new.X, new.labels), test.X, test.labels, None, False) if enough else np.nan
        )
    return found


def by_table(once, given, *settings):
    """The mean over the repeats, with a column for each table and one for their mean."""
    names, repeats = given.tables.split(), range(int(given.repeats))
    with ProcessPoolExecutor() as pool:
        jobs = [pool.submit(once, given.data, name, repeat, *settings) for name in names for repeat in repeats]
        found = [job.result() for job in jobs]
    means = pd.DataFrame(found).groupby(np.repeat(names, len(repeats)), sort=False).mean().T
    return means.assign(mean=means.mean(axis=1))


def pairs(given):
    for wrong, goal in ((0, 0.88), (0.1, 0.80)):
        found = by_table(pairs_once, given, wrong)
        # Each peer gets, on each table, the best of its spaces and ways of being asked.
        found = found.drop(columns="mean").groupby(lambda name: name.split("|")[0], sort=False).max()
        found["mean"] = found.mean(axis=1)
        show(f"Share of ten held-out neighbours called alike, after {N_PAIRS} pairs with {wrong:.0%} wrong", found)
        peers = found.loc[["POLA", "Online ITML", "Bayesian active", "Transfer", "iMet"], "mean"]
        for name in OURS:
            target(name, found.loc[name, "mean"], least=goal)
            target(f"  above the best peer, {peers.idxmax()}", found.loc[name, "mean"] - peers.max(), least=0)


def labels(given):
    found = by_table(labels_once, given).drop(columns="mean")
    found.index = pd.MultiIndex.from_tuples(found.index)
    ratios = found.loc["chosen"] / found.loc["random"]
    show("Prediction error by the number of labels", found)
    show("Chosen over random", ratios.assign(mean=ratios.mean(axis=1)))
    target("Error with 20 chosen labels, over that with random ones", ratios.loc[20].mean(), most=0.95)


def transfer(given):
    found = by_table(transfer_once, given)
    show(f"Triplet agreement with {NEW_LABELS} labels", found)
    means = found["mean"].to_dict()
    for source, least in (("related", 0.02), ("useless", -0.01)):
        target(f"Gain from a {source} model", means["ProfileML", source] - means["ProfileML", "afresh"], least=least)


if __name__ == "__main__":
    given = arguments(__doc__, tables=TABLES, repeats=2 * REPEATS, only=None)
    for part in parts_to_run((pairs, labels, transfer), given.only):
        part(given)
