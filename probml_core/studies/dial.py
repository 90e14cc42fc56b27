"""Turning a run's dial, from alike in outcome to alike in every column, without a refit."""

from dataclasses import replace

import pandas as pd

from probml_core.evaluation import caveats
from probml_core.evaluation.held_out import HeldOut, Scored
from probml_core.evaluation.standing import EUCLIDEAN, LEARNED, Standing
from probml_core.parallel import one_blas_thread
from probml_core.studies.judging import score_each
from probml_core.studies.run import Run

SHOWN = ("outcome", "resemblance")


def turned(run: Run, amount: float) -> Run:
    """The run with its metric at this setting, at once. Its scores and predictor are the old ones until `rejudged`."""
    assert run.mahalanobis and run.method.dial
    setting = {run.method.dial: amount}
    return replace(
        run,
        training=replace(run.training, parameters={**run.training.parameters, **setting}),
        learner=run.mahalanobis.at_dial(amount),
        parameters=run.parameters | setting,
        judged=[[held_out.at_dial(amount) for held_out in own] for own in run.judged],
        notes=tuple(dict.fromkeys([*run.notes, caveats.DIALLED])),
    )


@one_blas_thread()
def rejudged(run: Run) -> Run:
    """With the scores and the predictor of its present metric."""
    trained_on = run.judged[0][0].train if run.stopped_in else run.split.train
    predictor = HeldOut(run.learner, trained_on, run.scored_rows).predictor()
    standing = run.standing.with_entry(LEARNED, score_each(run.judged))
    return replace(run, standing=standing, row_model=predictor, test_predictions=predictor.predict(run.scored_rows.X))


def list_scores(run: Run) -> pd.DataFrame:
    """Outcome and resemblance of its present metric and of Euclidean distance, as `rejudged` would find them."""

    def scored(held_out: HeldOut) -> Scored:
        return Scored({}, held_out.lists().tallies(held_out.metric, held_out.train, held_out.test), None)

    standing = Standing(
        {LEARNED: [list(map(scored, own)) for own in run.judged], EUCLIDEAN: run.standing.entries[EUCLIDEAN]}
    )
    return standing.table().reindex(SHOWN)
