"""What group shares can tell, and what they hide."""

import numpy as np
import pandas as pd
import streamlit as st

from pages.parts.common.charts import plot
from pages.parts.common.rates import show_counted_rates
from pages.parts.common.settings import kept
from pages.parts.common.widgets import answer, choose_class, header, open_tab
from pages.parts.groups.estimates import show_group_estimates
from pages.parts.groups.theory import show_informative_groups, show_pair_shares, show_sizes_side_by_side
from pages.parts.state.visitors import workspace
from probml_core.figures.labels import label_histogram
from probml_core.inspection import informative
from probml_core.inspection.summary import label_values
from probml_core.labels.shares import GroupShares
from probml_core.tables.keys import keys_of

space = workspace()
header("Groups", space)
dataset = space.dataset
has_shares = not dataset.targets.labels_each_row
if dataset.targets.is_counted:
    show_counted_rates(space)
    st.divider()
    show_group_estimates(space, choose_class(space, "Class to follow"))
    st.stop()
settings, view = st.columns([1, 3], gap="large")

with settings:
    column, targets = "", dataset.targets.of_class(shown := choose_class(space, "Class to follow"))
    if not has_shares:
        st.write("This table has a probability for each row. See what would be left with only a share for each group.")
        choices = ["", *dataset.table.grouping_columns(but=dataset.setup.label.columns)]
        setting = kept(space, "group by", "", choices)
        column = setting.show(
            st.selectbox, "Group the rows", choices, format_func=lambda name: f"By {name}" if name else "At random"
        )
        if column:
            keys = keys_of(dataset.table[column]).to_numpy(object)
        else:
            most = int(targets.labelled.sum()) // 2
            size = kept(space, "group size", 4, range(2, most + 1)).show(st.number_input, "Rows in a group", 2, most)
            keys = informative.random_groups(len(dataset.labels), size)
    eta = kept(space, "eta", informative.ETA).show(
        st.slider,
        "How near to 0 or 1 counts as nearly all",
        0.0,
        0.3,
        step=0.05,
        help="η. A group is informative when its share is this close to 0 or 1, so that nearly all its rows are alike.",
    )

with view:
    if has_shares:
        split = space.conditions.add_noise(space.clean_split)
        groups = informative.groups_of(split, shown)
        shares = label_values(split)
        count = informative.is_informative(shares, eta).sum()
        answer(f"{count:,} of {len(groups):,} groups are nearly all one class. Such groups say most about their rows.")
    else:
        groups = informative.summarise_groups(targets.labels, keys)
        shares = pd.DataFrame(dataset.labels).groupby(keys).mean().dropna().squeeze(axis=1).to_numpy()
        lost = 1 - informative.variance_kept(targets.labels, keys)
        answer(
            f"Keeping only a share for each of {len(groups):,} groups would lose {lost:.0%} of the labels' variance."
        )
    plot(
        label_histogram(shares, dataset.naming, "Groups", 220),
        "Histogram of the group shares",
    )
    if space.conditions.noise:
        st.caption(
            "The training groups' shares include the noise." if has_shares else "This page uses the clean labels."
        )

are_grouped = isinstance(targets, GroupShares)
# Random groups can be dealt only from labels of single rows.
row_labels = targets.truth if are_grouped else targets.labels
has_row_labels = not np.isnan(row_labels).all()
offered = {"Group size": True, "Spread of shares": has_row_labels, "Pairs": True, "Estimates": has_shares}
names = [name for name, is_offered in offered.items() if is_offered]
name, tab = open_tab(space, "groups", names)
with tab:
    if name == "Group size":
        given = groups if are_grouped or column else None
        show_informative_groups(given, row_labels if has_row_labels else None, float(np.nanmean(targets.labels)), eta)
    elif name == "Spread of shares":
        show_sizes_side_by_side(row_labels)
    elif name == "Pairs":
        show_pair_shares(groups, population=not has_shares or split.train.targets.population)
    else:
        show_group_estimates(space, shown)
