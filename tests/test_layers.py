"""Imports flow one way."""

import ast
from graphlib import TopologicalSorter

import pytest

from probml_core.locations import APP_FOLDER

# Each may import only those before it.
LAYERS = """arrays errors locations wording progress parallel stored labels fitted embedding tables columns learners
    raters evaluation model model_file methods teaching studies estimator inspection project figures report
    explorer cli __main__""".split()  # noqa: SIM905
PATHS = [path for folder in ("probml_core", "pages") for path in (APP_FOLDER / folder).rglob("*.py")]
MODULES = {
    ".".join(path.relative_to(APP_FOLDER).with_suffix("").parts).removesuffix(".__init__"): path for path in PATHS
}


def imports_of(path):
    """Every module that is imported anywhere in the file, inside a function or for types alone too."""
    names = set()
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "a relative import would escape this test"
            whole = (f"{node.module}.{alias.name}" for alias in node.names)
            names |= {name if name in MODULES else node.module for name in whole}
    return names


IMPORTS = {name: imports_of(path) for name, path in MODULES.items()}
CORE = {name: imported for name, imported in IMPORTS.items() if name.startswith("probml_core.")}


def layer(module):
    return module.split(".")[1]


def test_no_import_runs_in_a_circle():
    order = list(TopologicalSorter(IMPORTS).static_order())  # It raises an error that names any circle.
    assert order.index("probml_core.model") < order.index("probml_core.studies.run")


def test_each_layer_imports_only_those_before_it():
    upward = [
        (module, name)
        for module, names in CORE.items()
        for name in names & CORE.keys()
        if LAYERS.index(layer(name)) > LAYERS.index(layer(module))
    ]
    assert upward == []


@pytest.mark.parametrize(
    ("package", "layers"), [("streamlit", {"cli"}), ("pages", set()), ("plotly", {"figures", "report"})]
)
def test_the_screen_stays_out_of_the_mathematics(package, layers):
    assert {
        layer(module) for module, names in CORE.items() if package in {name.split(".")[0] for name in names}
    } == layers
