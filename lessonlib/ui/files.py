"""Buttons that take a file in, or write files out."""

import io
from collections.abc import Callable
from typing import Any

import ipywidgets as widgets

from lessonlib.markup import card
from lessonlib.ui.explorer import Bundle, live_output


def _with_fallback(widget: widgets.Widget, label: str) -> Bundle:
    note = card(f'Run this cell to get the "{label}" button.')
    return live_output(widget, ({"text/html": note.html, "text/plain": note.text}, {}))


class Upload:
    """`file` is None until something is chosen. The content goes to the kernel and no further."""

    def __init__(self) -> None:
        self.button = widgets.FileUpload(accept=".csv,.tsv,.txt,.xlsx")

    @property
    def file(self) -> io.BytesIO | None:
        if not self.button.value:
            return None
        file = io.BytesIO(self.button.value[0].content)
        file.name = self.button.value[0].name
        return file

    def _repr_mimebundle_(self, **_: Any) -> Bundle:
        return _with_fallback(self.button, "Upload")


class Action:
    """A button for something that should not happen just because the lesson is run."""

    def __init__(self, label: str, act: Callable[[], str]) -> None:
        self.button = widgets.Button(description=label, layout={"width": "max-content"})
        self.outcome = widgets.HTML()
        self.button.on_click(lambda _: self._run(act))

    def _run(self, act: Callable[[], str]) -> None:
        try:
            self.outcome.value = card(act(), tone="good").html
        except Exception as error:
            self.outcome.value = card("That did not work.", str(error), "bad").html

    def _repr_mimebundle_(self, **_: Any) -> Bundle:
        return _with_fallback(widgets.VBox([self.button, self.outcome]), self.button.description)
