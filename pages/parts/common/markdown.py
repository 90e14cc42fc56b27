"""Users' text stays text where Streamlit renders Markdown."""

import re

from probml_core.wording import replace_parameters

# For each parameter that the core's messages name, where the app has it.
CONTROLS = {
    "encoding": "under ‘How to read the file’",
    "header_row": "under ‘How to read the file’",
    "decimal": "under ‘How to read the file’",
    "ReadOptions.decimal": "under ‘How to read the file’",
    "missing": "under ‘Values that mean not known’",
    "treat": "in the box that names this column",
    "Percentage": "under ‘The label is’",
    "NoLabel": "‘No label yet’ under ‘The label is’",
    "with_votes": "on the Teach page",
    "method": "under ‘Method and settings’",
    "order": "under ‘Pick all its classes’",
    "class_order": "under ‘Pick all its classes’",
    "positive": "in the box for it under the label",
    "at_least": "‘A threshold’",
    "mean": "‘The mean rating’",
    "non_voters": "tick ‘Non-voters are a class’",
    "verbatim": "with the button on the Data page",
    "total": "under ‘They are shares of’",
    "where": "under ‘Keep only the rows where’",
    "merge": "under ‘Answers to merge’",
    "keep_answer": "under ‘Where a rater answered twice’",
    "without_rater": "‘Leave out’, on the Raters page",
    "correct_bias": "‘Training labels’, on the Raters page",
    "ordered_classes": "‘All, in order’, on the Data page",
    "group": "under ‘Group’",
    "second": "under ‘Labels in a second table’",
    **dict.fromkeys(("text", "date", "vector", "picture"), "under ‘Features’"),
    "text_model": "‘Read the text by’, on the Data page",
    "picture_model": "‘Read the pictures by’, on the Data page",
    "date_order": "in the box that asks",
    "pictures": "under ‘Pictures, in a zip’",
    "id": "under ‘Ids, true class and the held-out split’",
    "independent": "‘Keep together’, under ‘Ids, true class and the held-out split’",
}


def code(value: object) -> str:
    text = " ".join(str(value).split())
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}"


def sentence(message: str) -> str:
    """One of the core's messages, in which users' text stands between curly quotes."""
    parts = re.split("“(.*?)”", replace_parameters(message, CONTROLS))
    return "".join(
        code(part) if place % 2 else re.sub(r"([*_$\[\]<>~`]|(?<=-)-)", r"\\\1", part)
        for place, part in enumerate(parts)
    )
