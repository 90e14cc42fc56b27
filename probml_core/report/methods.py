"""How a run was made, as a paragraph for a paper."""

import platform
import re
from importlib.metadata import version

from probml_core.columns.block import Block
from probml_core.columns.date import DateBlock
from probml_core.evaluation.caveats import DIALLED
from probml_core.evaluation.scores import SCORES
from probml_core.evaluation.split import Split
from probml_core.inspection.rates import N_RESAMPLES, ODDS_FACTOR, OVERSTATED
from probml_core.inspection.summary import describe_data
from probml_core.methods import METHODS, Method
from probml_core.raters.agreement import describe_interval
from probml_core.raters.review import Review
from probml_core.studies.folds import count
from probml_core.studies.run import Run
from probml_core.studies.tuning import N_FOLDS, NOTHING_TUNED
from probml_core.tables.setup import Setup
from probml_core.wording import counted, joined, listed, quoted

REFERENCES = (
    "Dawid AP, Skene AM. Maximum likelihood estimation of observer error-rates using the EM algorithm. Applied "
    "Statistics 1979;28:20–28.",
    "Duncan OD, Davis B. An alternative to ecological correlation. American Sociological Review 1953;18:665–666.",
    "Geurts P, Ernst D, Wehenkel L. Extremely randomized trees. Machine Learning 2006;63:3–42.",
    "Goodman LA. Ecological regressions and behavior of individuals. American Sociological Review 1953;18:663–664.",
    "Huai M, Miao C, Li Y, Suo Q, Su L, Zhang A. Metric Learning from Probabilistic Labels. KDD 2018.",
)
MAX_NAMED_FEATURES = 20
LIBRARIES = ("NumPy", "SciPy", "pandas", "scikit-learn")


def methods_paragraph(run: Run, review: Review | None = None) -> str:
    """How the run was made. `review` is that of its raters, if it has single answers."""
    libraries = joined(f"{name} {version(name)}" for name in LIBRARIES)
    sentences = [
        f"The data were {describe_data(run.split)}",
        *(_rates(run.split) if run.split.dataset.targets.is_counted else _cases(run.split, review)),
        _left_out(run.split.dataset.setup),
        _split(run),
        _fitting(run),
        _judging(run),
        f"The software was ProbML {version('probml')} on Python {platform.python_version()}, with {libraries}.",
    ]
    return " ".join(filter(None, sentences))


def references_for(paragraph: str) -> list[str]:
    """The references whose first author the paragraph names. A comparison method has only its authors and year."""
    own_words = re.sub("“.*?”", "", paragraph)
    return [reference for reference in REFERENCES if reference.split()[0] in own_words]


def _cases(split: Split, review: Review | None) -> list[str]:
    dataset, together = split.dataset, split.dataset.setup.keep_together
    has_gaps = (
        dataset.candidates[[name for name in split.columns if name not in dataset.setup.kinds]].isna().any(axis=None)
    )
    return [
        f"The rows had {dataset.table[together].n_distinct:,} values of {quoted(together)}." if together else "",
        f"The features were {listed(split.columns, MAX_NAMED_FEATURES)}.",
        *(_coding(block) for block in split.encoder.blocks if block.rules.content),
        dataset.describe_label().replace("The label is", "The label was"),
        "The classes were taken to be in that order." if dataset.targets.ordered else "",
        _raters(review) if review else "",
        "Missing numbers were filled with the median." if has_gaps else "",
        "Columns that give the label away were left out. Features were coded and scaled by the training rows alone.",
    ]


def _coding(block: Block) -> str:
    how = "as a vector"
    if isinstance(block, DateBlock):
        how = f"by its {joined(block.facets)}"
    elif block.rules.content == "words":
        how = "by TF-IDF of character 2- to 5-grams, as their principal axes and a cross-fitted ridge score"
    elif embedder := block.rules.embedder:
        revision = f" (revision {embedder.revision[:7]})" if embedder.revision else ""
        how = f"by the encoder {quoted(embedder.name)}{revision}"
    return f"{quoted(block.name)} was coded {how}, and scaled as a whole."


def _left_out(setup: Setup) -> str:
    raters = (
        f"The answers of {counted(len(setup.without_rater), 'rater')} were left out." if setup.without_rater else ""
    )
    rows = f"Only the rows with {listed(setup.where, 12)} were used." if setup.where else ""
    return f"{rows} {raters}".strip()


