"""Fitted metrics and predictors as plain arrays: what a learner gives, and what a model keeps."""
