"""Every way of getting a distance, by name."""

from probml_core.methods.method import Method
from probml_core.methods.table import METHODS

__all__ = ["METHODS", "Method"]
