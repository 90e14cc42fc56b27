"""`probml app`: the only place in this package that knows of Streamlit."""

import time
import webbrowser
from pathlib import Path
from threading import Thread

import click

from probml_core.cli.startup import loading
from probml_core.locations import APP_FOLDER


def app(port: int | None, no_browser: bool, project: Path | None) -> None:
    with loading():
        from streamlit.web import cli as streamlit

        from probml_core.project.on_disk import ProjectFile

    ProjectFile.in_use = ProjectFile(project) if project else None

    # Streamlit opens no browser for an `st.App`, and its welcome, which has the address, comes with a tip of its own.
    Thread(target=_announce, args=(not no_browser,), daemon=True).start()
    flags = [f"--server.port={port}"] if port else []
    flags += ["--server.headless=true", "--logger.hideWelcomeMessage=true"]
    streamlit.main(["run", str(APP_FOLDER / "app.py"), *flags], prog_name="streamlit")


def _announce(open_browser: bool) -> None:
    from streamlit import config, runtime
    from streamlit.web.server.server_util import get_url

    # The port is settled only once this process's own server runs. Before that, another program's might answer.
    while not (runtime.exists() and runtime.get_instance().state != runtime.RuntimeState.INITIAL):
        time.sleep(0.1)
    address = config.get_option("server.address")
    url = get_url("localhost" if address in (None, "0.0.0.0", "::") else address)
    click.echo(f"ProbML is running. Press Ctrl-C to stop it.\nURL: {url}")
    if open_browser:
        webbrowser.open(url)
