import subprocess
import sys
import urllib.request
import zipfile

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
