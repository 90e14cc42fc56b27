"""`probml raters`."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from probml_core.cli.datasets import tables_from
from probml_core.cli.files import check_output, say
from probml_core.cli.messages import echo
from probml_core.errors import InputError
from probml_core.evaluation.split import make_split
from probml_core.raters.agreement import disagreement
from probml_core.raters.labels import modelled, recommend
from probml_core.raters.review import Review
from probml_core.tables.dataset import build_dataset, ids_of
from probml_core.tables.export import to_csv
from probml_core.tables.labels import Answers, Raters
from probml_core.tables.roles import arranged, read_labels
from probml_core.tables.writing import write_atomically
from probml_core.wording import counted

MAX_SHOWN = 20


def raters(output: Path, **flags: Any) -> None:
    inputs, outputs = (flags["table"], flags["answers"]), (output, flags["cases"])
    check_output(output, *inputs)
    if flags["cases"]:
        check_output(flags["cases"], output, *inputs)
    table, given, second = tables_from(flags)
    if not isinstance(label := given.label, Raters | Answers):
        raise InputError("This needs single answers. Give --rater for each rater, or --item, --rater and --answer.")
    given = replace(given, all_classes=given.all_classes or not (label.positive or label.at_least or label.mean))
    tables, setup = arranged(table, given, second)
    labels = read_labels(tables.table, setup, tables.second)
    for note in (*table.notes, *tables.notes, *labels.notes):
        echo(f"Note: {note}", err=True)
    targets, X = labels.targets, None
    panel = targets.panel
    assert panel is not None
    with suppress(InputError):
        X = make_split(build_dataset(table, replace(given, rater_model=False), second), held_out=0).all_features()

    review = Review.of(panel, targets.cv_groups, targets.true_answers)
    # Positions have no figures of their own, so the file then holds the agreement.
    written = review.agreement.rename_axis("coefficient") if review.raters.empty else review.raters
    if written.empty:
        raise InputError(f"{review.headline} Add answers from other raters.")
    write_atomically(output, to_csv(written.reset_index()))
    if flags["cases"]:
        ids = ids_of(tables.table, setup)
        kinds = {"share": panel.shares} | ({} if review.raters.empty else {"probability": modelled(panel, X)})
        cases = pd.DataFrame({"id": ids, "answers": panel.counts.sum(axis=1), "disagreement": disagreement(panel)})
        parts = (pd.DataFrame(values, columns=panel.classes).add_prefix(f"{name} ") for name, values in kinds.items())
        write_atomically(flags["cases"], to_csv(pd.concat([cases, *parts], axis=1)))
    lines = [review.headline]
    if not review.agreement.empty:
        lines.append(review.agreement.round(3).to_string())
    if not review.raters.empty:
        shown = review.raters.filter(regex="^(?!chose )").round(3)
        lines += [shown.to_string(na_rep="", max_rows=MAX_SHOWN), str(recommend(panel, X))]
    wrote = f"Wrote {counted(len(written), str(written.index.name))} to {output}."
    say("\n\n".join([*lines, " ".join(review.caveats), wrote]), *outputs)
