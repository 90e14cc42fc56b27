"""A run whose raters are numbered, so that nothing made from it can name one."""

import re
from dataclasses import replace

from probml_core.studies.run import Run
from probml_core.tables.beside_answers import ANOTHER_RATER
from probml_core.tables.formats.cells import fold
from probml_core.tables.giveaways import HOLDS_VOTES
from probml_core.tables.labels import Raters
from probml_core.tables.setup import Setup

ABOUT_RATERS = (HOLDS_VOTES, ANOTHER_RATER)


def with_numbered_raters(run: Run) -> Run:
    """The same results, with "Rater 1" for the busiest rater, and so on."""
    dataset, noise = run.split.dataset, run.conditions.noise
    label, panel = dataset.setup.label, dataset.targets.panel
    voting = [name for name, reason in (dataset.screened | run.split.screened).items() if reason in ABOUT_RATERS]
    names = [*dataset.targets.raters, *(label.raters if isinstance(label, Raters) else ()), *voting]
    names += [*dataset.setup.without_rater, *dataset.recipe.setup.without_rater]
    names += [vote.expert for vote in dataset.votes if vote.expert]
    numbers = {name: f"Rater {place + 1}" for place, name in enumerate(dict.fromkeys(map(fold, names)))}

    def numbered(name: str) -> str:
        return numbers.get(fold(name), name)

    def in_setup(setup: Setup) -> Setup:
        label = setup.label
        if isinstance(label, Raters):
            label = replace(label, raters=tuple(map(numbered, label.raters)))
        parts = (entry.rpartition("=") for entry in setup.missing)
        return replace(
            setup,
            label=label,
            without_rater=tuple(map(numbered, setup.without_rater)),
            # A condition may name a rater or a case.
            where=tuple(
                re.sub("(.*?)(!?=).*", lambda own: f"{numbered(own[1])}{own[2]}…", each) for each in setup.where
            ),
            ignore=tuple(map(numbered, setup.ignore)),
            treat={numbered(name): treatment for name, treatment in setup.treat.items()},
            missing=tuple(numbered(column) + sign + value for column, sign, value in parts),
        )

    if panel:
        panel = replace(panel, answers=panel.answers.assign(rater=panel.answers["rater"].map(numbered, "ignore")))
    votes = tuple(vote._replace(expert=numbered(vote.expert)) for vote in dataset.votes)
    dataset = replace(
        dataset,
        recipe=dataset.recipe._replace(setup=in_setup(dataset.recipe.setup), votes=votes),
        setup=in_setup(dataset.setup),
        targets=replace(dataset.targets, panel=panel),
    )
    screened = {numbered(name): reason for name, reason in run.split.screened.items()}
    if noise and noise.kind == "without_rater":
        noise = replace(noise, named=tuple(map(numbered, noise.named)))
    plan = replace(run.plan, conditions=replace(run.conditions, noise=noise))
    split = replace(run.split, dataset=dataset, screened=screened)
    return replace(run, plan=plan, split=split, last_judgement=replace(run.judgement(), plan=plan))
