"""The manual's examples run, and what it copies from the code is current."""

import re
import runpy
import shlex

import pytest
from invariants.product import probml

from probml_core.cli.commands import probml as commands
from probml_core.embedding.pictures import MAX_PICTURES
from probml_core.evaluation import comparison
from probml_core.evaluation.scores import SCORES
from probml_core.explorer import page as explorer
from probml_core.locations import APP_FOLDER as ROOT
from probml_core.methods import METHODS
from probml_core.report import workbook
from probml_core.tables import limits
from probml_core.tables.sources import MAX_CLASSES
from probml_core.teaching.answers import MAX_ANSWERS

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
# Each walk-through, with the files that it promises.
WALK_THROUGHS = {
    "rated-sentences.md": ["tone.probml", "scored.xlsx"],
    "panel.md": ["raters.csv", "next.csv", "panel.probml", "cases.html"],
    "district-totals.md": ["cells.csv", "totals.probml"],
    "noise.md": ["one_reader.probml", "flips.csv"],
}


def read(page):
    return page.read_text(encoding="utf-8")


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", read(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    (tmp_path / "sample_data").symlink_to(ROOT / "sample_data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", WALK_THROUGHS)
def test_a_walk_through_writes_its_files_and_prints_what_it_quotes(name, checkout, capsys):
    text, printed = read(DOCS / name), ""
    for example in blocks(text, "python"):
        exec(example, {})
    for line in "".join(blocks(text, "sh")).replace("\\\n", "").splitlines():
        printed += probml(*shlex.split(line)[1:])
    printed += capsys.readouterr().err
    for quote in re.findall(r"^> (.*)", text, re.MULTILINE):
        for part in quote.split(" … "):
            assert part in printed
    for promised in WALK_THROUGHS[name]:
        assert (checkout / promised).stat().st_size > 0


@pytest.mark.filterwarnings("error:.*feature names")
def test_the_python_reference_runs(checkout):
    names = {}
    for example in blocks(read(DOCS / "python.md"), "python"):
        exec(example, names)
    assert len(names["matches"]) == 5 * len(names["new"])
    assert {page.name for page in PAGES if blocks(read(page), "python")} <= {"python.md", *WALK_THROUGHS}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in (*PAGES, ROOT / "CHANGELOG.md"):
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", read(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_the_list_of_flags_is_current():
    generated = runpy.run_path(str(DOCS / "list_flags.py"))["page"]()
    assert read(DOCS / "flags.md") == generated, "Run python docs/list_flags.py"


def test_the_guides_name_only_flags_that_exist():
    options = [option for command in commands.commands.values() for option in command.params]
    known = {flag for option in options for flag in (*option.opts, *option.secondary_opts)}
    # The other pages have the benchmarks' flags, or are generated.
    guides = [page for page in PAGES if page.stem not in ("benchmarks", "paper", "flags")]
    assert set(re.findall(r"--[a-z][a-z-]+", "".join(map(read, guides)))) - known == set()


def test_the_stated_limits_are_the_codes():
    stated = re.findall(r"^\| (.*) \| ([\d,]+) \|$", read(DOCS / "files.md"), re.MULTILINE)
    assert {what: int(most.replace(",", "")) for what, most in stated} == {
        "A file, in MB": limits.MAX_FILE_BYTES // 2**20,
        "Unpacked, in MB": limits.MAX_UNPACKED_BYTES // 2**20,
        "Rows": limits.MAX_ROWS,
        "Columns, also once encoded": limits.MAX_COLUMNS,
        "Columns for methods other than InML, ProportionML, ProfileML and the plain rivals": limits.MAX_SQUARE_COLUMNS,
        "Cells": limits.MAX_CELLS,
        "Characters in a cell": limits.MAX_CELL_CHARACTERS,
        "Rows with text or pictures": limits.MAX_EMBEDDED_ROWS,
        "Pictures": MAX_PICTURES,
        "Classes": MAX_CLASSES,
        "Experts' answers": MAX_ANSWERS,
        "Cases in an explorer or a workbook": explorer.MAX_CASES,
    }
    assert workbook.MAX_CASES == explorer.MAX_CASES


def test_every_verdict_is_explained_in_its_own_words():
    verdicts = [*comparison.HEADLINES.values(), comparison.TELL_LITTLE, comparison.SLIGHT_GAIN, comparison.LOOK_UNLIKE]
    quotes = re.findall(r"^\| “(.*?)”", read(DOCS / "verdict.md"), re.MULTILINE)
    assert sorted(verdict for quote in quotes for verdict in verdicts if quote in verdict) == sorted(verdicts)


@pytest.mark.parametrize(("page", "names"), [("scores.md", SCORES), ("methods.md", METHODS)], ids=["scores", "methods"])
def test_every_score_and_method_is_named(page, names):
    assert [name for name in names if f"`{name}`" not in read(DOCS / page)] == []
