"""A person's whole work as one file, which holds no pickle. See docs/project-file.md."""

import gzip
import io
import json
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from probml_core.errors import DAMAGE, InputError
from probml_core.model_file import unpack
from probml_core.project import codec
from probml_core.project.attachments import needs_encoder, packed_attachments, with_attachments
from probml_core.project.format_1 import setup_as_format_2
from probml_core.project.runs import kept_run, restored_run, was_scored_wrongly
from probml_core.studies.plan import Conditions
from probml_core.studies.run import Run
from probml_core.studies.runner import CellResult
from probml_core.studies.study import Study
from probml_core.tables.carrying import Earlier, Edit
from probml_core.tables.dataset import Dataset, Recipe, build_dataset
from probml_core.tables.reading import parse_table
from probml_core.tables.setup import Setup
from probml_core.tables.table import Table
from probml_core.tables.writing import write_atomically
from probml_core.teaching.answers import Answer
from probml_core.wording import quoted

FORMAT = "probml-project"
VERSION = 2
MAX_BYTES = 2**30
# Tables and judged runs never change, so each is packed once, however often the project is saved.
_PACKED: WeakKeyDictionary[Table | Run, dict[str, bytes]] = WeakKeyDictionary()


class StudyResult(NamedTuple):
    recipe: Recipe
    study: Study
    rows: tuple[CellResult, ...]


@dataclass(frozen=True)
class Project:
    """What is saved and opened.

    Attributes
    ----------
    dataset : Dataset
        The one in use, and `sample` its name if it is a sample.
    own : Recipe or None
        The last dataset from a file of the user's own.
    conditions : Conditions
    answers : dict
        By the table that they are about.
    runs : tuple of Run
        The oldest first.
    studies : tuple of StudyResult
    notes : tuple of str
        What could not be brought back on opening.
    edits : tuple of Edit
        The set-ups that were made for tables, for when those come again.
    experts : dict
        The name that each browser last answered under.
    map_signs : tuple of int
        The signs of the first row's place on the learned map, which say which way round that was shown.
    """

    dataset: Dataset
    sample: str | None = None
    own: Recipe | None = None
    conditions: Conditions = field(default_factory=Conditions)
    answers: Mapping[str, tuple[Answer, ...]] = field(default_factory=dict)
    runs: tuple[Run, ...] = ()
    studies: tuple[StudyResult, ...] = ()
    notes: tuple[str, ...] = field(default=(), compare=False)
    edits: tuple[Edit, ...] = ()
    experts: Mapping[str, str] = field(default_factory=dict)
    map_signs: tuple[int, ...] = ()


def save_project(project: Project, path: str | Path) -> None:
    """Write a project, replacing any earlier file only once the new one is whole.

    Parameters
    ----------
    project : Project
        Its tables must have been read from files.
    path : str or Path
    """
    write_atomically(path, to_bytes(project))


def load_project(path: str | Path) -> Project:
    """Open a saved project. No metric is refitted.

    Parameters
    ----------
    path : str or Path

    Returns
    -------
    Project
    """
    with Path(path).open("rb") as file:
        return from_bytes(file.read(MAX_BYTES + 1))


def to_bytes(project: Project) -> bytes:
    tables: dict[Table | None, int | None] = {None: None}

    def kept(recipe: Recipe) -> tuple[Any, ...]:
        places = (tables.setdefault(table, len(tables) - 1) for table in recipe[:2])
        return *places, recipe.setup, recipe.votes

    contents = {
        "dataset": kept(project.dataset.recipe),
        "sample": project.sample,
        "own": project.own and kept(project.own),
        "conditions": project.conditions,
        "answers": project.answers,
        "runs": [kept(run.split.dataset.recipe) for run in project.runs],
        "studies": [(kept(recipe), study, rows) for recipe, study, rows in project.studies],
        "edits": [(sample, sorted(columns), *rest) for sample, (columns, *rest) in project.edits],
        "experts": project.experts,
        "map_signs": project.map_signs,
        "tables": [(table.name, table.options) for table in tables if table],
    }
    document = {"format": FORMAT, "version": VERSION, "contents": codec.encode(contents)[0]}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("project.json", json.dumps(document), zipfile.ZIP_DEFLATED)
        folders: dict[str, Iterable[Table | Run]] = {"tables": filter(None, tables), "runs": project.runs}
        for folder, items in folders.items():
            for place, item in enumerate(items):
                attached = packed_attachments(item) if isinstance(item, Table) else {}
                for name, content in (_packed(item) | attached).items():
                    archive.writestr(f"{folder}/{place}/{name}.gz", content)
    if buffer.tell() > MAX_BYTES:
        raise InputError("The project is over the limit of 1 GB. Download the answers and the model by themselves.")
    return buffer.getvalue()


