"""The HTML templates beside this file. Whatever they are given is escaped."""

import plotly.graph_objects as go
from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from probml_core.wording import without_parameters


def _plot(figure: go.Figure) -> Markup:
    figure.update_layout(font_family="system-ui, sans-serif", xaxis_gridcolor="#eee", yaxis_gridcolor="#eee")
    drawn = figure.to_html(full_html=False, include_plotlyjs=False, config={"displayModeBar": False})
    return Markup(f'<figure>{drawn}<p class="save">Save as <button>SVG</button> <button>PNG</button></p></figure>')


_ENVIRONMENT = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
_ENVIRONMENT.filters["plot"] = _plot
_ENVIRONMENT.filters["plain"] = without_parameters


def template(name: str) -> Template:
    return _ENVIRONMENT.get_template(name)


def from_text(text: str) -> Template:
    return _ENVIRONMENT.from_string(text)
