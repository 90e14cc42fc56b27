"""`probml raters`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from probml_core.arrays import Array
from probml_core.cli.datasets import feedback_from, tables_from
from probml_core.cli.files import check_output, say
from probml_core.cli.messages import echo, with_flags
from probml_core.cli.sections import as_text
from probml_core.embedding.hub import WORDS
from probml_core.errors import InputError
from probml_core.evaluation.split import make_split
from probml_core.inspection.exports import with_faces
from probml_core.raters.agreement import disagreement
from probml_core.raters.camps import shapes
from probml_core.raters.labels import modelled, recommend
from probml_core.raters.review import Review
from probml_core.report.raters import rater_sections
from probml_core.tables.answer_sheet import AnswerSheet
from probml_core.tables.column import Treatment
from probml_core.tables.dataset import build_dataset
from probml_core.tables.export import to_csv
from probml_core.tables.kinds import kind_of
from probml_core.tables.labels import Answers, Raters
from probml_core.tables.setup import Setup
from probml_core.tables.table import Table
from probml_core.tables.writing import write_atomically
from probml_core.wording import counted, quoted

N_DISPUTED = 5


def raters(output: Path, reliability: float, **flags: Any) -> None:
    outputs = [path for path in (output, flags["cases"], flags["next"]) if path]
    for place, path in enumerate(outputs):
        check_output(path, *outputs[:place], flags["table"], flags["answers"], flags["feedback"])
    table, setup, second = tables_from(flags)
    if isinstance(label := setup.label, Raters | Answers):
        has_tally = label.positive or label.at_least is not None or label.mean
        setup = replace(setup, rater_model=False)
        if not (has_tally or setup.has_classes):
            setup = _as_classes_or_ratings(table, setup, second)
    elif not flags["feedback"]:
        raise InputError("This needs single answers. Give --rater for each rater, or --item, --rater and --answer.")
    sheet, X = AnswerSheet.read(table, setup, second), None
    for note in sheet.notes:
        echo(f"Note: {note}", err=True)
    try:
        dataset = build_dataset(table, setup if flags["feedback"] else _with_every_column(setup, sheet), second)
    except InputError as error:
        if flags["feedback"]:
            raise
        if sheet.others:
            echo(f"Note: No features are used. {error}", err=True)
        review = Review.of_targets(sheet.targets)
    else:
        dataset = dataset.with_votes(feedback_from(flags, dataset).votes)
        if (found := Review.of_dataset(dataset)) is None:
            raise InputError(f"{flags['feedback']} holds no labels of single cases. Give a file that does.")
        review = found
        if dataset.targets.panel and not review.raters.empty:
            X = make_split(dataset, held_out=0).all_features()

    # Positions have no figures of their own, so the file then holds the agreement.
    written = review.agreement.rename_axis("coefficient") if review.raters.empty else review.raters
    if written.empty:
        raise InputError(f"{review.headline} Add answers from other raters.")
    write_atomically(output, to_csv(written.reset_index()))
    if flags["cases"]:
        write_atomically(flags["cases"], to_csv(_cases(review, sheet, X)))
    if flags["next"]:
        wanted = review.next_votes(sheet.ids)
        write_atomically(flags["next"], to_csv(with_faces(wanted, sheet.faces.written(wanted.index.to_numpy()))))
    blocks = [as_text(rater_sections(review, reliability)), _disputed(review, sheet)]
    blocks.append("" if review.raters.empty else str(recommend(review.panel, X)))
    blocks.append(f"Wrote {counted(len(written), str(written.index.name))} to {output}.")
    say(with_flags("\n\n".join(filter(None, blocks))), *outputs)


def _as_classes_or_ratings(table: Table, setup: Setup, second: Table | None) -> Setup:
    setup = replace(setup, all_classes=True)
    panel = AnswerSheet.read(table, replace(setup, correct_bias=False), second).targets.panel
    if panel and panel.behaves_as_ratings:
        echo("Note: The answers are taken for ratings. If they have no order, give --all-classes.", err=True)
        return replace(setup, ordered_classes=True)
    return setup


def _with_every_column(setup: Setup, sheet: AnswerSheet) -> Setup:
    """Disagreement is looked for in any text's words, which needs no encoder, and in columns with odd cells too."""
    others = [column for column in sheet.others if column.name not in setup.ignore]
    odd: dict[str, Treatment] = {own.name: "missing" for own in others if own.kind == "number" and own.odd.any()}
    texts = setup.text or tuple(column.name for column in others if kind_of(column) == "text")
    return replace(setup, text=texts, text_model=setup.text_model or WORDS, treat=odd | dict(setup.treat))


def _cases(review: Review, sheet: AnswerSheet, X: Array | None) -> pd.DataFrame:
    panel = review.panel.in_bands()
    kinds = {"share": panel.shares} | ({} if review.raters.empty else {"probability": modelled(panel, X)})
    cases = pd.DataFrame(
        {"id": sheet.ids, "answers": panel.counts.sum(axis=1), "disagreement": disagreement(review.panel)}
    )
    parts = (pd.DataFrame(values, columns=panel.classes).add_prefix(f"{name} ") for name, values in kinds.items())
    return pd.concat([cases, *parts], axis=1).assign(shape=shapes(review.panel))


def _disputed(review: Review, sheet: AnswerSheet) -> str:
    cases = review.disputed(sheet.ids, N_DISPUTED)
    faces = sheet.faces.captions(cases.index.to_numpy(), 100)
    lines = []
    for (_, case), face in zip(cases.iterrows(), faces, strict=True):
        name = f"{case['id']} {quoted(face, 100)}" if face else case["id"]
        lines.append(f"{name}, {case['shape']}. {case.get('raters', case['answers'])}")
    return "\n".join(["The most disputed cases", *lines]) if lines else ""
