"""The one table that names every method. Pages, studies and the command line take their choices from it."""

from probml_core.arrays import Array
from probml_core.learners.euclidean import Euclidean
from probml_core.learners.grml import GrML
from probml_core.learners.inml import InML
from probml_core.learners.proportion import ProportionML
from probml_core.methods.method import Grid, Method, Setting

PAPER = "Huai et al., KDD 2018"
PENALTIES = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
PENALTY = Setting("alpha", "Penalty", "α. More gives a simpler metric, and too much gives none.", PENALTIES)
SHRINKAGE = Setting(
    "shrinkage",
    "Shrinkage",
    "The share of Euclidean distance blended in. With more, neighbours are alike in every column.",
    (0.0, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9),
)


def _inml_grid(X: Array, y: Array) -> Grid:
    largest = max(InML(block_size=32).largest_alpha(X, y), 0.01)
    return {
        "alpha": [float(f"{largest * fraction:.2g}") for fraction in (0.02, 0.12, 0.4)],
        # Never 0, where one direction often takes everything and quite different rows fall on one point.
        "shrinkage": (0.05, 0.15, 0.3, 0.6, 0.9),
    }


_METHODS = [
    Method(
        "inml",
        "InML",
        "Ours",
        "Puts rows with like probabilities close together.",
        PAPER,
        "#0072B2",
        InML,
        "probabilities",
        settings=(
            PENALTY,
            SHRINKAGE,
            Setting("n_components", "Directions", "The most directions to use: M's rank.", (None, 1, 2, 3, 5, 10)),
            Setting("n_bins", "Label bins", "Compare only rows from three different bins.", (None, 3, 4, 5, 10, 20)),
            Setting("solver", "Solver", "The paper's sub-gradient descent is slower.", ("lbfgs", "subgradient")),
        ),
        grid=_inml_grid,
        while_tuning={"block_size": 32, "tol": 1e-4, "solver": "lbfgs"},
    ),
    Method(
        "proportion",
        "ProportionML",
        "Ours",
        "Estimates each row's probability from the shares, and measures along the direction in which it rises.",
        "This project",
        "#009E73",
        ProportionML,
        "shares",
        settings=(PENALTY, SHRINKAGE),
        grid={"alpha": (0.3, 1.0, 3.0)},
        while_tuning={"tol": 1e-5},
    ),
    Method(
        "grml",
        "GrML",
        "Ours",
        "The paper's method for shares: it guesses which pairs inside a group are alike.",
        PAPER,
        "#D55E00",
        GrML,
        "shares",
        settings=(
            PENALTY,
            SHRINKAGE,
            Setting("temperature", "Temperature", "T. Lower makes firmer guesses.", (0.1, 0.3, 0.5, 1.0, 2.0, 5.0)),
        ),
        divergence_threshold=GrML().tol,
    ),
    Method(
        "euclidean",
        "Euclidean",
        "Baselines",
        "Every column counts the same, after standardising. It ignores the labels.",
        PAPER,
        "#8A8F98",
        Euclidean,
        "none",
    ),
]

METHODS: dict[str, Method] = {method.name: method for method in _METHODS}


def recommended(*, shares: bool) -> Method:
    return METHODS["proportion" if shares else "inml"]
