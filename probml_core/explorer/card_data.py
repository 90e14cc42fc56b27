"""What card.js draws beside the map."""

from itertools import cycle
from typing import Any

import numpy as np

from probml_core.arrays import Array
from probml_core.figures.style import CLASS_COLOURS, N_SHADES, PROBABILITY_SCALE, shades
from probml_core.inspection.case_book import CaseBook
from probml_core.model import label_range
from probml_core.model.forecast import Forecaster

N_KEY_COLUMNS = 3


def book_data(book: CaseBook) -> dict[str, Any]:
    """What all the cases share. Beside a text there is no room for values."""
    ramp, naming = shades(*(colour for _, colour in PROBABILITY_SCALE)), book.naming
    if naming.is_unordered:
        of_classes = [colour for colour, _ in zip(cycle(CLASS_COLOURS), naming.classes)]
        colours = [of_classes[place] for place in book.answer_labels.argmax(axis=1)]
    else:
        colours = [ramp[round(level * (N_SHADES - 1))] for level in naming.levels(book.answer_labels)]
    has_text = any(book.faces.captions(np.arange(min(20, len(book.ids)))))
    return {
        "title": book.title,
        "columns": list(book.columns),
        "nKeyColumns": 0 if has_text else N_KEY_COLUMNS,
        "answers": book.answer_names,
        "colours": colours,
        "ramp": None if naming.is_unordered else ramp,
        "hasSpread": bool(book.targets.panel or naming.classes or not naming.is_on_a_scale),
        "hasText": has_text,
        "aboutTheRange": label_range.IN_WORDS,
    }


def forecast_data(forecaster: Forecaster, predicted: Array, is_unusual: Array) -> list[dict[str, Any]]:
    """For each of some predictions. The explorer's script gives the same for a typed case."""
    words, ranges = forecaster.naming.in_words(predicted), forecaster.ranges_in_words(predicted, is_unusual)
    levels = forecaster.levels(predicted, is_unusual).T.round(4).tolist()
    return [
        {"words": own, "range": reach, "levels": ends if reach else ends[:1]}
        for own, reach, ends in zip(words, ranges, levels, strict=True)
    ]
