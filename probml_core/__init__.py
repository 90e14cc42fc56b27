"""Learn which cases are alike from probabilistic labels."""

from probml_core.learners.grml import GrML
from probml_core.learners.inml import InML
from probml_core.learners.predictor import MetricPredictor
from probml_core.learners.proportion import ProportionML
from probml_core.model_file import load_model

__all__ = ["GrML", "InML", "MetricPredictor", "ProportionML", "load_model"]
