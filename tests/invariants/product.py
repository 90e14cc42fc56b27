"""The product as a user reaches it: by the documented names, the command, and the pages. No default is patched."""

import io
import time
from contextlib import redirect_stdout
from pathlib import Path

from invariants.generator import as_exported
from streamlit.testing.v1 import AppTest

from probml_core.cli import main
from probml_core.tables.dataset import build_dataset
from probml_core.tables.reading import read_table
from probml_core.teaching.answers import read_answers

PAGES = Path(__file__).resolve().parents[2] / "pages"


def written(frame, path):
    frame.to_csv(path, index=False)
    return path


def dataset_from(frame, setup, path):
    if setup.where:
        path.write_text(as_exported(frame, setup), encoding="utf-8")
    return build_dataset(read_table(path if setup.where else written(frame, path)), setup)


def answers_from(frame, path):
    return read_answers(read_table(written(frame, path)))


def probml(*arguments):
    """What the command prints."""
    with redirect_stdout(io.StringIO()) as printed:
        main([str(argument) for argument in arguments])
    return printed.getvalue()


class App:
    """A visitor who opens a project, and then goes by the labels on the screen."""

    def __init__(self, project, page):
        self.screen = AppTest.from_string("import app; app.main()", default_timeout=60)
        self.screen.run().switch_page(str(PAGES / f"{page}.py"))
        self.settle().upload("Open a project", project)

    def settle(self):
        """Rerun until no work is left that could be stopped."""
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            self.screen.run()
            assert [found.stack_trace for found in self.screen.exception] == []
            if not any(button.label in ("Stop", "Skip") and not button.disabled for button in self.screen.button):
                return self
            time.sleep(0.2)
        raise AssertionError("The page is still at work.")

    def choose(self, kind, label, value):
        (widget,) = [found for found in self.screen.get(kind) if found.label == label]
        widget.set_value(value)
        return self.settle()

    def upload(self, label, path):
        return self.choose("file_uploader", label, (path.name, path.read_bytes(), "application/octet-stream"))

    def open_detail(self, name):
        return self.choose("button_group", "More about these cases", name)
