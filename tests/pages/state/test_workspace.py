from made_up import ONE_SPLIT, cases, dataset_of

from pages.parts.state.workspace import Workspace
from probml_core.studies import designs
from probml_core.studies.fitting import Training
from probml_core.studies.run import Conditions, train
from probml_core.tables.labels import Probability


def visitor_with(dataset):
    space = Workspace()
    space.resume(dataset, None, None, Conditions())
    return space


def test_two_visitors_train_at_once_and_each_gets_their_own_result():
    datasets = [dataset_of(cases(ONE_SPLIT, seed), Probability("p"), id="id") for seed in range(2)]
    spaces = list(map(visitor_with, datasets))
    for space in spaces:
        space.start_training()
    expected = [train(dataset, Training("inml")).verdict.evidence for dataset in datasets]
    for space in spaces:
        space.jobs["train"].wait()
    assert [space.run.verdict.evidence for space in spaces] == expected and len(set(expected)) == 2


def test_a_study_runs_on_workers_from_a_jobs_thread():
    space = visitor_with(dataset_of(cases(100), Probability("p"), id="id"))
    space.start_study(study := designs.sweep(space.dataset, "gaussian", [0.1], ["lda"], repeats=2, tune=False))
    space.jobs[study.purpose].wait()
    assert [row["triplet_agreement"] > 0.5 for row in space.study(study.purpose)[1].updates] == [True] * 4
