"""`explore`: controls, presets and a view that follows them.

Drawing happens inside the widget's own callback. The browser holds back further slider values
until the kernel is idle and then sends only the newest, so a fast drag cannot queue stale frames.
"""

import re
import traceback
from collections.abc import Callable, Mapping
from html import escape
from typing import Any

import ipywidgets as widgets
from traitlets import Unicode

from lessonlib.markup import Html, card
from lessonlib.plots.picture import WIDTH, Canvas, Picture
from lessonlib.saving import HAS_FALLBACK, WIDGET_VIEW
from lessonlib.ui.controls import Control

Bundle = tuple[dict[str, Any], dict[str, Any]]


def live_output(widget: widgets.Widget, fallback: Bundle) -> Bundle:
    """Output that is a widget while the kernel runs, and the fallback once it is saved."""
    data, metadata = fallback
    view = widget._repr_mimebundle_()[WIDGET_VIEW]
    return {**data, WIDGET_VIEW: view}, {**metadata, HAS_FALLBACK: True}


def _label(name: str) -> str:
    return re.sub(r"_(?=\w\w)", " ", name)  # "learning rate", but "d_k"


class _TitledImage(widgets.Image):
    # An Image has no alt. Screen readers read its tooltip, which needs an empty description.
    description = Unicode("").tag(sync=True)


class PictureView:
    def __init__(self, picture: Picture) -> None:
        self.canvas = Canvas(picture)
        size = {"width": f"{WIDTH}px", "max_width": "100%", "margin": "4px 0"}
        self.image = _TitledImage(format="jpeg", tooltip=picture.alt, layout=size)
        self.caption = widgets.HTML()
        self.widgets = [self.image, self.caption]

    def show(self, values: dict[str, Any]) -> None:
        caption = self.canvas.show(**values)
        self.image.value = self.canvas.jpeg()
        style = f"line-height:1.5;min-height:3em;max-width:{WIDTH}px;font-size:14px"
        self.caption.value = (
            f'<div role="status" class="mathjax_ignore" style="{style}">{escape(caption)}</div>'
        )

    def fallback(self) -> Bundle:
        data, metadata = self.canvas.bundle()
        return {**data, "text/html": data["text/html"] + self.caption.value}, metadata


class _HtmlView:
    def __init__(self, render: Callable[..., Html]) -> None:
        self.render = render
        self.widgets = [widgets.HTML()]

    def show(self, values: dict[str, Any]) -> None:
        self.content = self.render(**values)
        self.widgets[0].value = self.content.html

    def fallback(self) -> Bundle:
        return {"text/html": self.content.html, "text/plain": self.content.text}, {}


class Explorer:
    def __init__(
        self,
        view: Picture | Callable[..., Html],
        controls: Mapping[str, Control],
        presets: Mapping[str, Mapping[str, Any]],
    ) -> None:
        self.controls = controls
        starts = {name: control.start for name, control in controls.items()}
        self.presets = {name: starts | dict(values) for name, values in presets.items()}
        self.presets["Reset"] = starts
        for values in self.presets.values():
            self._validate(values)

        self.view = PictureView(view) if isinstance(view, Picture) else _HtmlView(view)
        self.view.show(starts)  # a fault at the start is an ordinary error in the cell
        self.error: Exception | None = None
        self._setting = False
        self._problem = widgets.HTML(layout={"display": "none"})
        self.inputs = {name: c.build(_label(name)) for name, c in controls.items()}
        for widget in self.inputs.values():
            widget.observe(self._redraw, "value")
        self.buttons = {name: self._preset_button(name) for name in self.presets}
        rows = [
            widgets.Box(list(row.values()), layout={"flex_flow": "row wrap"})
            for row in (self.inputs, self.buttons)
        ]
        self.widget = widgets.VBox([*rows, self._problem, *self.view.widgets])

    @property
    def values(self) -> dict[str, Any]:
        return {name: widget.value for name, widget in self.inputs.items()}

    def set(self, **values: Any) -> None:
        """Move several controls, and draw once."""
        self._validate(values)
        self._setting = True
        try:
            for name, value in values.items():
                self.inputs[name].value = value
        finally:
            self._setting = False
        self._redraw()

    def _validate(self, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            if name not in self.controls:
                raise ValueError(f"No control is named {name!r}. There are: {list(self.controls)}.")
            if not self.controls[name].accepts(value):
                raise ValueError(f"The control {name!r} cannot be set to {value!r}.")

    def _preset_button(self, name: str) -> widgets.Button:
        icon = "undo" if name == "Reset" else "play"
        button = widgets.Button(description=name, icon=icon, layout={"width": "auto"})
        button.on_click(lambda _: self.set(**self.presets[name]))
        return button

    def _redraw(self, _change: Any = None) -> None:
        if self._setting:
            return
        try:
            self.view.show(self.values)
            self.error = None
        except Exception as error:  # left alone, it would go to a log that nobody opens
            self.error = error
            cause = "".join(traceback.format_exception_only(error)).strip()
            title = "These settings gave an error. Below is the last result that worked."
            self._problem.value = card(title, cause, "bad").html
        self._problem.layout.display = "none" if self.error is None else "block"

    def _repr_mimebundle_(self, **_: Any) -> Bundle:
        data, metadata = self.view.fallback()
        names = ", ".join(widget.description for widget in self.inputs.values())
        data["text/html"] += (
            f'<p class="needs-kernel"><i>Run this cell to change: {escape(names)}.</i></p>'
        )
        return live_output(self.widget, (data, metadata))


def explore(
    view: Picture | Callable[..., Html],
    presets: Mapping[str, Mapping[str, Any]] | None = None,
    **controls: Control,
) -> Explorer:
    """Put controls on a picture, or on a function that returns a table or a card.

    Each control is named after an argument of the picture's frame. A preset is a button that sets
    some controls and resets the others.
    """
    return Explorer(view, controls, presets or {})
