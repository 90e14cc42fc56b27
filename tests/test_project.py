import re
import subprocess
import sys
import urllib.request
import zipfile

import pytest
from driving import running_app

from probml_core.locations import APP_FOLDER as ROOT


def test_a_built_wheel_runs_the_app_from_any_folder_on_loopback(tmp_path, capfd):
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT], check=True, capture_output=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert not any("__pycache__" in name for name in wheel.namelist())
        wheel.extractall(tmp_path / "site")
    packed = tmp_path / "site/probml_core"
    for needed in ("report/report.html", "_app/sample_data/voters.csv", "explorer/map.js"):
        assert (packed / needed).is_file()
    with (packed / "_app/app.py").open("a") as script:
        script.write('print("the packed app", flush=True)\n')
    with running_app(PYTHONPATH=str(tmp_path / "site")) as address:
        assert urllib.request.urlopen(f"{address}/_stcore/health").status == 200
    printed = capfd.readouterr().out
    assert "the packed app" in printed and f"URL: {address}" in printed and "Network URL" not in printed


@pytest.mark.filterwarnings("error:.*feature names")
@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda path: path.name
)
def test_the_docs_examples_run_and_their_links_lead_somewhere(page, tmp_path, monkeypatch):
    text, names = page.read_text(encoding="utf-8"), {}
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / link).exists()
    (tmp_path / "sample_data").symlink_to(ROOT / "sample_data")
    monkeypatch.chdir(tmp_path)
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, names)
