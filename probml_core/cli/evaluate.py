"""`probml evaluate`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from probml_core.cli.datasets import ROLES, names_a_label, read_tables, tables_from
from probml_core.cli.files import Flags, say_json
from probml_core.cli.flags import DRIFTED, SCORE_MISSED
from probml_core.cli.messages import echo, with_flags
from probml_core.cli.scoring import model_from
from probml_core.errors import InputError
from probml_core.evaluation.scoreboard import LEARNED
from probml_core.evaluation.scores import SCORES
from probml_core.model import Model, batch
from probml_core.model.batch_labels import setup_for
from probml_core.wording import joined


def evaluate(model: Path, **flags: Any) -> None:
    loaded = model_from(model, flags)
    if flags["fail_on_drift"] and loaded.clumping is None:
        raise InputError(f"--fail-on-drift cannot be met. {loaded.describe_limits()}")
    found = _evaluated(loaded, flags)
    misses = _misses(found, [*flags["fail_below"], *flags["fail_above"]])
    if flags["as_json"]:
        document = found.to_dict()
        say_json(document | {"notes": list(map(with_flags, document["notes"])), "missed": misses})
    else:
        echo(f"{found}\n\n{loaded.describe_meaning() if found.calibration is not None else ''}".strip())
    for line in [
        *(f"Note: {note}" for note in (*found.label_notes, *found.notes)),
        *(f"Failed: {miss}" for miss in misses),
    ]:
        echo(line, err=True)
    if misses or (flags["fail_on_drift"] and found.drift):
        raise click.exceptions.Exit(SCORE_MISSED if misses else DRIFTED)


def _evaluated(model: Model, flags: Flags) -> batch.Evaluation:
    if names_a_label(flags):
        table, named, second = tables_from(flags)
        return batch.evaluate(model, table, named, second)
    table, second = read_tables(flags)
    roles = {name: flags[name] for name in ROLES if flags[name]}
    saved = setup_for(model, table, None)
    return batch.evaluate(model, table, replace(saved, **roles) if saved and (roles or second) else None, second)


def _misses(found: batch.Evaluation, limits: list[tuple[str, float]]) -> list[str]:
    """A limit that cannot be checked is an error, and never a pass."""
    misses = []
    for name, limit in limits:
        if found.scores is None:
            raise InputError(f"The limit on {name} cannot be checked. {found.why_no_scores}")
        if name not in found.scores.index:
            raise InputError(f"This batch gives no {name}. Set a limit on one of {joined(found.scores.index)}.")
        value, is_floor = found.scores.loc[name, LEARNED], SCORES[name].higher_is_better
        if not (value >= limit if is_floor else value <= limit):
            misses.append(f"{name} is {value:.4f}, {'under' if is_floor else 'over'} {limit:g}.")
    return misses
