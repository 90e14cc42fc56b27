"""A workspace as a project, and back."""

from threading import Lock

from pages.parts.state.answer_log import AnswerLog
from pages.parts.state.drafts import DATA_SLOTS, Upload
from pages.parts.state.workspace import Workspace
from probml_core.errors import InputError
from probml_core.project import Project, StudyResult
from probml_core.project.on_disk import ProjectFile
from probml_core.studies.study import PURPOSES


def project_of(space: Workspace) -> Project:
    jobs = filter(None, map(space.jobs.get, PURPOSES))
    studies = tuple(StudyResult(job.inputs[0][0], job.inputs[1], tuple(job.updates)) for job in jobs if job.updates)
    answers, runs = space.answer_log.by_table, tuple(space.runs)
    return Project(space.dataset, space.sample, space.own, space.conditions, answers, runs, studies)


def workspace_of(project: Project) -> Workspace:
    space = Workspace()
    space.answer_log, space.opening_notes = AnswerLog(project.answers), project.notes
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
