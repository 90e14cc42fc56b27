import pytest
from starlette.datastructures import Headers
from streamlit import config

from pages.parts.state.origins import _is_ours


@pytest.mark.parametrize(
    ("settings", "let_in"),
    [
        ({}, ["app.example:8501"]),
        ({"server.corsAllowedOrigins": ["https://proxy.example"]}, ["app.example:8501", "proxy.example"]),
        ({"browser.serverAddress": "proxy.example"}, ["app.example:8501", "proxy.example"]),
        ({"server.enableCORS": False}, ["app.example:8501", "proxy.example", "other.example", "localhost:3000"]),
    ],
)
def test_streamlits_settings_decide_which_origins_are_let_in(monkeypatch, settings, let_in):
    for name, value in settings.items():
        option = config.get_config_options()[name]
        monkeypatch.setattr(option, "_get_val_func", lambda value=value: value)
        monkeypatch.setattr(option, "where_defined", "the environment")
    hosts = ["app.example:8501", "proxy.example", "other.example", "localhost:3000"]
    asked = {host: Headers({"host": "app.example:8501", "origin": f"https://{host}"}) for host in hosts}
    assert [host for host, headers in asked.items() if _is_ours(headers)] == let_in
