"""The one table that names every method. Pages, studies and the command line take their choices from it."""

from typing import Any

from probml_core.arrays import Array
from probml_core.labels.targets import Case
from probml_core.learners.euclidean import Euclidean
from probml_core.learners.grml import GrML
from probml_core.learners.inml import LOSSES, InML
from probml_core.learners.profile import ProfileML
from probml_core.learners.proportion import ProportionML
from probml_core.methods import embeddings, from_answers, neighbour_based, pair_based, rivals, scatter_based
from probml_core.methods.method import Grid, Method, Setting
from probml_core.methods.r2ml import R2ML

PAPER = "Huai et al., KDD 2018"
TUTORIAL = "Wang and Sun, Distance Metric Learning in Data Mining (tutorial)"
OURS, BASELINES, PEERS = "Ours", "The paper's baselines", "Strongest peers"
PLAIN, ONLINE = "Plain rivals", "From pairs"
UNSUPERVISED, SUPERVISED, SEMI_SUPERVISED = "Unsupervised", "Supervised", "Semi-supervised"

DIMENSIONS = {"n_components": (2, 5, 10)}
# The other parameters are judged at their best among these.
SHRINKAGES = (0.01, 0.1, 0.3, 0.6, 0.9)
PROFILES = (0.1, 0.15, 0.2, 0.3)
PENALTIES = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
PENALTY = Setting("alpha", "Penalty", "α. More gives a simpler metric, and too much gives none.", PENALTIES)
SHRINKAGE = Setting(
    "shrinkage",
    "Shrinkage",
    "The share of Euclidean distance blended in. With more, neighbours are alike in every column.",
    (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9),
)


def _as_shares_of_the_largest_alpha(grid: Grid, X: Array, y: Array) -> Grid:
    largest = max(InML(block_size=32).largest_alpha(X, y), 0.01)
    return {**grid, "alpha": [float(f"{largest * share:.2g}") for share in grid["alpha"]]}


def _tuned(**grid: tuple[float, ...]) -> dict[str, Any]:
    """These values, each with every shrinkage."""
    return {"grid": {**grid, "shrinkage": SHRINKAGES}, "settings": (SHRINKAGE,)}


def _embedding(max_rows: int) -> dict[str, Any]:
    return {"maps_new_rows": False, "linear": False, "max_rows": max_rows}


