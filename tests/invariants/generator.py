"""One made-up table for any switches, and an expert's answers about it.

The label follows `size` and `finding`. The expert compares cases by `weight`, which says nothing of the label.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from invariants.columns import COLUMN_KINDS, CONTENTS
from scipy.signal import lfilter
from scipy.special import softmax

from probml_core.tables.dataset import Setup
from probml_core.tables.group_labels import GroupShare
from probml_core.tables.labels import Parties, Probability, Raters, Score, Votes

SMALL_ROWS, LARGE_ROWS = 200, 520
VISITS, GROUP_SIZE = 5, 10
# In the order of the alphabet, which is how single answers are numbered. Each class then draws the same noise.
CLASSES = ("blue", "green", "red")
RATERS = ("ann", "bob", "cy")
PEOPLE = ("young", "old")
N_ANSWERS = 40
# How far one day's patient is like the last day's, where rows follow the time.
PERSISTENCE = 0.75


class MadeUp(NamedTuple):
    """`flags` say to the command what `setup` says to Python."""

    frame: pd.DataFrame
    setup: Setup
    flags: list


def make_table(switches, seed=0, n_rows=None, random_labels=False, precinct_sizes=(10, 2000)):
    """With `random_labels`, each patient or group gets a label that no column predicts."""
    rng = np.random.default_rng(seed)
    n_rows = n_rows or (SMALL_ROWS if switches.small else LARGE_ROWS)
    if switches.form == "totals":
        n_rows //= len(PEOPLE)
    visits = VISITS if switches.together and switches.form != "totals" else 1
    patient = np.arange(n_rows) // visits
    unit = np.arange(n_rows) // GROUP_SIZE if switches.form == "shares" else patient

    hidden = rng.normal(size=(n_rows, 4))
    if switches.together == "time":
        hidden = lfilter([np.sqrt(1 - PERSISTENCE**2)], [1, -PERSISTENCE], hidden, axis=0)
    hidden = hidden[patient]
    if switches.form == "shares":
        hidden = 0.7 * hidden + 0.7 * rng.normal(size=(n_rows, 4))[unit]
    size, finding, weight, height = (hidden + 0.03 * rng.normal(size=hidden.shape)).T
    cells, roles = COLUMN_KINDS[switches.column](finding, rng)
    frame = pd.DataFrame({"size": size, "weight": weight, "height": height}).round(3).assign(finding=cells)
    frame.insert(0, "case", [f"c{seed}-{row}" for row in range(n_rows)])
    further, their_roles = CONTENTS[switches.content](finding, np.random.default_rng([seed, 1]))
    frame, roles = frame.assign(**further), {"id": "case", **roles, **their_roles}
    # Neither has a role: the product has to find by itself that a patient's visits belong together.
    if switches.together == "time":
        frame["seen"] = pd.date_range("2020-01-01", periods=n_rows)[patient].strftime("%Y-%m-%d")
    elif switches.together:
        frame["patient"] = [f"p{seed}-{number}" for number in patient]
    if switches.classes > 2:
        roles["all_classes"] = True
    if switches.exported:
        roles["where"] = "status=approved"
    if switches.exported and switches.form == "raters":
        roles |= {"without_rater": "bot"} | ({"correct_bias": True} if switches.classes == 2 else {})

    if random_labels:
        risk = 2 * rng.normal(size=n_rows)[unit]
    else:
        risk = 1.5 * size + 0.8 * finding + 0.6 * rng.normal(size=n_rows)[patient] - 0.8
    if switches.form == "totals":
        labels, label, flags = totals(rng, risk, switches.classes, precinct_sizes, random_labels)
        roles["people"] = PEOPLE
    elif switches.form == "shares":
        labels, label, flags = shares(rng, chances_of(risk, switches.classes), unit)
    else:
        labels, label, flags = ROW_FORMS[switches.form](rng, chances_of(risk, switches.classes))
    if random_labels and switches.labels_each_row:
        labels = labels.iloc[patient * visits].reset_index(drop=True)
    return MadeUp(frame.join(labels), Setup(label, **roles), [*flags, *flags_for(roles)])


def as_exported(frame, setup):
    """The table as a labelling tool's JSON Lines: with rejected rows, a rater to leave out, and ratings in words."""
    if setup.without_rater and "rater" in frame:
        frame = pd.concat([frame, frame.drop_duplicates("case").assign(rater="bot", answer="spam")])
    elif setup.without_rater:
        frame = frame.assign(bot="spam", ann=frame["ann"].replace(2, "2 - Unlikely"))
    rejected = frame[::7].assign(size=99.0, status="REJECTED")
    return pd.concat([rejected, frame.assign(status="APPROVED")]).to_json(
        orient="records", lines=True, double_precision=15
    )


def chances_of(risk, n_classes):
    """The last class is the likeliest where the risk is high."""
    return softmax(np.outer(risk, np.arange(n_classes)), axis=1)


def flags_for(roles):
    flags = []
    for role, value in roles.items():
        flag = "--" + role.replace("_", "-")
        if value is True:
            flags.append(flag)
        elif isinstance(value, str):
            flags += [flag, value]
        else:
            flags += repeated(flag, value)
    return flags


def repeated(flag, values):
    return [word for value in values for word in (flag, value)]


