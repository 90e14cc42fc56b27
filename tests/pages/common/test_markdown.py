import ast
import re

from pages.parts.common.markdown import CONTROLS, code, sentence
from probml_core.cli.messages import with_flags
from probml_core.locations import APP_FOLDER
from probml_core.wording import quoted


def test_users_text_cannot_leave_its_code_span():
    assert code("a ``b`` \n c") == "``` a ``b`` c ```"
    assert (
        sentence(f"Column {quoted('x” ![a](b) “y')} has *no* --flag.")
        == 'Column ` x" ![a](b) "y ` has \\*no\\* -\\-flag.'
    )


def test_the_core_names_parameters_and_each_has_its_flag_and_its_control():
    paths = [path for path in (APP_FOLDER / "probml_core").rglob("*.py") if not {"cli", "repeat.py"} & set(path.parts)]
    nodes = (node for path in paths for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    texts = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    named = {name for text in texts for name in re.findall(r"\(`([\w.]+)`\)", text)}
    assert named - {"label"} == set(CONTROLS)  # The app reads a batch's label only as the model has it.
    assert [name for name in named if with_flags(f" (`{name}`)") == ""] == []
    assert [text for text in texts if re.search("--[a-z]", text)] == []


def test_users_text_that_looks_like_a_parameter_stays():
    assert with_flags("In “a (`id`)”, choose (`group`).") == "In “a (`id`)”, choose (--group)."
    assert sentence("In “a”, choose (`group`).") == "In ` a `, choose (under ‘Group’)."
