"""Learning answer by answer, so that each is predicted before it is seen."""

import math
from collections import deque
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from probml_core.progress import checkpoint

State = TypeVar("State")
Given = TypeVar("Given")
# The first answers are learned singly, and later ones whenever their number has grown by this share.
STRIDE = 1 / 20
KEPT_STAGES = 5
Forecast = tuple[float, float]


class AnswerByAnswer(Generic[State, Given]):
    """The results depend on the answers alone, and not on whether they came singly, in a file, or after an undo.

    `learn` gets a state, all the answers so far, and how many of them that state has seen. `forecast` gets a state
    and answers that it has not seen, and gives for each how well the state did, and how well a plainer rule did.
    """

    def __init__(
        self,
        start: State,
        learn: Callable[[State, tuple[Given, ...], int], State],
        forecast: Callable[[State, tuple[Given, ...]], Iterable[Forecast]],
    ) -> None:
        self._start, self._learn, self._forecast = start, learn, forecast
        self._stages: deque[tuple[tuple[Given, ...], State, list[Forecast]]] = deque(maxlen=KEPT_STAGES)

    def after(self, answers: tuple[Given, ...]) -> tuple[State, list[Forecast]]:
        passed = (stage for stage in list(self._stages) if answers[: len(stage[0])] == stage[0])
        seen, state, forecasts = max(passed, key=lambda stage: len(stage[0]), default=((), self._start, []))
        while len(seen) < len(answers):
            checkpoint()
            known, end = len(seen), len(seen) + max(1, math.floor(STRIDE * len(seen)))
            seen = answers[:end]
            forecasts = [*forecasts, *self._forecast(state, seen[known:])]
            state = self._learn(state, seen, known)
            if len(seen) == end:
                self._stages.append((seen, state, forecasts))
        return state, forecasts
