import io
import sys
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from made_up import csv_bytes, dataset_of, quick_model, table_of
from made_up_cases import picture, zipped
from PIL import Image

from probml_core.embedding.pictures import MAX_PICTURES, Pictures, decode
from probml_core.errors import InputError
from probml_core.project import Project, from_bytes, to_bytes
from probml_core.studies.fitting import Training
from probml_core.tables.dataset import Setup, build_dataset
from probml_core.tables.labels import Probability
from probml_core.tables.reading import parse_table
from probml_core.tables.table import ReadOptions, Table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RNG = np.random.default_rng(0)
FILES = {f"scans/{shade}.png": picture(shade / 30, RNG) for shade in range(30)}
FRAME = pd.DataFrame({"scan": [f"{shade}.png" for shade in range(30)], "p": np.linspace(0.1, 0.9, 30).round(3)})


def saved(image, form="PNG", **options):
    image.save(buffer := io.BytesIO(), form, **options)
    return buffer.getvalue()


def scans(pictures, frame=FRAME):
    setup = Setup(Probability("p"), picture="scan", pictures=pictures, picture_model="pixels")
    return build_dataset(table_of(csv_bytes(frame)), setup)


@pytest.fixture
def archive(tmp_path):
    (path := tmp_path / "scans.zip").write_bytes(zipped(FILES))
    return path


@pytest.fixture
def folder(archive, tmp_path):
    zipfile.ZipFile(archive).extractall(tmp_path / "folder")
    return tmp_path / "folder"


def test_a_zip_a_folder_and_bytes_in_parquet_give_the_same(archive, folder):
    expected = scans(archive).features["scan"].tolist()
    assert len(set(expected)) == 30 and scans(folder).features["scan"].tolist() == expected
    for cells in list(FILES.values()), [{"bytes": content, "path": name} for name, content in FILES.items()]:
        pq.write_table(pa.table({"scan": cells, "p": FRAME["p"]}), buffer := io.BytesIO())
        table = parse_table(buffer.getvalue(), "scans.parquet", ReadOptions())
        dataset = build_dataset(table, Setup(Probability("p"), picture="scan", picture_model="pixels"))
        assert dataset.features["scan"].tolist() == expected and all(dataset.faces.thumbnails(np.arange(30)))


def test_a_photo_is_turned_upright_and_sixteen_bits_keep_their_range():
    upright = np.zeros((40, 20), np.uint8)
    upright[:20] = 255
    (exif := Image.Exif())[0x0112] = 6
    on_its_side = saved(Image.fromarray(np.rot90(upright)), "JPEG", exif=exif)
    np.testing.assert_allclose(np.asarray(decode(on_its_side, 64))[..., 0], upright, atol=25)
    deep = saved(Image.fromarray(np.array([[1000, 2000, 4000]], np.uint16)))
    assert np.asarray(decode(deep, 64))[0, :, 0].tolist() == [0, 85, 255]


@pytest.mark.parametrize("cell", ["scans/7.png", "7.PNG", "7", "C:\\export\\scans\\7.png", "./scans/7.png"])
def test_a_name_is_found_as_people_write_it(cell):
    assert Pictures.unzipped("scans.zip", zipped(FILES | {"__MACOSX/scans/._7.png": b""})).find(cell) == "scans/7.png"


def test_a_name_never_reaches_outside_the_folder(folder, tmp_path):
    (secret := tmp_path / "secret.png").write_bytes(picture(1))
    (folder / "link.png").symlink_to(secret)
    (folder / "linked").symlink_to(tmp_path)
    pictures = Pictures.open(folder)
    assert pictures.read("7.png") == FILES["scans/7.png"]
    assert not any(map(pictures.read, ["../secret.png", str(secret), "link.png", "linked/secret.png"]))


def test_missing_damaged_and_doubtful_pictures_are_listed(tmp_path):
    files = FILES | {"scans/1.png": FILES["scans/1.png"][:60], "others/2.png": picture(0)}
    files |= {"scans/3.png": saved(Image.new("1", (8000, 8000)))}
    del files["scans/0.png"]
    (path := tmp_path / "scans.zip").write_bytes(zipped(files))
    said = " ".join(scans(path).notes)
    assert "is not in “scans.zip”: “0.png”" in said and "is damaged, or is no PNG or JPEG: “1.png”" in said
    assert "names no one file in “scans.zip”: “2.png”" in said and "50,000,000 pixels: “3.png”" in said
    with pytest.raises(InputError, match="Check the names, and the zip or folder"):
        scans(path, FRAME.assign(scan="x" + FRAME["scan"]))


def test_a_zip_that_cannot_be_used_is_refused_with_the_cause(monkeypatch):
    def refusal(content):
        with pytest.raises(InputError) as raised:
            Pictures.unzipped("scans.zip", content)
        return str(raised.value)

    assert "is damaged, or is no zip" in refusal(zipped(FILES)[:-30])
    assert "holds no PNG or JPEG" in refusal(zipped({"scan.tiff": b""}))
    assert "limit of 100,000 files" in refusal(zipped({f"{number}.png": b"" for number in range(MAX_PICTURES + 1)}))
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("huge.png", b"")
        archive.infolist()[0].file_size = 2**31
    assert "limit of 1 GB" in refusal(buffer.getvalue())


def test_without_the_extra_the_encoder_names_it_and_pictures_are_still_shown(archive, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"needs the extra probml\[pictures\].*or use “pixels”"):
        dataset_of(FRAME, Probability("p"), picture="scan", pictures=archive)
    shown = dataset_of(FRAME.assign(x=RNG.random(30)), Probability("p"), show="scan", pictures=archive)
    assert list(shown.features) == ["x"] and shown.faces.thumbnails([3])[0].startswith("data:image/jpeg;base64,")


def test_a_model_needs_the_new_rows_pictures_and_scores_none_that_is_missing(archive):
    model = quick_model(scans(archive), Training("profile", tune=False))
    new = Table.from_frame(pd.DataFrame({"scan": ["3.png", "26.png", "lost.png"]}))
    with pytest.raises(InputError, match="Give their zip or folder"):
        model.apply_table(new)
    scored, notes = model.with_pictures(archive).apply_table(new)
    np.testing.assert_allclose(scored["predicted_probability"], [FRAME["p"][3], FRAME["p"][26], np.nan], atol=0.05)
    assert any("“lost.png”" in note and "is not in “scans.zip”" in note for note in notes)


def test_a_project_takes_along_the_pictures_that_its_table_names_and_no_path(folder):
    (folder / "holiday.png").write_bytes(picture(1))
    dataset = scans(folder)
    content = to_bytes(Project(dataset))
    folder.rename(folder.with_name("gone"))
    opened = from_bytes(content).dataset
    assert opened.features.equals(dataset.features) and opened.table["scan"].pictures.files == FILES
    assert str(folder.parent).encode() not in zipfile.ZipFile(io.BytesIO(content)).read("project.json")
