import pytest
from made_up import HOSTILE, ONE_SPLIT, cases, csv_bytes

from pages.parts.state.saving import project_of, working_on
from pages.parts.state.visitors import STORE
from probml_core.model import fit_model
from probml_core.model_file import to_bytes as model_bytes
from probml_core.project import load_project, to_bytes
from probml_core.project.on_disk import ProjectFile
from probml_core.studies.study import Study

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
FRAME = cases(ONE_SPLIT)


def own_file(visitor, frame=FRAME):
    return visitor.visit("data").choose("Table", "My own file").upload("One row for each", "t.csv", csv_bytes(frame))


def test_pairs_change_the_metric_everywhere_and_can_be_undone(visitor):
    own_file(visitor).visit("teach").click("Learn the metric").click("Alike").click("Not alike")
    visitor.choose("Who is answering", HOSTILE).click("Not alike").click("Can't tell")
    assert "4 pairs judged" in visitor.text and "4 unsaved answers" in visitor.text
    assert visitor.tab("teach", "Does it help?").column("Before") and visitor.tab("teach", "Experts").n_plots == 1
    assert "Taught with 4 answers" in visitor.visit("explore").text
    other = visitor.card["nearest"][0]["row"]
    visitor.act("judge", [other, "not alike"]).act("judge", [other, "alike"])
    visitor.visit("teach").choose("Who is answering", "B").visit("explore")
    assert "not alike, as B." in visitor.act("judge", [other, "not alike"]).card["note"]
    for tab in ("What it learned", "Replay the training"):
        assert not visitor.tab("explore", tab).app.error
    assert "Without the answers, outcome is" in visitor.visit("model").text
    visitor.visit("teach").tab("teach", "Judge a pair")
    assert "called both alike and not alike" in visitor.text
    assert "called both" not in visitor.click("Undo").text and len(visitor.space.feedback.pairs) == 5


def test_each_tab_answers_under_its_own_name_and_each_question_once(visitor):
    own_file(visitor).visit("teach").click("Learn the metric").choose("Who is answering", "A")
    other = visitor.new_tab().visit("teach")
    assert other.widget("Who is answering").value == "A"
    other.choose("Who is answering", "B")
    visitor.widget("Not alike").click()  # Two keys in quick succession reach one run.
    visitor.click("Alike")
    assert [pair.expert for pair in visitor.space.feedback.pairs] == ["A"]


def test_a_typed_score_may_have_a_decimal_comma_and_a_slip_is_pointed_out(visitor):
    own_file(visitor, FRAME.drop(columns="p").assign(score=120 * FRAME["p"]))
    visitor.visit("teach").tab("teach", "Label a case")
    for typed, toast in {"35,5": "", "1,234": "not plainly a number", "9999": "9999 counts as"}.items():
        visitor.widget("So far from").set_value(typed)
        toasts = "".join(each.value for each in visitor.click("Answer").app.toast)
        assert toast in toasts and bool(toast) == bool(toasts)
    assert [vote.answer for vote in visitor.space.feedback.votes] == ["35.5", "9999"]


def test_from_no_labels_to_a_verdict(visitor):
    own_file(visitor, FRAME.drop(columns="p")).choose("The label is", "No label yet")
    assert "to be labelled" in visitor.text and "So far 0 cases" in visitor.visit("compare").text
    visitor.visit("teach").click("Skip it")
    for count in range(10):
        visitor.click(("` no `", "` yes `")[count % 2])
    assert len({vote.row for vote in visitor.space.dataset.votes}) == 10
    assert "no before" in visitor.tab("teach", "Does it help?").text
    assert visitor.visit("train").choose("Tune by", False).click("Train").space.run
    assert "Added 10 answers" in visitor.visit("data").text


