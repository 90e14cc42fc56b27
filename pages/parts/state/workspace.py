"""One visitor's state, and the one place that decides whether a result is stale.

A run counts while its table, set-up, added labels, split and noise equal the present ones. A study names its own noise.
Runs are kept untaught, and `Workspace.run` applies the answers, so neither an answer nor an undo makes one stale.
"""

import secrets
import time
from collections import deque
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import count
from threading import Lock
from typing import Any, TypeVar

from pages.parts.state.answer_log import AnswerLog
from pages.parts.state.drafts import DATA_SLOTS, Draft, Step, Upload
from pages.parts.state.jobs import Job, TrainingJob, Work
from probml_core.evaluation.split import Split
from probml_core.methods.table import recommended
from probml_core.model import Model
from probml_core.progress import checkpoint, do_nothing
from probml_core.studies.noise import NOISE_KINDS, PAPER_LEVELS, Noise
from probml_core.studies.plan import Conditions, Training
from probml_core.studies.run import Run, train
from probml_core.studies.runner import CellResult, run_locally
from probml_core.studies.study import KEY_COLUMNS, Study
from probml_core.tables.answer_sheet import AnswerSheet
from probml_core.tables.carrying import Earlier, Edit, carried_over, is_version_of
from probml_core.tables.dataset import Dataset, Recipe, build_dataset
from probml_core.tables.samples import SAMPLES, load_sample
from probml_core.tables.setup import Setup
from probml_core.tables.table import Table
from probml_core.teaching.answers import Answer, Feedback
from probml_core.teaching.pairs import PairTeacher

T = TypeVar("T")
DEFAULT_SAMPLE = "lung_nodules"
MAX_RUNS = 6
MAX_UNDOS = 5
MAX_EDITS = 20
# Before a changed metric is judged. Meanwhile the page has the processor for the new map, and the dial may move on.
JUDGING_PAUSE_SECONDS = 0.4
USUAL_NOISE = Noise("gaussian", PAPER_LEVELS["Moderate"])

_revisions = count(1)
shared_sample = cache(load_sample)


