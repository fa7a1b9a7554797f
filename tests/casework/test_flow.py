"""Lesson 12's own cells, with its controls worked from Python."""

from pathlib import Path

import openpyxl
import pytest

from lessonlib import data
from lessonlib.casework.folder import CaseFolder
from lessonlib.course import NOTEBOOKS
from lessonlib.data.spreadsheets import csv_bytes
from lessonlib.ui import live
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
        self.shown[MEMO].form.receive({"title": "Ours", "decision": decision}, [])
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
    lesson.shown[MEMO].form.title = "Ours"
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
