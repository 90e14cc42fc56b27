"""The files that the app and the explorer's page share."""

from pathlib import Path


def read(*names: str) -> str:
    return "\n".join(Path(__file__).with_name(name).read_text(encoding="utf-8") for name in names)


MAP_HTML, MAP_CSS, MAP_JS = read("map.html"), read("map.css"), read("map.js", "map_saving.js")
VIEW_HTML = read("view.html").replace("<!-- map -->", MAP_HTML)
VIEW_CSS, VIEW_JS = read("map.css", "view.css"), MAP_JS + read("card.js", "form.js", "view.js")
