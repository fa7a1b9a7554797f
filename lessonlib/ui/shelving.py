"""Lesson 13's panels: choose documents or test questions, and save the memo on them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import ipywidgets as widgets

from lessonlib.casework.shelf import Shelf
from lessonlib.data.documents import READERS
from lessonlib.data.sheets import SUFFIXES
from lessonlib.markup import Html, card
from lessonlib.ui.board import Memo
from lessonlib.ui.files import upload_problem
from lessonlib.ui.forms import Picker
from lessonlib.ui.live import Live, change, or_card

KINDS = {  # the button's text, the types, and what an empty box means
    "documents": ("Upload documents", READERS, "the sample handbook"),
    "questions": ("Upload a spreadsheet", SUFFIXES, "the list in this notebook"),
}


class Chooser(Live):
    """Upload files, or name ones that are already on this machine."""

    def __init__(self, shelf: Shelf, kind: str, report: Callable[[], Html]) -> None:
        self.shelf, self.kind, self.report = shelf, kind, report
        self._lost: dict[str, str] = {}
        label, suffixes, sample = KINDS[kind]
        self.button = Picker(
            lambda *upload: change(partial(self._keep, *upload), self),
            label=label,
            accept=",".join(suffixes),
            multiple=kind == "documents",
        )
        self.button.when_more_follow = self._keep  # the documents are read once, after the last
        self.box = widgets.Text(
            shelf[kind],
            description="or type a path, then Enter",
            placeholder=f"empty: {sample}",
            continuous_update=False,
            style={"description_width": "initial"},
            layout={"width": "600px", "max_width": "100%"},
        )
        self.box.observe(self._typed, "value")
        super().__init__(f"Your {kind}", self._render, self.button, self.box)

    def _keep(self, name: str, size: int, content: bytes) -> None:
        self._lost[name] = upload_problem(size)  # stands unless the file is kept
        if len(content) == size:
            self.shelf.keep(self.kind, name, content)
            del self._lost[name]

    def _typed(self, _: object) -> None:
        if (path := self.box.value.strip().strip("\"'")) != self.shelf[self.kind]:
            self._lost = {}
            change(partial(self.shelf.set, **{self.kind: path}), self)

    def _render(self) -> Html:
        self.box.value = self.shelf[self.kind]
        lost = [card(f"{name} was not uploaded", why, "bad") for name, why in self._lost.items()]
        return sum(lost, Html("", "")) + or_card(self.report)


class DocumentMemo(Memo):
    def _render(self) -> Html:
        return self.result().memo(self.title, self.form.decision)

    def _save_rows(self, path: Path) -> None:
        self.result().save_outcomes(path)
