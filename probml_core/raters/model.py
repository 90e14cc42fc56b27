"""RaterModel: each item's class and each rater's mistakes, from single answers."""

from itertools import product
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

from probml_core.arrays import Array, Seed
from probml_core.errors import InputError
from probml_core.learners import checks
from probml_core.learners.base import Standardiser
from probml_core.learners.share_model import ShareLikelihood
from probml_core.learners.solvers import lbfgs
from probml_core.parallel import one_blas_thread
from probml_core.progress import checkpoint
from probml_core.wording import listed

COLUMNS = ("item", "rater", "answer")
N_FOLDS = 5
PENALTIES = (3.0, 30.0, 300.0)
MAX_FITTED_ITEMS = 10_000
# The features never rule a class out: this much of their prediction is the classes' overall shares.
DOUBT = 0.1


class RaterModel(BaseEstimator):
    """Estimate each item's class, weighing the raters by how they err.

    It is Dawid and Skene's model, fitted by EM: each rater has a confusion matrix. Each row of it is shrunk towards
    that rater's overall accuracy, with the rest spread as all raters' mistakes are. With features, an item's prior is
    what a softmax regression on the other items predicts for it.

    Parameters
    ----------
    prior_answers : float
        How many answers the shrinking weighs as.
    max_iter : int
    tol : float
        The fit has converged when the probabilities move by less than this, on average over the items.
    random_state : int, RandomState or None
        Decides the regression's folds.

    Attributes
    ----------
    probabilities_ : DataFrame of shape (n_items, n_classes)
        They are often too sure, since raters' mistakes are seldom independent.
    raters_ : DataFrame
        For each rater the number of `answers`, how many of them are `shared` with another rater, and `accuracy`, which
        is agreement with the estimated class.
    confusions_ : DataFrame of shape (n_raters × n_classes, n_classes)
        For each rater and estimated class, the probability of each answer.
    n_iter_ : int

    Examples
    --------
    >>> said = {"Ann": "aaabbb", "Bo": "aaabbb", "Cy": "abbaab"}
    >>> answers = pd.DataFrame([(i, who, word[i]) for who, word in said.items() for i in range(6)], columns=COLUMNS)
    >>> RaterModel().fit(answers).raters_["accuracy"].idxmin()
    'Cy'
    """

    def __init__(
        self, *, prior_answers: float = 10.0, max_iter: int = 200, tol: float = 1e-4, random_state: Seed = 0
    ) -> None:
        self.prior_answers = prior_answers
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    @one_blas_thread()
    def fit(self, answers: pd.DataFrame, X: ArrayLike | None = None) -> Self:
        """Estimate the classes and the raters.

        Parameters
        ----------
        answers : DataFrame with the columns item, rater and answer
            A row with a gap is left out.
        X : array-like of shape (n_items, n_features), optional
            Each item is then a position in it, and those without answers get a probability too.

        Returns
        -------
        self
        """
        checks.check_range("prior_answers", self.prior_answers, 1e-3)
        checks.check_range("max_iter", self.max_iter, 1, whole=True)
        features = None if X is None else checks.check_features(self, X, reset=True)
        items, raters, classes = _as_categories(answers, features)
        n_items, n_raters, n_classes = (len(each.categories) for each in (items, raters, classes))
        cells = raters.codes.astype(int) * n_classes + classes.codes
        given = sparse.csr_array((np.ones(len(cells)), (items.codes, cells)), (n_items, n_raters * n_classes))
        votes = given @ np.tile(np.eye(n_classes), (n_raters, 1))
        has_answers = votes.any(axis=1)

        self.n_iter_ = 0
        found = self._alternate(given, (votes + 1e-9) / (votes + 1e-9).sum(axis=1, keepdims=True), has_answers)
        if features is not None and has_answers.sum() >= 2 * N_FOLDS:
            found = self._alternate(given, found, has_answers, self._left_out_predictions(features, found, has_answers))
        confusions, accuracy = self._confusions(given, found)

        self.probabilities_ = pd.DataFrame(found, pd.Index(items.categories, name="item"), classes.categories)
        shared = np.bincount(raters.codes, votes.sum(axis=1)[items.codes] > 1, n_raters).astype(int)
        figures = {"answers": np.bincount(raters.codes), "shared": shared, "accuracy": accuracy}
        self.raters_ = pd.DataFrame(figures, pd.Index(raters.categories, name="rater"))
        rows = pd.MultiIndex.from_product([raters.categories, classes.categories], names=["rater", "class"])
        self.confusions_ = pd.DataFrame(confusions.reshape(-1, n_classes), rows, classes.categories)
        return self

    def _alternate(self, given: sparse.csr_array, found: Array, known: Array, prior: Array | None = None) -> Array:
        """Run EM from the class probabilities `found`. By default the prior is the classes' overall shares."""
        for _ in range(self.max_iter):
            self.n_iter_ += 1
            evidence = given @ np.log(self._confusions(given, found)[0].mT.reshape(-1, found.shape[1]))
            usual = (found[known].sum(axis=0) + 1) / (known.sum() + found.shape[1])
            earlier = found
            found = softmax(evidence + np.log(usual if prior is None else prior), axis=1)
            if np.abs(found - earlier).sum() < self.tol * len(found) or checkpoint():
                break
        return found

    def _confusions(self, given: sparse.csr_array, found: Array) -> tuple[Array, Array]:
        """The confusion matrices, of shape (n_raters, class, answer), and each rater's accuracy."""
        same = np.eye(found.shape[1])
        counts = (given.T @ found).reshape(-1, *same.shape).mT
        right, total = np.einsum("rkk->r", counts), counts.sum(axis=(1, 2))
        # Two answers at the overall accuracy keep a rater of one answer from being perfect.
        accuracy = (right + 2 * (right.sum() + 1) / (total.sum() + 2)) / (total + 2)
        mistakes = (counts.sum(axis=0) + 1) * (1 - same)
        usual = accuracy[:, None, None] * same + (1 - accuracy[:, None, None]) * mistakes / mistakes.sum(1)[:, None]
        shrunk = counts + self.prior_answers * usual
        return shrunk / shrunk.sum(axis=2, keepdims=True), accuracy

    def _left_out_predictions(self, X: Array, found: Array, known: Array) -> Array:
        """Each item's prior, from a regression on the items of the other folds.

        The penalty is that under which the priors come nearest to the probabilities from the answers alone.
        """
        scaled = Standardiser(X)(X)
        predicted = np.empty((len(PENALTIES), *found.shape))
        places = check_random_state(self.random_state).permutation(len(X))
        for (own, penalty), fold in product(zip(predicted, PENALTIES, strict=True), range(N_FOLDS)):
            is_left_out = places % N_FOLDS == fold
            seen = np.flatnonzero(known & ~is_left_out)
            seen = seen[np.argsort(places[seen])[:MAX_FITTED_ITEMS]]
            likelihood = ShareLikelihood(scaled[seen], np.arange(len(seen)), found[seen], penalty)
            weights = lbfgs(likelihood, likelihood.flat_start(found[seen].mean(axis=0)), max_iter=100, tol=1e-4)[0]
            own[is_left_out] = softmax(scaled[is_left_out] @ weights[:-1] + weights[-1], axis=1)
        priors = (1 - DOUBT) * predicted + DOUBT * (found[known].mean(axis=0) + 1e-9)
        return np.asarray(priors[np.sum(found[known] * np.log(priors[:, known]), axis=(1, 2)).argmax()])


def _as_categories(answers: pd.DataFrame, X: Array | None) -> tuple[pd.Categorical, ...]:
    if lacking := [name for name in COLUMNS if name not in getattr(answers, "columns", ())]:
        raise InputError(f"answers lacks {listed(lacking)}. Give a data frame with an item, a rater and an answer.")
    whole = answers[list(COLUMNS)].dropna()
    items, raters = (pd.Categorical(whole[name]).remove_unused_categories() for name in ("item", "rater"))
    classes = pd.Categorical(whole["answer"])
    if len(classes.categories) < 2 or whole.empty:
        raise InputError("The answers are all the same, or there are none. Give answers of two classes or more.")
    if X is not None:
        strange = items.categories[~items.categories.isin(range(len(X)))]
        if len(strange):
            raise InputError(
                f"The item {listed(strange[:1])} is no position in X. Number the items from 0 to {len(X) - 1}."
            )
        items = pd.Categorical.from_codes(np.asarray(items, dtype=int), range(len(X)))
    return items, raters, classes
