"""The role of each column, and how the label's cells are read."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from pandas.api.types import is_list_like

from probml_core.errors import InputError
from probml_core.tables.column import Treatment
from probml_core.tables.dates import FIRST, DateOrder
from probml_core.tables.kinds import KINDS, Kind
from probml_core.tables.labels import Label
from probml_core.wording import quoted


@dataclass(frozen=True)
class Setup:
    """The role of each column. All others are features, unless screening leaves them out.

    Parameters
    ----------
    label : Label
    id, truth, keep_together : column names
        `truth` is a true class, used for scoring only, with `truth_positive` its positive values. Rows that
        share a value of `keep_together` stay on one side of every split. By default it is any column that names a
        patient or the like.
    ignore, keep : column names
        Columns to leave out, and columns to use although screening would leave them out.
    treat : dict
        For a numeric column with other cells: "missing", "number" (5 for `<5`) or "category".
    missing : tuple of str
        Values that mean "not known", such as "999" or "unsure". "age=999" is for one column.
    where : tuple of str
        Keep only the rows that meet these, such as "status=approved" or "status!=rejected". Of several values for one
        column, any will do.
    without_rater : tuple of str
        Raters whose answers do not count. Such a rater's column is never a feature.
    merge : dict
        For a rater's answer, the other answer that it is to count as.
    keep_answer : {"first", "last"}, optional
        Which counts where one rater gave one item different answers. By default that is refused.
    correct_bias : bool
        Take each rater's bias off their answers, before those become labels.
    all_classes, ordered_classes : bool
        Learn every class of the label, and not one against the rest. Either does that, the second for classes in order.
    class_order : tuple of str
        The ordered classes from lowest to highest, unless they are numbers or the columns stand so.
    rater_model : bool
        Take the training labels from `RaterModel`. Held-out labels stay vote shares.
    rater_positions : bool
        The raters are only positions, such as each case's first reader, and not people.
    people : column names
        The table has a row for each precinct, these count its people by category, and the label is `Parties`.
    total : column name
        With `people` that are shares: what they are shares of.
    non_voters : bool
        With `people`: those who are in no party's count are a class.
    independent : bool
        Do not look for patients, repeated rows or a trend in time, which would otherwise decide the split.
    text, date, vector, picture : column names
        Features of these kinds. A vector is a list in each cell, or a run of columns: "e0..e383", "e0" or "e".
    text_model, picture_model : str, optional
        An encoder's name on Hugging Face, or its folder. The default is downloaded at its first use. "words" and
        "pixels" need no download.
    pictures : str, optional
        The zip or folder with the files that the cells name.
    date_order : {"dmy", "mdy", "ymd"}, optional
        Whether 03/04/2020 has its day or its month first, where no cell shows that.
    show : column names
        Shown with each case, whether they are features or not. By default its text and pictures.
    label_name, other_name : str, optional
        What the label is called, such as "rated malignant", and of two classes the other. By default they are guessed.
        Set-ups that differ in these or in `show` alone are equal, so that no result is stale for them.
    verbatim : bool
        For a project of release 0.2: every spelling is an answer of its own, and keys and counts are not questioned.
    """

    label: Label
    id: str | None = None
    truth: str | None = None
    truth_positive: tuple[str, ...] = ()
    keep_together: str | None = None
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    treat: Mapping[str, Treatment] = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    all_classes: bool = False
    ordered_classes: bool = False
    class_order: tuple[str, ...] = ()
    rater_model: bool = False
    rater_positions: bool = False
    people: tuple[str, ...] = ()
    non_voters: bool = False
    independent: bool = False
    text: tuple[str, ...] = ()
    date: tuple[str, ...] = ()
    vector: tuple[str, ...] = ()
    picture: tuple[str, ...] = ()
    text_model: str | None = None
    picture_model: str | None = None
    pictures: str | None = None
    date_order: DateOrder | None = None
    where: tuple[str, ...] = ()
    without_rater: tuple[str, ...] = ()
    merge: Mapping[str, str] = field(default_factory=dict)
    keep_answer: Literal["first", "last"] | None = None
    correct_bias: bool = False
    total: str | None = None
    verbatim: bool = False
    show: tuple[str, ...] = field(default=(), compare=False)
    label_name: str | None = field(default=None, compare=False)
    other_name: str | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if isinstance(self.where, Mapping):
            object.__setattr__(self, "where", [f"{name}={value}" for name, value in self.where.items()])
        for role in (*KINDS, "show", "where", "without_rater"):
            names = () if getattr(self, role) is None else getattr(self, role)
            object.__setattr__(self, role, tuple(map(str, names if is_list_like(names) else [names])))
        for role in ("text_model", "picture_model", "pictures"):
            if (path := getattr(self, role)) is not None:
                object.__setattr__(self, role, str(path))
        if self.date_order not in (None, *FIRST):
            raise InputError(f"The dates' order is {quoted(self.date_order)}. Give dmy, mdy or ymd (`date_order`).")
        if self.correct_bias and self.rater_model:
            raise InputError("The raters' model allows for a bias by itself. Ask for no correction (`correct_bias`).")
        if self.keep_answer not in (None, "first", "last"):
            raise InputError(f"The answer to keep is {quoted(self.keep_answer)}. Give first or last (`keep_answer`).")

    @property
    def kinds(self) -> dict[str, Kind]:
        """The columns that are features of another kind than numbers and categories."""
        return {name: kind for kind in KINDS for name in getattr(self, kind)}

    @property
    def shown(self) -> tuple[str, ...]:
        return self.show or (*self.picture, *self.text)

    @property
    def presentation(self) -> dict[str, Any]:
        """The fields that change how results are shown, and no result."""
        return {"show": self.show, "label_name": self.label_name, "other_name": self.other_name}

    def with_kinds(self, kinds: Mapping[str, Kind]) -> "Setup":
        """A copy that has these in place of its own."""
        roles: dict[str, Any] = {kind: tuple(name for name in kinds if kinds[name] == kind) for kind in KINDS}
        return replace(self, **roles)

    @property
    def has_classes(self) -> bool:
        return self.all_classes or self.ordered_classes or bool(self.class_order)

    @property
    def keys(self) -> tuple[str, ...]:
        """The columns that name rows or groups, in which no value means not known."""
        return *self.label.keys, *filter(None, (self.keep_together, self.id))
