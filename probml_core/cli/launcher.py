"""`probml app`: the only place in this package that knows of Streamlit."""

import click

from probml_core.locations import APP_FOLDER


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), help="By default 8501, or the next free one.")
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
def app(port: int | None, no_browser: bool) -> None:
    """Open the app. It listens on this machine only."""
    from streamlit.web import cli as streamlit

    flags = [f"--server.port={port}"] if port else []
    flags += ["--server.headless=true"] if no_browser else []
    streamlit.main(["run", str(APP_FOLDER / "app.py"), *flags], prog_name="streamlit")
