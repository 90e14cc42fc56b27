"""Loaded by the Python of the walks' server. It changes no default and no figure."""

import time

from probml_core.learners import inml, solvers


def unhurried_subgradient(objective, start, **options):
    """Sub-gradient descent would otherwise converge before a walk has come back to stop it."""

    def after_a_pause(M):
        time.sleep(0.5)
        return objective(M)

    return solvers.projected_subgradient(after_a_pause, start, **options)


inml.projected_subgradient = unhurried_subgradient
