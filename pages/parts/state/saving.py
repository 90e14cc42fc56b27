"""A workspace as a project, and back."""

from collections.abc import Collection
from dataclasses import replace
from threading import Lock

from pages.parts.state.answer_log import AnswerLog, file_name
from pages.parts.state.drafts import DATA_SLOTS, Upload
from pages.parts.state.workspace import Workspace
from probml_core.errors import InputError
from probml_core.project import Project, StudyResult
from probml_core.project.on_disk import ProjectFile
from probml_core.studies.study import PURPOSES
from probml_core.tables.dataset import Recipe


def project_of(space: Workspace) -> Project:
    jobs = filter(None, map(space.jobs.get, PURPOSES))
    studies = tuple(StudyResult(job.inputs[0][0], job.inputs[1], tuple(job.updates)) for job in jobs if job.updates)
    answers, runs = space.answer_log.by_table, tuple(space.runs)
    return Project(
        space.dataset,
        space.sample,
        space.own,
        space.conditions,
        answers,
        runs,
        studies,
        edits=space.edits,
        experts=space.experts,
        map_signs=space.map_signs,
    )


def other_files(project: Project) -> list[str]:
    """The names of the files, beside those in use, that a project holds or has answers about."""
    recipes = [
        project.own,
        *(run.split.dataset.recipe for run in project.runs),
        *(each.recipe for each in project.studies),
    ]
    in_use = project.dataset.recipe
    names = [
        table.name for recipe in filter(None, recipes) for table in recipe[:2] if table and table not in in_use[:2]
    ]
    answered = [file_name(key) for key, answers in project.answers.items() if answers]
    return sorted({*names, *(name for name in answered if name != in_use.table.name)})


def narrowed(project: Project, others: Collection[str]) -> Project:
    """The work on the tables in use, and on those of the `other_files` that are named."""
    in_use = project.dataset.recipe

    def is_wanted(recipe: Recipe) -> bool:
        return all(table in in_use[:2] or table.name in others for table in recipe[:2] if table)

    own = project.own if project.own and is_wanted(project.own) else None
    runs = tuple(run for run in project.runs if is_wanted(run.split.dataset.recipe))
    studies = tuple(each for each in project.studies if is_wanted(each.recipe))
    recipes = [in_use, own, *(run.split.dataset.recipe for run in runs), *(each.recipe for each in studies)]
    headers = {frozenset(recipe.table.columns) for recipe in recipes if recipe}
    return replace(
        project,
        own=own,
        runs=runs,
        studies=studies,
        answers={key: each for key, each in project.answers.items() if file_name(key) in (in_use.table.name, *others)},
        edits=tuple(edit for edit in project.edits if edit.earlier.columns in headers),
    )


def workspace_of(project: Project) -> Workspace:
    space = Workspace()
    space.answer_log, space.opening_notes = AnswerLog(project.answers), project.notes
    space.edits, space.experts, space.map_signs = project.edits, dict(project.experts), project.map_signs
    space.resume(project.dataset, project.sample, project.own, project.conditions)
    for slot, table in zip(DATA_SLOTS, project.own[:2] if project.own else (), strict=False):
        if table:
            space.uploads[slot] = Upload.of(table)
    space.runs.extend(project.runs)
    for result in project.studies:
        space.resume_study(*result)
    return space


def working_on(file: ProjectFile) -> Workspace:
    """A workspace that saves itself to the file."""
    space, lock = workspace_of(file.project) if file.project else Workspace(), Lock()

    def save() -> None:
        # Were the state read outside the lock, an older one could be written over a newer.
        with lock:
            try:
                file.save(project := project_of(space))
            except InputError as error:
                space.saving_error = str(error)
            else:
                space.saving_error, space.answer_log.saved = None, dict(project.answers)

    space.on_change = save
    return space
