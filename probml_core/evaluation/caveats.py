"""What a reader should know before trusting a result."""

from probml_core.fitted.metric import Iterative, Metric, Status
from probml_core.progress import Stage

BUDGET_IS_SIMULATED = (
    "This is a simulation. It takes the present probabilities as true, and draws independent votes from them."
)
BUDGET_IS_REPLAYED = "The votes are drawn from each case's real answers, so no case gets more than it has."
STOPS: dict[Stage, str] = {
    "tuning": "The fit was stopped early, during tuning. This metric is neither tuned nor finished.",
    "fitting": "The fit was stopped early. This is the best metric that it had found, and not the finished one.",
    "judging": "The metric is finished, but judging it was stopped early.",
}
JUDGED_ON_A_SAMPLE = "Its scores and its predictions rest on a sample of the rows."
DIALLED = "The dial was set by hand with the held-out scores in view, which may flatter them a little."
REAL_COLUMNS = "The run had {noise}, which is a what-if. This model, and all that it claims, is from the real columns."
OUTDATED = (
    "An earlier release worked out these scores. It let related rows, such as one patient's, count for each other, "
    "and gave every precinct the same weight, which can flatter them. Run it again, to have the right ones."
)
ENDINGS: dict[Status, str] = {
    "max_iter": "The fit reached its limit of iterations before it converged.",
    "stalled": "The fit stalled: it found no way to improve, though it had not converged.",
    "collapsed": "The metric collapsed to nothing: the labels gave too little signal to outweigh the penalty.",
}


def fit_warnings(learner: Metric) -> list[str]:
    ending = ENDINGS.get(learner.status_) if isinstance(learner, Iterative) else None
    return [ending] if ending else []
