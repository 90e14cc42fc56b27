"""`probml fit`."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tqdm import tqdm

from probml_core.cli.datasets import dataset_from, feedback_from
from probml_core.cli.files import check_output, say, say_json
from probml_core.cli.messages import BAR, echo
from probml_core.cli.sections import as_text
from probml_core.errors import InputError
from probml_core.inspection.rates import Rates, counted_rates
from probml_core.methods import METHODS, Method
from probml_core.methods.table import recommended
from probml_core.model import Model, fit_model
from probml_core.model_file import load_model, save_model
from probml_core.progress import Callback, Progress
from probml_core.report import render_report
from probml_core.report.sections import Section, rates_section, run_sections
from probml_core.studies.alternative import PROFILE, better_alternative
from probml_core.studies.fitting import SUPPLIED_PARAMETERS
from probml_core.studies.noise import NOISE_KINDS, Noise
from probml_core.studies.plan import Conditions, Plan, Training
from probml_core.studies.run import Run, carry_out
from probml_core.tables.dataset import Dataset
from probml_core.tables.export import records, to_csv
from probml_core.tables.writing import is_stream, write_atomically
from probml_core.teaching.source import Source
from probml_core.wording import listed, quoted


def fit(output: Path, **flags: Any) -> None:
    inputs = (
        flags["table"],
        flags["group_table"],
        flags["answers"],
        flags["unmatched"],
        flags["feedback"],
        flags["start_from"],
        flags["pictures"] and Path(flags["pictures"]),
    )
    check_output(output, *inputs)
    outputs = output, flags["report"], flags["cells"]
    for place, path in enumerate(outputs[1:], 1):
        if path:
            check_output(path, *outputs[:place], *inputs)
    if flags["as_json"] and any(map(is_stream, filter(None, outputs))):
        raise InputError("--json prints to standard output, so no file can go to a pipe or a device. Name a file.")

    said: set[str] = set()

    def tell(message: str) -> None:
        """Print a message. With --json it goes to standard error, so that standard output holds only JSON."""
        echo(message, err=True) if flags["as_json"] else say(message, *outputs)

    def show(sections: list[Section]) -> None:
        tell(f"{as_text(sections)}\n")
        warn(warning for section in sections for warning in section.warnings)

    def warn(warnings: Iterable[str]) -> None:
        for warning in warnings:
            if warning not in said:
                said.add(warning)
                echo(f"Warning: {warning}", err=True)

    if flags["cells"] and not flags["people"]:
        raise InputError("--cells needs --people. Add it.")
    noise = (
        Noise(flags["noise"][0], flags["noise"][1], flags["noise_seed"], flags["noise_on"]) if flags["noise"] else None
    )
    source = Source(path.name, load_model(path)) if (path := flags["start_from"]) else None
    dataset = dataset_from(flags)
    feedback = feedback_from(flags, dataset)
    dataset = dataset.with_votes(feedback.votes)
    rates = _rates(dataset, noise, flags["cells"]) if dataset.targets.is_counted else None
    if rates:
        show([rates_section(rates)])
        if flags["cells"]:
            tell(f"Wrote the precincts' cells to {flags['cells']}.\n")
    targets = NOISE_KINDS[noise.kind].labels_after(dataset.targets) if noise else dataset.targets
    method = METHODS[
        flags["method"]
        or (PROFILE if source else recommended(targets.case, has_wide_block=dataset.has_wide_block).name)
    ]
    if flags["metric_only"] and not method.linear:
        raise InputError(
            f"{method.title}'s metric needs its predictor. Leave out --metric-only, or choose a linear method."
        )
    training = Training(
        method.name, _parameters(method, flags["settings"]), flags["tune"], flags["seed"], source=source
    )
    conditions = Conditions(flags["held_out"], flags["seed"], noise, flags["stable_split"])
    with _progress_bar("Training") as callback:
        run = carry_out(Plan(training, conditions).with_pairs(feedback.pairs), dataset, callback)
    with _progress_bar("Refitting on all rows") as callback:
        saved = run.on_real_columns(callback)
        model = fit_model(saved, callback)
    model = model.metric_only() if flags["metric_only"] else model
    save_model(model, output)
    try:
        if flags["report"]:
            write_atomically(flags["report"], render_report(run, private=flags["private"]).encode())
    except OSError as error:
        error.add_note(f"The model was saved to {output}, and only the report is missing.")
        raise
    finally:
        warn(model.about["warnings"])
        if flags["as_json"]:
            rates_found = {"rates": records(rates.table)} if rates else {}
            say_json({"model": str(output), **_findings(saved, model), **rates_found})
        else:
            for each in dict.fromkeys((run, saved)):
                tell(f"{each.settings}, from {each.source}.\n")
                show(run_sections(each, predicts=model.predictor is not None))
            tell(f"Saved {method.title} to {output}. {model.describe_contents()} {model.describe_meaning()}".strip())
    if flags["as_json"]:
        return
    with suppress(InputError), _progress_bar("Trying ProfileML") as callback:
        if alternative := better_alternative(run, callback):
            tell(f"{alternative.reason} Try --method profile.")


def _findings(run: Run, model: Model) -> dict[str, Any]:
    neighbours = None if run.split.dataset.targets.is_counted else run.advice.outcome
    against = {"neighbours": neighbours, "ordering": run.verdict.outcome}
    return {"columns": model.encoder.columns, "against_euclidean": against, **model.about}


def _rates(dataset: Dataset, noise: Noise | None, cells: Path | None) -> Rates:
    with _progress_bar("Estimating the rates") as callback:
        rates = counted_rates(dataset, callback, noise=noise)
    if cells:
        write_atomically(cells, to_csv(rates.by_group()))
    return rates


def _parameters(method: Method, settings: tuple[str, ...]) -> dict[str, Any]:
    known = sorted(set(method.build().get_params()) - set(SUPPLIED_PARAMETERS))
    parameters = {}
    for name, _, value in (setting.partition("=") for setting in settings):
        if name not in known:
            raise InputError(f"{method.title} has no parameter {quoted(name)}. It has {listed(known, 20) or 'none'}.")
        try:
            parameters[name] = json.loads(value)
        except json.JSONDecodeError:
            parameters[name] = value
    return parameters


@contextmanager
def _progress_bar(title: str) -> Iterator[Callback]:
    with tqdm(total=1, desc=title, leave=False, disable=None, bar_format=BAR) as bar:

        def advance(progress: Progress) -> None:
            bar.update(progress["done"] - bar.n)

        yield advance