class Workspace:
    def __init__(self) -> None:
        self.uploads: dict[str, Upload] = {}
        self.conditions = Conditions()
        # They are kept untaught, so that an answer can be taken back.
        self.runs: deque[Run] = deque(maxlen=MAX_RUNS)
        self._changing_runs = Lock()
        self.loaded_model: Model | None = None
        self.loaded_model_name = ""
        self.jobs: dict[str, Job] = {}
        # Part of the key of every widget that shows the draft, so that a new table resets them.
        self.revision = 0
        self.name = secrets.token_hex(4)
        self.wants_own_file = False
        self.open_tabs: dict[str, str] = {}
        # What the forms show. It is here, and not with the widgets, to outlive a refresh and be the same in every tab.
        self.settings: dict[str, Any] = {}
        self.previewed_noise = USUAL_NOISE
        self.draft_editor: str | None = None
        self.answer_log = AnswerLog()
        # The name that was last typed on Teach, by browser.
        self.experts: dict[str, str] = {}
        # The signs of the first row's place on the learned map, by which a reopened project's lies as it did.
        self.map_signs: tuple[int, ...] = ()
        # The last dataset from a file of the visitor's own, which a look at a sample must not lose.
        self.own: Recipe | None = None
        self.on_change: Callable[[], object] = do_nothing
        self.saving_error: str | None = None
        self.opening_notes: tuple[str, ...] = ()
        self._steps: deque[Step] = deque()
        self.edits: tuple[Edit, ...] = ()
        self._remembered: dict[str, tuple[object, Any]] = {}
        self.open_sample(DEFAULT_SAMPLE)

    def open_sample(self, name: str) -> None:
        self._use(shared_sample(name), name)
        setups = (edit.earlier.setup for edit in reversed(self.edits) if edit.sample == name)
        table, second, usual, _ = self.dataset.recipe
        self.draft = Draft(table, next(setups, usual), second, name)
        self.revision = next(_revisions)

    def open_tables(self, table: Table, second: Table | None) -> None:
        """Start a draft. The second table is removed if it went with a main one that this is no version of."""
        if second and table is not self.draft.table:
            drafts = (self.draft, *(step.draft for step in reversed(self._steps)))
            joined = next((draft for draft in drafts if draft.second is second), None)
            if joined and not is_version_of(table, joined.table, joined.setup):
                self.remove_upload("second")
                second = None
        earlier = [edit.earlier for edit in self.edits if edit.sample is None]
        self.draft = Draft(table, carried_over(earlier, table, second), second)
        self.revision = next(_revisions)

    def resume(self, dataset: Dataset, sample: str | None, own: Recipe | None, conditions: Conditions) -> None:
        """Take up where a saved project left off."""
        sample = sample if sample in SAMPLES else None
        self.conditions, self.previewed_noise = conditions, conditions.noise or USUAL_NOISE
        self.own, self.wants_own_file = own, sample is None
        if own:
            self._note_edit(Edit(None, Earlier.of(*own[:3])))
        self._use(dataset, sample)
        table, second, setup, _ = dataset.recipe
        self.draft = Draft(table, setup, second, sample)

    def receive(self, slot: str, name: str, content: bytes) -> None:
        """Take an uploaded file. A corrected one is read as before, but may have another encoding."""
        past = (uploads.get(slot) for uploads in (self.uploads, *(step.uploads for step in reversed(self._steps))))
        namesakes = [upload for upload in past if upload and upload.name == name]
        earlier = max(namesakes, key=lambda upload: upload.content == content, default=Upload(name, b""))
        is_same = earlier.content == content
        corrected = replace(earlier, content=content, options=replace(earlier.options, encoding=None))
        self.uploads[slot] = earlier if is_same else corrected

    def note_step(self) -> None:
        """Once the Data page has settled. A change since the last step can then be undone."""
        uploads = {slot: self.uploads[slot] for slot in DATA_SLOTS if slot in self.uploads}
        draft, last = self.draft, self._steps[-1].draft if self._steps else self.draft
        if (last.table, last.second) == (draft.table, draft.second) and last.setup != draft.setup:
            self._note_edit(Edit(draft.sample, Earlier.of(draft.table, draft.second, draft.setup)))
        step = Step(uploads, draft, self.conditions.clean, self.dataset, self.sample, self.wants_own_file, self.edits)
        if self._steps and self._steps[-1] == step:
            self._steps.pop()
        while self._steps and step.is_retry_of(self._steps[-1]):
            self._steps.pop()
        self._steps.append(step)
        if len(self._steps) > MAX_UNDOS + 1:
            del self._steps[1 if self._last_good_step() == 0 else 0]

    def _last_good_step(self) -> int:
        """The place of the last step with a run, or else of the last that built. Undo can always reach it."""
        trained = [run.split.dataset.recipe[:3] for run in list(self.runs)]
        worth = [(step.is_built, step.dataset.recipe[:3] in trained) for step in self._steps]
        return max(range(len(worth)), key=lambda place: (worth[place], place))

    def _note_edit(self, edit: Edit) -> None:
        others = [each for each in self.edits if (each.sample, each.earlier[:2]) != (edit.sample, edit.earlier[:2])]
        self.edits = (*others[-MAX_EDITS:], edit)

    @property
    def can_undo(self) -> bool:
        return len(self._steps) > 1

    def undo(self) -> None:
        if not self.can_undo:
            return
        self._steps.pop()
        step = self._steps[-1]
        self.uploads = {slot: each for slot, each in self.uploads.items() if slot not in DATA_SLOTS} | step.uploads
        self.draft, self.wants_own_file, self.edits = step.draft, step.wants_own_file, step.edits
        self.conditions = replace(step.conditions, noise=self.conditions.noise)
        self._use(step.dataset, step.sample)
        self.revision = next(_revisions)

    def set_up(self, setup: Setup, conditions: Conditions, built: Dataset | None = None) -> None:
        """Make the draft the dataset, or raise an InputError and leave the dataset as it was."""
        self.draft = draft = replace(self.draft, setup=setup)
        dataset = self.dataset
        if dataset.recipe[:3] != (draft.table, draft.second, setup):
            dataset = built or build_dataset(draft.table, setup, draft.second)
        dataset = dataset.presented_as(setup)
        if not (dataset := self._with_votes(dataset)).lack_of_labels:
            self._clean_split(dataset, conditions)
        self.conditions = conditions
        self._use(dataset, draft.sample)

    @property
    def answers_without_features(self) -> AnswerSheet | None:
        """The draft's raters' answers, if it has those and has not become the dataset."""
        given = self.draft.table, self.draft.setup, self.draft.second
        is_in_use = self.draft.table is self.dataset.recipe.table
        return None if is_in_use else self.remember("bare answers", given, self.draft.bare_answers)

    def amend(self, **changes: Any) -> None:
        """Change the set-up of the answers on show, from another page than Data. Or raise, and change nothing."""
        draft = replace(self.draft, setup=replace(self.draft.setup, **changes))
        if self.answers_without_features:
            AnswerSheet.read(draft.table, draft.setup, draft.second)
            self.draft = draft
            return
        table, second, setup, _ = self.dataset.recipe
        dataset = build_dataset(table, replace(setup, **changes), second)
        if (draft.table, draft.second) == (table, second):
            self.draft = draft
        self._use(dataset, self.sample)
        self.on_change()

    def _use(self, dataset: Dataset, sample: str | None) -> None:
        self.dataset, self.sample = self._with_votes(dataset), sample
        self.own = self.own if sample else dataset.without_votes().recipe
        noise = self.previewed_noise
        if not NOISE_KINDS[noise.kind].suits(dataset.targets) or not set(noise.named) <= {
            *dataset.targets.class_names,
            *dataset.targets.raters,
        }:
            self.choose_noise(USUAL_NOISE, is_on=False)

    def _with_votes(self, dataset: Dataset) -> Dataset:
        votes = self._feedback_on(dataset).votes
        return dataset if dataset.votes == votes else dataset.without_votes().with_votes(votes)

    def _feedback_on(self, dataset: Dataset) -> Feedback:
        answers, plain = self.answer_log.about(dataset), dataset.without_votes()
        return self.remember("feedback", (answers, plain.recipe), lambda: Feedback.of(answers, plain))

    @property
    def feedback(self) -> Feedback:
        return self._feedback_on(self.dataset)

    def answer(self, about: Dataset, given: Sequence[Answer] = (), taken_back: Collection[Answer] = ()) -> None:
        """`about` is the dataset that was on show, which another tab may have replaced since."""
        self.answer_log.add(about, given)
        self.answer_log.remove(about, taken_back)
        self.dataset = self._with_votes(self.dataset)
        self.on_change()

    def undo_answer(self, about: Dataset, answer: Answer) -> None:
        self.answer_log.undo(about, answer)
        self.dataset = self._with_votes(self.dataset)
        self.on_change()

    def teacher(self, run: Run) -> PairTeacher:
        learner = run.model.learner
        return self.remember("teacher", learner, lambda: PairTeacher(learner, run.split.train))

    def choose_noise(self, noise: Noise, *, is_on: bool) -> None:
        """Noise that changes the kind of label can only be previewed."""
        self.previewed_noise = noise
        self.conditions = replace(
            self.conditions, noise=noise if is_on and not NOISE_KINDS[noise.kind].makes_shares else None
        )

    @property
    def meanings(self) -> Mapping[str, str]:
        """What the columns' scales mean, which only a sample says."""
        return SAMPLES[self.sample].meanings if self.sample else {}

    @property
    def inputs(self) -> tuple[object, Conditions]:
        """All that a result depends on, beside its own settings."""
        return self.dataset.recipe, self.conditions

    @property
    def clean_split(self) -> Split:
        return self._clean_split(self.dataset, self.conditions)

    def _clean_split(self, dataset: Dataset, conditions: Conditions) -> Split:
        return self.remember("split", (dataset.recipe, conditions.clean), lambda: conditions.clean.split(dataset))

    @property
    def fresh_runs(self) -> list[Run]:
        return [run for run in list(self.runs) if (run.split.dataset.recipe, run.conditions) == self.inputs]

    @property
    def run(self) -> Run | None:
        """The current metric: the last one that was fitted to the present inputs, taught the answers about pairs."""
        if not (fresh := self.fresh_runs):
            return None
        setup, pairs = self.dataset.recipe.setup, self.feedback.pairs
        run = self.remember("presented", (fresh[-1], setup.presentation), lambda: fresh[-1].presented_as(setup))
        return self.remember("taught", (run, pairs), lambda: run.taught(pairs))

    def start_training(self, training: Training | None = None) -> None:
        dataset, conditions = self.dataset, self.conditions
        chosen = training or Training(
            recommended(dataset.targets.case, has_wide_block=dataset.has_wide_block).name, seed=conditions.seed
        )

        def work(job: Job) -> Run:
            run = train(dataset, chosen, conditions, job.report)
            if job.running:
                with self._changing_runs:
                    self.runs.append(run)
                self.on_change()
            return run

        self._start("train", TrainingJob("Training", (self.inputs, chosen), work))

    def training(self) -> tuple[Training, Job] | None:
        """The last training, unless the inputs have changed since it started."""
        job = self.jobs.get("train")
        return (job.inputs[1], job) if job and job.inputs[0] == self.inputs else None

    def turn_dial(self, amount: float) -> None:
        with self._changing_runs:
            fresh = self.fresh_runs
            if fresh and fresh[-1].dial is not None:
                self.runs[self.runs.index(fresh[-1])] = fresh[-1].at_dial(amount)

    def judging(self, run: Run) -> Job | None:
        """The job that judges a run after a turn of the dial or an answer, or None if it has its scores."""

        def work(job: Job) -> None:
            time.sleep(JUDGING_PAUSE_SECONDS)
            checkpoint()
            run.judgement(job.report)

        return None if run.is_judged else self.job("judging", "Judging the changed metric", work, run)

    def result(self, name: str, title: str, work: Work, settings: object, *, is_clean: bool = False) -> Job:
        """The job for the present inputs and these settings, started now if there is none. Clean ones ignore noise."""
        version, conditions = self.inputs
        return self.job(name, title, work, (version, conditions.clean if is_clean else conditions, settings))

    def job(self, name: str, title: str, work: Work, inputs: object) -> Job:
        """Start or find the job for work that depends on these inputs alone."""
        job = self.jobs.get(name)
        if job and not job.discarded and job.inputs == inputs:
            return job
        return self._start(name, Job(title, inputs, work))

    def _start(self, name: str, job: Job) -> Job:
        earlier, self.jobs[name] = self.jobs.get(name), job
        if earlier:
            earlier.abandon()
        return job

    def start_study(self, study: Study) -> None:
        """Run a study. One that was stopped goes on from the fits that it has."""
        dataset, cells, done = self.dataset, study.cells(), self.fits_so_far(study)
        had = {tuple(row[name] for name in KEY_COLUMNS) for row in done}
        left = [cell for cell in cells if tuple(map(study.settings_of(cell).get, KEY_COLUMNS)) not in had]

        def work(job: Job) -> None:
            for row in run_locally(dataset, study, left, stopped=lambda: job.stopped):
                job.add(row, len(cells))
            self.on_change()

        job = Job(study.purpose.capitalize(), (self._study_inputs, study), work)
        job.updates[:0] = done
        self._start(study.purpose, job)

    def fits_so_far(self, study: Study) -> list[CellResult]:
        """The results of this very study, if it was left unfinished."""
        if (found := self.study(study.purpose)) is None:
            return []
        last, job = found
        is_unfinished = last == study and not last.is_of_0_2 and len(job.updates) < len(study.cells())
        return job.updates[:] if is_unfinished else []

    def resume_study(self, recipe: Recipe, study: Study, rows: Sequence[CellResult]) -> None:
        inputs, is_partial = ((recipe, study.held_out, study.seed), study), len(rows) < len(study.cells())
        self.jobs[study.purpose] = Job.ended(study.purpose.capitalize(), inputs, rows, stopped=is_partial)

    def study(self, purpose: str) -> tuple[Study, Job] | None:
        """The last study of this purpose, unless the table, its set-up or the split has changed since it started."""
        job = self.jobs.get(purpose)
        return (job.inputs[1], job) if job and job.inputs[0] == self._study_inputs else None

    @property
    def _study_inputs(self) -> object:
        """A study has noise of its own, which it names."""
        return self.dataset.recipe, self.conditions.held_out, self.conditions.seed

    def close(self) -> None:
        for job in list(self.jobs.values()):
            job.abandon()

    def remember(self, name: str, inputs: object, compute: Callable[[], T]) -> T:
        """Quick work, redone only when its inputs differ from last time's."""
        kept = self._remembered.get(name)
        if kept is None or kept[0] != inputs:
            self._remembered[name] = kept = (inputs, compute())
        return kept[1]

    def last(self, name: str) -> Any:
        """What was last remembered under this name, whatever its inputs, or None."""
        return self._remembered.get(name, (None, None))[1]

    def remove_upload(self, slot: str) -> None:
        self.uploads.pop(slot, None)
