"""Pipes, full disks, signals and consoles."""

import os
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from made_up import csv_bytes
from planted import planted_rows

from probml_core.cli import fit, main
from probml_core.model_file import from_bytes

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs named pipes, limits and signals")
FIT = ["fit", "table.csv", "--probability", "p", "--no-tune", "--method", "lda"]
SWEEP = ["sweep", "table.csv", "--probability", "p", "--no-tune", "--level", "0", "--repeats", "2", "--jobs", "1"]
SWEEP += ["--method", "lda"]


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = planted_rows(510, noise=1)
    Path("table.csv").write_bytes(csv_bytes(pd.DataFrame(X).add_prefix("Größe ж").assign(p=y)))


def in_a_process(arguments, before="", **environment):
    program = f"{before}\nfrom probml_core.cli import main\nmain({arguments!r})"
    return subprocess.run([sys.executable, "-c", program], capture_output=True, env=os.environ | environment)


def refusal(capsys, arguments):
    with pytest.raises(SystemExit) as stop:
        main(arguments)
    assert stop.value.code == 1
    return capsys.readouterr().err.splitlines()[-1]


def test_a_named_pipe_is_written_to_and_stays_a_pipe(capsys):
    os.mkfifo("pipe")
    with ThreadPoolExecutor() as pool:
        received = pool.submit(Path("pipe").read_bytes)
        main([*FIT, "-o", "pipe"])
    assert from_bytes(received.result()).about["method"] == "lda"
    assert "is a pipe or a device" in refusal(capsys, [*SWEEP, "-o", "pipe"])
    assert stat.S_ISFIFO(Path("pipe").stat().st_mode)


def test_an_unwritable_folder_is_named_before_the_fit(capsys, monkeypatch):
    def denied(path, *_):
        raise PermissionError(13, "Permission denied", str(path))

    monkeypatch.setattr(os, "open", denied)  # Permissions would not hold back a test that runs as root.
    monkeypatch.setattr(fit, "carry_out", None)
    assert refusal(capsys, [*FIT, "-o", "m"]) == "Error: Permission denied: m. Check the path and its permissions."


@pytest.mark.parametrize("command", [FIT, SWEEP], ids=["fit", "sweep"])
def test_a_full_disk_names_the_users_file(command):
    done = in_a_process(
        [*command, "-o", "out"], "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))"
    )
    assert done.stderr.splitlines()[-1] == b"Error: File too large: out. Make room, or choose another place."
    assert {path.name for path in Path().iterdir()} == {"table.csv", *["out"] * (command is SWEEP)}


@pytest.mark.parametrize("module", ["click", "sklearn", "pandas", "plotly"])
def test_ctrl_c_during_start_up_gives_one_line(module):
    interrupt = f"""
import os, signal, sys
def interrupt(event, arguments):
    if event == "import" and arguments[0] == {module!r}:
        os.kill(os.getpid(), signal.SIGINT)
sys.addaudithook(interrupt)
"""
    done = in_a_process([*FIT, "-o", "model"], interrupt)
    assert (done.returncode, done.stderr.strip()) == (130, b"Error: Stopped.")


def test_a_terminal_sees_that_work_goes_on_and_ctrl_c_leaves_nothing_behind():
    import fcntl
    import termios

    screen, terminal = os.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, bytes([24, 0, 80, 0, 0, 0, 0, 0]))
    command = [sys.executable, "-m", "probml_core", *FIT[:4], "-o", "model"]
    # Tests that a shell starts in the background ignore Ctrl-C, and so would their children.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=terminal, preexec_fn=heed) as child, os.fdopen(screen, "rb", 0) as shown:
        os.close(terminal)
        seen = b""
        while b"Training" not in seen:
            seen += shown.read(1000)
        child.send_signal(signal.SIGINT)
        assert child.wait() == 130 and b"Working" in seen
    assert [path.name for path in Path().iterdir()] == ["table.csv"]


def test_a_console_that_lacks_some_letters_still_gets_the_result():
    done = in_a_process([*FIT, "-o", "ж"], PYTHONIOENCODING="cp1252")
    assert done.returncode == 0 and rb"Saved LDA to \u0436" in done.stdout
