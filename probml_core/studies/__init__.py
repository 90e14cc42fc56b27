"""Splits, noise, fitting, scores and sweeps: plain functions over datasets and methods."""