def _packed(item: Table | Run) -> dict[str, bytes]:
    if item in _PACKED:
        return _PACKED[item]
    is_final = isinstance(item, Table) or item.is_judged
    if isinstance(item, Run):
        tree, arrays = codec.encode(kept_run(item))
        members = {"run.json": json.dumps(tree).encode(), "arrays": arrays}
    elif item.content:
        members = {"file": item.content}
    else:
        raise InputError(f"{quoted(item.name)} was not read from a file, and a project keeps files. Save it as one.")
    packed = {name: gzip.compress(content, 1, mtime=0) for name, content in members.items()}
    if is_final:
        _PACKED[item] = packed
    return packed


def from_bytes(content: bytes) -> Project:
    if len(content) > MAX_BYTES:
        raise InputError("The file is over the limit of 1 GB for a project. Choose a file that ProbML saved.")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if "model.json" in archive.namelist():
                raise InputError("The file is a model, and not a project. Open it on the Model page.")
            document = json.loads(unpack(archive, "project.json", MAX_BYTES))
            if document["format"] != FORMAT or document["version"] < 1:
                raise ValueError("another format")
            if document["version"] > VERSION:
                raise InputError(
                    f"The project has format {document['version']}, and this ProbML reads up to format {VERSION}. "
                    "Update ProbML to open it."
                )
            return _read(codec.decode(document["contents"], b""), archive, document["version"])
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError("The file is damaged, or is not a ProbML project. Use another copy of it.") from error


def _as_format_2(result: StudyResult) -> StudyResult:
    """Format 1 has another name for one of a sweep's scores. Its runs are brought up to date one by one."""
    (table, second, setup, _), study, rows = result
    study = replace(study, is_of_0_2=True, is_outdated=was_scored_wrongly(build_dataset(table, setup, second)))

    def renamed(row: CellResult) -> CellResult:
        return {study.renamed_scores.get(name, name): value for name, value in row.items() if name != "dial_by"}

    return result._replace(study=study, rows=tuple(map(renamed, rows)))


def _read(contents: dict[str, Any], archive: zipfile.ZipFile, version: int) -> Project:
    def members(folder: str, *names: str) -> tuple[dict[str, bytes], list[bytes]]:
        packed = {name: unpack(archive, f"{folder}/{name}.gz", MAX_BYTES) for name in names}
        return packed, [gzip.GzipFile(fileobj=io.BytesIO(each)).read(MAX_BYTES) for each in packed.values()]

    def attached(table: Table, folder: str) -> Table:
        names = {name.removeprefix(f"{folder}/").removesuffix(".gz") for name in archive.namelist()}
        return with_attachments(table, names, lambda name: members(folder, name)[1][0])

    tables: dict[int | None, Any] = {None: None}
    for place, (name, options) in enumerate(contents["tables"]):
        packed, (file,) = members(f"tables/{place}", "file")
        tables[place] = attached(parse_table(file, name, options), f"tables/{place}")
        _PACKED[tables[place]] = packed

    migrated: dict[tuple[Any, ...], Setup] = {}

    def recipe(kept: tuple[Any, ...]) -> Recipe:
        table, second, setup, votes = tables[kept[0]], tables[kept[1]], *kept[2:]
        if version == 1:
            key = *kept[:2], repr(setup)
            setup = migrated[key] = migrated.get(key) or setup_as_format_2(setup, table, second)
        if needs_encoder(table, setup):
            raise ValueError("a project holds the vectors that it needs")
        return Recipe(table, second, setup, votes)

    @cache
    def as_read(place: int) -> Dataset:
        table, second, setup, _ = recipe(used[place])
        return build_dataset(table, setup, second)

    used = [contents["dataset"], *contents["runs"]]
    origins = [kept[:3] for kept in used]
    dataset, *trained_on = (as_read(origins.index(kept[:3])).with_votes(kept[3]) for kept in used)
    runs, notes = [], []
    for place, own in enumerate(trained_on):
        packed, (tree, arrays) = members(f"runs/{place}", "run.json", "arrays")
        if run := restored_run(codec.decode(json.loads(tree), arrays), own):
            runs.append(run)
            if run.is_judged:
                _PACKED[run] = packed
        else:
            notes.append(f"A run is left out, as this release reads {quoted(own.table.name)} differently. Train again.")
    studies = (StudyResult(recipe(kept), study, rows) for kept, study, rows in contents["studies"])
    return Project(
        dataset,
        contents["sample"],
        contents["own"] and recipe(contents["own"]),
        contents["conditions"],
        contents["answers"],
        tuple(runs),
        tuple(map(_as_format_2, studies) if version == 1 else studies),
        tuple(notes),
        tuple(Edit(sample, Earlier(frozenset(columns), *rest)) for sample, columns, *rest in contents.get("edits", ())),
        contents.get("experts", {}),
        contents.get("map_signs", ()),
    )
