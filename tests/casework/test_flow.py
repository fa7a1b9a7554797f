"""Lesson 12's own cells, with its controls worked from Python."""

from pathlib import Path

import openpyxl
import pytest

from lessonlib import data
from lessonlib.casework.folder import CaseFolder
from lessonlib.casework.shelf import Shelf
from lessonlib.course import NOTEBOOKS
from lessonlib.data.spreadsheets import csv_bytes
from lessonlib.ui import live
from lessonlib.ui.shelving import DocumentMemo
from tests.lesson_runner import code_cells, run_cell

LESSON = "12_your_own_assistant.ipynb"
READ, STUDY, COSTS, IMPROVE, MEMO = "db33b999", "012b21c7", "2cb185bb", "7a20c5de", "8b57eeba"
ROWS = list(zip(*data.routing().train, strict=True))
TICKETS = csv_bytes([["question", "label"], *ROWS])


def needed_cells():
    cells = code_cells(NOTEBOOKS / LESSON)
    unneeded = ("check(", "ask(", "progress(", "chains_by_kind(", "padded")
    return {c.id: c.source for c in cells if not any(call in c.source for call in unneeded)}


class Lesson:
    def __init__(self, edits=None):
        self.cells, self.names, self.shown = needed_cells() | (edits or {}), {}, {}
        self.run(*self.cells)

    def run(self, *cells):
        for cell in cells:
            self.shown[cell] = run_cell(self.cells[cell], self.names, f"{cell}.py")
            live.refresh_all()  # as IPython's hook does

    def upload(self, name, content, size=None):
        button = self.names["upload"].button
        button.receive({"start": 0}, [content])
        button.receive({"name": name, "size": size or len(content)}, [])

    def save(self, decision=""):
        form = self.shown[MEMO].form
        form.receive({"subject": form.subject, "title": "Ours", "decision": decision}, [])
        return self.shown[MEMO].outcome.value

    def screen(self):
        views = [view for view in self.shown.values() if isinstance(view, live.Live)]
        return "\n".join(view.content.text for view in views)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(live, "_views", {})


def test_what_is_saved_is_on_screen_and_all_of_it_survives_a_restart():
    lesson = Lesson()
    assert not list(Path().iterdir())
    lesson.upload("first.csv", TICKETS[:9000].rpartition(b"\r\n")[0])
    lesson.upload("second.csv", TICKETS)
    lesson.shown[COSTS].explorer.set(wrong_cost=7)
    assert "from second.csv" in lesson.save("Go <ahead>.")
    assert "sample_questions" not in lesson.screen().replace("sample_questions.csv |", "")
    page = Path("memo.html").read_text(encoding="utf-8")
    assert lesson.shown[MEMO].content.html in page
    assert all(part in page for part in ("From second.csv", "costing 7 ", "Go &lt;ahead&gt;."))
    assert openpyxl.load_workbook("predictions.xlsx").active["I2"].value == "second.csv"

    tomorrow = Lesson().shown[MEMO].content.text
    assert all(part in tomorrow for part in ("From second.csv", "costing 7 ", "Go <ahead>."))


def test_a_refused_file_leaves_no_earlier_result_to_see_or_save():
    lesson = Lesson()
    lesson.upload("good.csv", TICKETS)
    for name, content, size, cause in [
        ("cut.xlsx", b"PK\x03\x04 cut", None, "damaged"),
        ("huge.csv", b"", 10**9, "over 100 MB"),
        ("short.csv", TICKETS[:50], 51, "did not arrive whole"),
    ]:
        lesson.upload(name, content, size)
        assert "good.csv" not in lesson.screen() and lesson.shown[COSTS].explorer is None
        assert cause in lesson.save() and not Path("memo.html").exists()
    assert "short.csv: It did not" in Lesson().shown[MEMO].content.text


def test_the_menus_settle_what_the_reader_asks():
    lesson = Lesson()
    lesson.upload("odd.csv", csv_bytes([["Subject", "Queue"], *ROWS]))
    assert "Choose with the file's menus" in lesson.screen()
    menus = lesson.names["upload"].menus
    menus["text"].value, menus["label"].value = 1, 2
    assert 'columns "Subject" and "Queue"' in lesson.shown[MEMO].content.text
    menus["file"].value = "The sample"
    menus["file"].value = "my_case/odd.csv"
    assert lesson.names["result"].questions.texts == [text for text, _ in ROWS]


def test_a_file_edited_on_disk_is_shown_before_it_is_saved():
    Path("mine.csv").write_bytes(TICKETS)
    lesson = Lesson()
    lesson.names["upload"].menus["file"].value = "mine.csv"
    lesson.shown[MEMO].form.typed = {"subject": "mine.csv", "title": "Ours", "decision": ""}
    Path("mine.csv").write_bytes(TICKETS.replace(b",HR", b",People"))
    assert "just changed" in lesson.save() and "People" in lesson.shown[MEMO].content.text
    assert "Saved memo.html" in lesson.save() and "Saved memo-2.html" in lesson.save()


