"""Spoil the training labels, and see what changes."""

from dataclasses import replace

import streamlit as st

from pages.parts.visitors import workspace
from pages.parts.widgets import answer, header, plot
from probml_core.figures.labels import noise_histogram, noise_scatter
from probml_core.studies.noise import PAPER_LEVELS, Noise, label_changes

space = workspace()
top = st.container()
settings, view = st.columns([1, 3], gap="large")
now = space.conditions.noise or space.last("noise") or Noise("gaussian", PAPER_LEVELS["Moderate"])

with settings:
    presets = {level: name for name, level in PAPER_LEVELS.items()}
    preset = st.segmented_control(
        "Level", [*PAPER_LEVELS, "Other"], default=presets.get(now.level, "Other"), required=True, key="preset"
    )
    level = PAPER_LEVELS.get(preset) or st.number_input("Standard deviation", 0.0, 5.0, now.level, 0.05, key="level")
    seed = st.number_input("Seed", 0, 10**6, now.seed, key="noise seed")
    noise = Noise("gaussian", level, seed)
    is_on = st.toggle("Train with this noise", space.conditions.noise is not None, key="noise on")
    threshold = st.slider("Threshold", 0.05, 0.95, 0.5, 0.05, key="threshold", persist_state="session")
    space.remember("noise", noise, lambda: noise)
    space.conditions = replace(space.conditions, noise=noise if is_on else None)

with top:
    header("Noise", space)

with view:
    changes = label_changes(space.clean_trial.train, noise.apply(space.clean_trial).train, threshold)
    answer(f"{changes['crossed'].sum():,} of {len(changes):,} training labels cross the threshold.")
    left, right = st.columns(2)
    with left:
        plot(noise_scatter(changes, space.dataset.label_name, threshold), "Each label before and after noise")
    with right:
        plot(noise_histogram(changes, space.dataset.label_name, "Labels"), "The labels' spread before and after")