def _raters(review: Review) -> str:
    panel = review.panel
    who = f" by {counted(len(panel.raters), 'rater')}" if panel.raters else ""
    made = f"The labels came from {counted(len(panel.answers), 'answer')}{who}"
    if not review.agreement.empty:
        value = review.agreement["value"].iloc[0]
        alpha = f"{'an ordinal' if panel.ordered else 'a nominal'} Krippendorff's alpha"
        made += f", with {alpha} of {value:z.2f} ({describe_interval(review.agreement)})"
    if panel.is_corrected:
        made += ", and each rater's bias, from a least-squares fit of cases and raters, was taken off"
    return f"{made}."


def _rates(split: Split) -> list[str]:
    return [
        "Non-voters were counted as one more party." if split.dataset.setup.non_voters else "",
        "Each category's rates were estimated from all precincts by a softmax model whose mean in a precinct was "
        "fitted to its shares (ProportionML, a method of ProbML), and were scaled to each precinct's totals by "
        "iterative proportional fitting.",
        "Their ranges are not confidence intervals: they let a precinct's odds ratio be off by a factor of "
        f"{ODDS_FACTOR:g} and a category's effect be {OVERSTATED:.0%} too strong, and add two standard deviations over "
        f"{N_RESAMPLES} refits to resampled precincts.",
        "They were kept within the bounds of Duncan and Davis (1953), and set beside Goodman's regression (1953).",
        "To test predictions, each precinct was a group, with a row for each category, described by "
        f"{listed(split.columns, MAX_NAMED_FEATURES)}.",
    ]


def _split(run: Run) -> str:
    split, conditions = run.split, run.conditions
    sides = f"{split.test.targets.describe_size()} were held out, and {split.train.targets.describe_size()}"
    how = f"{split.dataset.describe_split().replace('Rows are', 'Rows were', 1)} The seed was {conditions.seed}."
    if conditions.stable:
        how = how.replace("at random", "by a hash of each key", 1)
    if not split.dataset.without_votes().targets.labelled.any():
        how = "They were held out by turns, in the order in which they were labelled."
    return f"Of those with a label, {sides} were trained on. {how}"


def _fitting(run: Run) -> str:
    training, settings = run.training, joined(run.chosen_settings)
    is_tuned = training.tune and run.method.settings_tried(run.split.train.targets) > 1
    is_tuned &= not any(note.startswith(NOTHING_TUNED) for note in run.notes)
    noise, source = run.conditions.noise, training.source
    learned = f"A distance was learned with {_cited(run.method)}, from seed {training.seed}"
    sentences = [f"{learned}, with {settings}." if settings else f"{learned}."]
    if is_tuned:
        sentences.append(
            f"Settings that were not fixed were chosen by {N_FOLDS}-fold cross-validation on the training rows."
        )
    if run.split.dataset.setup.rater_model:
        sentences.append("The training labels were estimated from single answers by Dawid and Skene's model (1979).")
    if noise:
        sentences.append(f"Noise was added for training: {noise}, seed {noise.seed}.")
    if source:
        sentences.append(f"It started from an earlier model, {quoted(source.name)}.")
    if run.pairs:
        answers = counted(len(run.pairs), "answer")
        sentences.append(f"It was corrected by {answers} about pairs, and no row that those were about was scored.")
    if DIALLED in run.warnings:
        sentences.append("The balance of outcome and resemblance was set by hand, with the held-out scores in view.")
    if run.stopped_in:
        sentences.append("The work was stopped early.")
    return " ".join(sentences)


def _judging(run: Run) -> str:
    rivals = joined(["standardised Euclidean distance", *(_cited(METHODS[name]) for name in run.advice.rivals)])
    ordering, rounds = SCORES[run.split.test.targets.ordering], run.judgement().folds
    where = "the held-out rows"
    if count(rounds) > 1:
        folds = f"{counted(len(rounds), 'round')} of {len(rounds[0])}-fold cross-validation"
        where = f"{folds} over all labelled rows in place of that small hold-out, with the whole training in each fold"
    elif len(rounds[0][0].test) < len(run.split.test):
        where = f"a random {len(rounds[0][0].test):,} of the held-out rows"
    scores = (
        "how far each case's ten nearest agree with it in label (outcome) and over all columns (resemblance), and the "
        + ordering.name_in_a_sentence.split(",")[0]
    )
    scores = "the errors in the precincts' predicted shares" if run.split.dataset.targets.is_counted else scores
    return (
        f"It was compared with {rivals} on {where}. The scores were {scores}. "
        "The 95% intervals of differences are from a jackknife that leaves out one independent row or group at a time."
    )


def _cited(method: Method) -> str:
    title = "the better of a ridge and a logistic regression" if method.name == "regression" else method.title
    return f"{title} ({method.source.replace('This project', 'a method of ProbML')})"
