"""Learn which cases are alike from probabilistic labels."""

from probml_core.learners.grml import GrML
from probml_core.learners.inml import InML

__all__ = ["GrML", "InML"]