_METHODS = [
    Method(
        "inml",
        "InML",
        OURS,
        "The paper's method. One weighting of the columns, for a metric that is easy to read.",
        PAPER,
        "#0072B2",
        InML,
        "probabilities",
        settings=(
            PENALTY,
            SHRINKAGE,
            Setting("loss", "Loss", "Linear is the paper's. Tuning uses log, which heeds outliers less.", LOSSES),
            Setting("n_components", "Directions", "The most directions to use: M's rank.", (None, 1, 2, 3, 5, 10)),
            Setting("n_bins", "Label bins", "Compare only rows from three different bins.", (None, 3, 4, 5, 10, 20)),
            Setting("solver", "Solver", "The paper's sub-gradient descent is slower.", ("lbfgs", "subgradient")),
        ),
        grid={"alpha": (0.005, 0.03, 0.15), "loss": ("log",), "shrinkage": SHRINKAGES},
        scale_grid=_as_shares_of_the_largest_alpha,
        while_tuning={"block_size": 32, "tol": 1e-3, "solver": "lbfgs"},
        max_columns=None,
    ),
    Method(
        "profile",
        "ProfileML",
        OURS,
        "Our own. A curved score plus a profile, for neighbours that both end alike and look alike.",
        "This project",
        "#7B3FBF",
        ProfileML,
        "either",
        linear=False,
        settings=(Setting("profile", "Profile", "With more, neighbours are alike in every column.", PROFILES),),
        grid={"profile": PROFILES},
        while_tuning={"n_landmarks": 200, "tol": 1e-3},
        max_columns=None,
    ),
    Method(
        "proportion",
        "ProportionML",
        OURS,
        "Estimates each row's probability from the shares, and stretches what sets the classes apart.",
        "This project",
        "#009E73",
        ProportionML,
        "shares",
        settings=(PENALTY, SHRINKAGE),
        grid={"alpha": (0.3, 1.0, 3.0)},
        while_tuning={"tol": 1e-5},
        max_columns=None,
    ),
    Method(
        "grml",
        "GrML",
        OURS,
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
        "regression",
        "Regression",
        PLAIN,
        "The score of a ridge or logistic regression. Rows are alike when it predicts the same for them.",
        "scikit-learn",
        "#A65E2E",
        rivals.Regression,
        "probabilities",
        linear=False,
        tunes_itself=True,
        max_columns=None,
    ),
    Method(
        "share_regression",
        "Share-trained regression",
        PLAIN,
        "The score of a ridge or logistic regression whose group means are fitted to the shares.",
        "Goodman, 1953",
        "#8C6D31",
        rivals.ShareRegression,
        "shares",
        linear=False,
        tunes_itself=True,
        max_columns=None,
    ),
    Method(
        "trees",
        "Extra trees",
        PLAIN,
        "The score of 100 extremely randomised trees.",
        "Geurts, Ernst and Wehenkel, 2006; scikit-learn",
        "#4C9A2A",
        rivals.ExtraTrees,
        "probabilities",
        linear=False,
        max_columns=None,
    ),
    Method(
        "euclidean",
        "Euclidean",
        BASELINES,
        "Every standardised column counts the same.",
        PAPER,
        "#8A8F98",
        Euclidean,
        "none",
        max_columns=None,
    ),
    Method(
        "cosine",
        "Cosine",
        BASELINES,
        "The angle between standardised rows.",
        PAPER,
        "#B08968",
        embeddings.Cosine,
        "none",
        linear=False,
    ),
    Method(
        "gmml",
        "GMML",
        BASELINES,
        "A geometric mean of how alike and unlike pairs spread.",
        "Zadeh, Hosseini and Sra, ICML 2016",
        "#9467BD",
        scatter_based.GMML,
        "classes",
        **_tuned(t=(0.5, 0.75, 1.0), alpha=(0.01,)),
    ),
    Method(
        "itml",
        "ITML",
        BASELINES,
        "Stays near Euclidean distance while keeping pairs within bounds.",
        "Davis et al., ICML 2007",
        "#B8A900",
        pair_based.ITML,
        "classes",
        **_tuned(gamma=(0.1, 1.0, 10.0)),
    ),
    Method(
        "lmnn",
        "LMNN",
        BASELINES,
        "Keeps the other class a margin beyond each row's neighbours.",
        "Weinberger and Saul, JMLR 2009",
        "#CC79A7",
        neighbour_based.LMNN,
        "classes",
        max_rows=3000,
        **_tuned(n_neighbors=(3, 7, 15)),
    ),
    Method(
        "lowrank",
        "LowRank (in the style of)",
        BASELINES,
        "A low-rank similarity that drops whole columns. It is not the published objective.",
        "In the style of Zhan et al., ICDM 2016",
        "#17A2A8",
        pair_based.LowRank,
        "classes",
        **_tuned(alpha=(0.003, 0.01, 0.03)),
    ),
    Method(
        "r2ml",
        "R2ML",
        BASELINES,
        "Several local metrics, so it has distances but no single map.",
        "Huang et al., ECML 2013",
        "#C0504D",
        R2ML,
        "classes",
        linear=False,
        max_rows=1500,
        grid={"alpha": (0.003, 0.03, 0.1)},
    ),
    Method(
        "nca",
        "NCA",
        PEERS,
        "Makes a row's likely neighbour share its class.",
        "Goldberger et al., NIPS 2004; scikit-learn",
        "#E69F00",
        neighbour_based.NCA,
        "classes",
        max_rows=3000,
        **_tuned(max_iter=(3, 10, 50)),
    ),
    Method(
        "mlkr",
        "MLKR",
        PEERS,
        "Makes a row's neighbours predict its probability.",
        "Weinberger and Tesauro, AISTATS 2007",
        "#56B4E9",
        neighbour_based.MLKR,
        "probabilities",
        max_rows=3000,
        **_tuned(max_iter=(3, 10, 50)),
    ),
    Method(
        "pca",
        "PCA",
        UNSUPERVISED,
        "The directions in which the rows spread most.",
        TUTORIAL,
        "#6B8E23",
        scatter_based.PCA,
        "none",
        grid={"n_components": (0.5, 0.75, 0.95)},
    ),
    Method(
        "kpca",
        "Kernel PCA",
        UNSUPERVISED,
        "PCA after a Gaussian kernel.",
        TUTORIAL,
        "#8FBC5A",
        embeddings.KernelPCA,
        "none",
        linear=False,
        max_rows=5000,
        grid=DIMENSIONS,
    ),
    Method(
        "lpp",
        "LPP",
        UNSUPERVISED,
        "A linear map that keeps neighbours together.",
        TUTORIAL,
        "#3CB371",
        scatter_based.LPP,
        "none",
        max_rows=50_000,
        grid=DIMENSIONS,
    ),
    Method(
        "laplacian",
        "Laplacian embedding",
        UNSUPERVISED,
        "Lays out the graph of neighbours.",
        TUTORIAL,
        "#5F9EA0",
        embeddings.Laplacian,
        "none",
        **_embedding(5000),
    ),
    Method(
        "lle",
        "LLE",
        UNSUPERVISED,
        "Keeps how each row is made up of its neighbours.",
        TUTORIAL,
        "#7B8FD4",
        embeddings.LLE,
        "none",
        linear=False,
        max_rows=3000,
        grid=DIMENSIONS,
    ),
    Method(
        "isomap",
        "Isomap",
        UNSUPERVISED,
        "Keeps distances along the graph of neighbours.",
        TUTORIAL,
        "#A070E0",
        embeddings.Isomap,
        "none",
        linear=False,
        max_rows=3000,
        grid=DIMENSIONS,
    ),
    Method(
        "sne",
        "SNE",
        UNSUPERVISED,
        "Keeps who is likely to be whose neighbour.",
        TUTORIAL,
        "#D98CB3",
        embeddings.SNE,
        "none",
        **_embedding(2000),
    ),
    Method(
        "tsne",
        "t-SNE",
        UNSUPERVISED,
        "SNE with more room between clusters.",
        "van der Maaten and Hinton, JMLR 2008; scikit-learn",
        "#E0559A",
        embeddings.TSNE,
        "none",
        **_embedding(10_000),
    ),
    Method(
        "lda",
        "LDA",
        SUPERVISED,
        "The one direction that best separates two classes.",
        TUTORIAL,
        "#F08A5D",
        scatter_based.LDA,
        "classes",
        **_tuned(),
    ),
    Method(
        "xing",
        "Xing's method",
        SUPERVISED,
        "Spreads unlike pairs while alike pairs stay close.",
        TUTORIAL,
        "#C99700",
        pair_based.Xing,
        "classes",
        **_tuned(alpha=(0.01, 0.3, 3.0)),
    ),
    Method(
        "locally_supervised",
        "Locally supervised",
        SUPERVISED,
        "Directions that part each row from its nearest of the other class.",
        TUTORIAL,
        "#A0522D",
        scatter_based.LocallySupervised,
        "classes",
        max_rows=50_000,
        **_tuned(n_components=(1, 2, 5)),
    ),
    Method(
        "cmm",
        "CMM",
        SEMI_SUPERVISED,
        "Balances the spread of all rows against the labelled pairs.",
        TUTORIAL,
        "#4682B4",
        scatter_based.CMM,
        "classes",
        **_tuned(n_components=(1, 2, 4)),
    ),
    Method(
        "lrml",
        "LRML",
        SEMI_SUPERVISED,
        "Keeps neighbours and alike pairs close, and unlike pairs apart.",
        TUTORIAL,
        "#6A5ACD",
        scatter_based.LRML,
        "classes",
        max_rows=50_000,
        **_tuned(push=(0.5, 0.9, 0.99)),
    ),
    Method(
        "ssdr",
        "SSDR",
        SEMI_SUPERVISED,
        "Pins the labelled rows, and lets the others follow their neighbours.",
        TUTORIAL,
        "#20B2AA",
        embeddings.SSDR,
        "probabilities",
        **_embedding(5000),
    ),
    Method(
        "pola",
        "POLA",
        ONLINE,
        "Takes pairs one at a time, and moves just far enough to get each right.",
        "Shalev-Shwartz, Singer and Ng, ICML 2004",
        "#9C4A5E",
        from_answers.POLA,
        "classes",
        **_tuned(relaxation=(0.0, 1e3, 1e5)),
    ),
    Method(
        "online_itml",
        "Online ITML",
        ONLINE,
        "In the style of ITML's online form. Takes pairs one at a time, from Euclidean distance.",
        TUTORIAL,
        "#8A9A2B",
        from_answers.OnlineITML,
        "classes",
        **_tuned(rate=(0.001, 0.01, 0.1)),
    ),
    Method(
        "bayesian",
        "Bayesian",
        ONLINE,
        "In the style of Bayesian active metric learning. Weighs the principal directions, here by random pairs.",
        TUTORIAL,
        "#C2588E",
        from_answers.BayesianActive,
        "classes",
        **_tuned(precision=(1.0, 100.0)),
    ),
]

METHODS: dict[str, Method] = {method.name: method for method in _METHODS}


RIVALS: dict[Case, tuple[str, ...]] = {"row": ("regression", "trees"), "group": ("share_regression",)}


def recommended(case: Case, *, has_wide_block: bool = False) -> Method:
    """The default method. With a text, a vector or a picture, a linear one has too much to learn from few labels."""
    return METHODS["profile" if has_wide_block else {"row": "inml", "group": "proportion"}[case]]


def curved_views() -> list[Method]:
    """The methods that can draw a space without labels, and not by projecting it."""
    return [method for method in _METHODS if method.family == UNSUPERVISED and not method.linear]