def column_for_each_class(values):
    first, *others = names = CLASSES[: values.shape[1]]
    flags = ["--party", first, *repeated("--against", others)]
    return pd.DataFrame(values, columns=names), Parties(first, tuple(others)), flags


def probability(rng, chances):
    if chances.shape[1] > 2:
        return column_for_each_class(chances)
    return pd.DataFrame({"p": chances[:, 1].round(3)}), Probability("p"), ["--probability", "p"]


def votes(rng, chances):
    counts = rng.multinomial(rng.integers(3, 10, len(chances)), chances)
    if chances.shape[1] > 2:
        return column_for_each_class(counts)
    labels = pd.DataFrame({"yes": counts[:, 1], "asked": counts.sum(axis=1)})
    return labels, Votes("yes", "asked"), ["--votes", "yes", "--total", "asked"]


def raters(rng, chances):
    """Of two classes, ratings from 1 to 5, of which 4 and 5 are positive."""
    said = rng.multinomial(1, chances, size=(len(RATERS), len(chances))).argmax(axis=2).T
    flags = repeated("--rater", RATERS)
    if chances.shape[1] > 2:
        return pd.DataFrame(np.array(CLASSES)[said], columns=RATERS), Raters(RATERS), flags
    ratings = np.where(said, 4, rng.integers(2, 4, said.shape))
    # The ends of the scale occur only together, so the labels alone cannot tell what each is worth.
    ratings[-1] = 1, 5, 5
    return pd.DataFrame(ratings, columns=RATERS), Raters(RATERS, at_least=4), [*flags, "--at-least", "4"]


def score(rng, chances):
    grades = (20 + 60 * chances[:, 1]).round(1)
    # The ends of the scale are then the same in every table, and no answer is about these rows.
    grades[-2:] = 20, 80
    return pd.DataFrame({"grade": grades}), Score("grade"), ["--score", "grade"]


ROW_FORMS = {"probability": probability, "votes": votes, "raters": raters, "score": score}


def shares(rng, chances, group):
    counts = pd.DataFrame(rng.multinomial(1, chances)).groupby(group).transform("sum")
    labels, label, flags = column_for_each_class(counts.to_numpy())
    labels["district"] = [f"d{number}" for number in group]
    return labels, GroupShare("district", label), ["--group", "district", *flags]


def totals(rng, risk, n_classes, precinct_sizes, random_labels):
    """Tiny precincts, whose results are mostly chance, take turns with large ones."""
    sizes = np.resize(precinct_sizes, len(risk))
    people = rng.multinomial(sizes, rng.dirichlet([1.5, 1.5], len(risk)))
    risks = [risk, risk] if random_labels else [0.05 * risk - 1.5, 0.05 * risk + 1]
    counts = sum(rng.multinomial(own, chances_of(each, n_classes)) for own, each in zip(people.T, risks, strict=True))
    labels, label, flags = column_for_each_class(counts)
    return labels.join(pd.DataFrame(people, columns=PEOPLE)), label, flags


def judged_pairs(frame):
    """About the first fifth of the cases, so that most held-out rows stay untouched."""
    rng, asked = np.random.default_rng(0), frame[: len(frame) // 5]
    first, second = np.triu_indices(len(asked), 1)
    apart = np.abs(asked["weight"].to_numpy()[first] - asked["weight"].to_numpy()[second])
    # Two visits of one patient are alike in every column, and would teach nothing.
    is_telling = first // VISITS != second // VISITS
    alike = rng.choice(np.flatnonzero(is_telling & (apart < np.quantile(apart[is_telling], 0.2))), N_ANSWERS, False)
    unlike = rng.choice(np.flatnonzero(is_telling & (apart > np.quantile(apart[is_telling], 0.5))), N_ANSWERS, False)
    chosen, names = np.column_stack([alike, unlike]).ravel(), asked["case"].to_numpy()
    answers = np.tile(["alike", "not alike"], N_ANSWERS)
    return pd.DataFrame({"case": names[first[chosen]], "other_case": names[second[chosen]], "answer": answers})


def added_votes(switches, frame):
    """The expert's votes on the first cases, and the table as it would be with those votes in it."""
    rng, rows, filed = np.random.default_rng(0), frame.index[:N_ANSWERS], frame.copy()
    if switches.classes > 2:
        said = rng.choice(CLASSES, N_ANSWERS)
    else:
        choices = {"probability": [0, 0.25, 1], "votes": ["no", "yes"], "raters": [1, 2, 3, 4, 5], "score": [30, 70]}
        said = rng.choice(choices[switches.form], N_ANSWERS)

    if switches.form == "raters":
        filed["dee"] = pd.Series(said, rows, dtype=object)
    elif switches.classes > 2:
        filed.loc[rows, list(CLASSES)] += said[:, None] == np.array(CLASSES)
        if switches.form == "probability":
            filed.loc[rows, list(CLASSES)] /= 2
    elif switches.form == "votes":
        filed.loc[rows, "yes"] += said == "yes"
        filed.loc[rows, "asked"] += 1
    else:
        column = "grade" if switches.form == "score" else "p"
        filed.loc[rows, column] = (frame.loc[rows, column] + said) / 2
    return pd.DataFrame({"case": frame.loc[rows, "case"], "answer": said, "expert": "dee"}), filed