def test_answers_are_uploaded_once_and_follow_their_table(visitor):
    answers = b"case,other_case,answer\nc1,c2,alike\nc3,,100%\nzz,c1,alike\n"
    own_file(visitor).visit("teach").tab("teach", "Answers")
    assert "no list of answers" in visitor.upload("Answers from", "t.csv", csv_bytes(FRAME)).text
    visitor.upload("Answers from", "a.csv", answers).click("Add 2 answers")
    assert visitor.upload("Answers from", "a.csv", answers).widget("Add 0 answers").disabled
    assert "replace 1 earlier" in visitor.upload("Answers from", "a.csv", answers.replace(b"c2,a", b"c2,Not a")).text
    assert [pair.alike for pair in visitor.click("Add 1 answer").space.feedback.pairs] == [False]
    assert not visitor.visit("data").choose("Table", "A sample").space.feedback.usable
    assert own_file(visitor, FRAME[::-1]).space.feedback.pairs[0][:2] == (ONE_SPLIT - 2, ONE_SPLIT - 3)
    assert visitor.space.dataset.labels[-4] == pytest.approx((FRAME["p"][3] + 1) / 2)


def test_answers_by_row_number_do_not_pass_to_another_file_of_that_name(visitor):
    own_file(visitor, FRAME.drop(columns="id")).visit("teach").tab("teach", "Label a case").click("` 25% `")
    assert not own_file(visitor, FRAME.drop(columns="id")[::-1]).space.dataset.votes
    assert visitor.visit("teach").tab("teach", "Answers").widget("Download 1 answer about")


def test_a_project_brings_back_the_work_on_every_page(visitor):
    visitor.skips_profile_ml = False
    own_file(visitor).visit("train").click("Train")
    model = model_bytes(fit_model(visitor.space.run))
    assert "not loaded" in visitor.upload("A model file", "t.csv", b"a,b").text
    assert "starting afresh" in visitor.upload("A model file", "old.probml", model).click("Train").text
    visitor.space.start_study(Study(("euclidean",), repeats=1))
    visitor.space.jobs["comparison"].wait()
    visitor.visit("teach").click("Alike")
    shown = {page: visitor.visit(page).text for page in ("teach", "explore", "train")}
    content, rows = to_bytes(project_of(visitor.space)), visitor.space.study("comparison")[1].updates

    assert "was not opened" in visitor.upload("Open a project", "x", content[:-9]).text and visitor.space.run
    assert "with 1 unsaved answer" in visitor.upload("Open a project", "x", content).text
    earlier = visitor.space
    assert visitor.click("Open it").space is not earlier and "unsaved" not in visitor.text
    for page, text in shown.items():
        assert set(visitor.visit(page).text.splitlines()) >= {
            line for line in text.splitlines() if "unsaved" not in line
        }
    assert visitor.visit("data").space.run and repr(visitor.space.study("comparison")[1].updates) == repr(rows)


def test_with_a_project_file_each_change_is_on_disk_and_a_sample_loses_nothing(visitor, tmp_path, monkeypatch):
    monkeypatch.setattr(ProjectFile, "in_use", file := ProjectFile(tmp_path / "work"))
    monkeypatch.setattr(STORE, "shared", working_on(file))
    own_file(visitor).choose("Seed", 7).visit("teach").tab("teach", "Label a case").click("` 25% `")
    assert len(load_project(file.path).dataset.votes) == 1 and "Saved in" in visitor.text
    visitor.visit("data").choose("Table", "A sample").choose("Sample", "heart")
    file.close()
    monkeypatch.setattr(STORE, "shared", working_on(ProjectFile(file.path)))
    again = visitor.new_tab().choose("Table", "My own file")
    assert len(STORE.shared.dataset.votes) == 1 and STORE.shared.conditions.seed == 7
    file.path.write_bytes(b"changed")
    assert "not overwritten" in again.visit("teach").tab("teach", "Label a case").click("` 25% `").text
    assert "1 unsaved answer" in again.text and file.path.read_bytes() == b"changed"