def test_mends_and_more_data_change_the_evidence():
    lesson = Lesson()
    panel, result = lesson.shown[IMPROVE], lesson.names["result"]
    panel.buttons["review"].click()
    assert set(panel.choices).isdisjoint(result.parts["test"])
    right = {q.text: q.department for part in data.handbook()[1:] for q in part}
    for position, choice in panel.choices.items():
        choice.value = right.get(result.questions.texts[position], "IT")
    panel.apply.click()
    assert not result.questions.conflicts and (mended := len(result.questions.mended)) > 2
    panel.buttons["more"].click()
    assert [row["mended"] for row in result.history()] == [0, mended, mended]
    assert "were mended" in lesson.screen()
    panel.buttons["undo"].click()
    assert result.questions.conflicts and not result.questions.mended
    assert panel.buttons["undo"].layout.display == "none"
    lesson.names["upload"].menus["file"].value = "The sample"
    assert len(result.questions.mended) == mended


def test_a_decision_stays_with_its_file():
    lesson = Lesson()
    memo = lesson.shown[MEMO]
    lesson.upload("november.csv", TICKETS)
    lesson.save("one\ntwo")
    assert "one<br>two" in Path("memo.html").read_text(encoding="utf-8")
    lesson.upload("december.csv", TICKETS)
    assert memo.form.decision == "" and "november.csv is kept" in memo.form.note
    memo.form.typed = {"subject": "my_case/november.csv", "title": "", "decision": "Sent late."}
    assert "None has been written yet." in memo.content.text
    tomorrow = Lesson()
    tomorrow.names["upload"].menus["file"].value = "my_case/november.csv"
    assert "Sent late." in tomorrow.shown[MEMO].content.text


def test_a_decision_stays_with_its_documents():
    shelf, asked = Shelf("mine", "words"), [("Are badges blue?", "Badges")]
    shelf.keep("documents", "a.md", b"# Badges\nBadges are blue.")
    memo = DocumentMemo(lambda: shelf.study(asked), shelf.folder)
    memo.form.typed = {"subject": memo.form.subject, "title": "", "decision": "Ship it."}
    Path("other.md").write_text("# Badges\nBadges are red.")
    for documents, is_shown in [("other.md", False), ("mine/documents", True)]:
        shelf.set(documents=documents)
        memo.refresh()
        assert "Decision" in memo.content.text and ("Ship it." in memo.content.text) == is_shown


def test_a_decision_without_a_file_goes_to_one_file_only():
    (folder := CaseFolder()).update(decision="Pilot it.")
    assert [folder.decision_on(name) for name in "aba"] == ["Pilot it.", "", "Pilot it."]


def test_the_memo_has_only_the_learners_questions_and_counts_that_add_up():
    lesson = Lesson()
    memo = lesson.shown[MEMO]
    assert "Question types" not in memo.content.text
    counts = ["261 labelled rows", "256 different questions: 153 to train on, 51 ", "52 to test"]
    counts += ["154 for training", "the 103 questions held out", "leaves 4 unused"]
    assert [count for count in counts if count not in memo.content.text] == []
    lesson.names["kinds"]["Where do I park?"] = "factual"
    memo.refresh()
    assert "Where do I park?" in memo.content.text and "Who should handle" not in memo.content.text


def test_cells_that_were_edited_in_the_first_release_still_run():
    first = [c.source for c in code_cells(Path(__file__).parents[1] / "first_release" / LESSON)]
    starts = {READ: "questions =", STUDY: "result =", MEMO: "title ="}
    old = {cell: next(s for s in first if s.startswith(start)) for cell, start in starts.items()}
    old[MEMO] = old[MEMO].replace("Write here", "Mine:")
    old[STUDY] = old[STUDY].replace("wrong_cost=3", "wrong_cost=2.5")
    lesson = Lesson({cell: source for cell, source in old.items() if cell != READ})
    lesson.upload("new.csv", TICKETS)
    lesson.shown[MEMO].button.click()
    page = Path("memo.html").read_text(encoding="utf-8")
    assert all(part in page for part in ("From new.csv", "costing 2.5 ", "Mine:"))
    assert Lesson({READ: old[READ]}).names["result"].questions.name == "new.csv"


def test_an_upload_overwrites_nothing_and_stays_in_its_folder():
    folder = CaseFolder()
    for name, content in [
        ("a.csv", b"1"),
        ("a.csv", b"2"),
        ("a.csv", b"1"),
        ("../case.json", b"3"),
    ]:
        folder.keep(name, content)
        assert folder.file.read_bytes() == content and folder.file.parent == folder.path
    assert len(list(folder.path.iterdir())) == 4
    (folder.path / "case.json").write_text("{")
    with pytest.raises(ValueError, match="is damaged"):
        folder.update(decision="new")
