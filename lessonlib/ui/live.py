"""Views that follow the notebook: each is drawn again after any cell runs or any control moves."""

import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import ipywidgets as widgets
from IPython import get_ipython

from lessonlib.markup import Html, card
from lessonlib.ui.explorer import Bundle, live_output

_views: dict[str, "Live"] = {}


def or_card(render: Callable[[], Html]) -> Html:
    """An error in a widget's callback would go to a log that nobody opens."""
    try:
        return render()
    except (ValueError, OSError) as error:
        return card("No result yet", str(error), "bad")
    except Exception as error:
        return card("No result yet", f"{type(error).__name__}: {error}", "bad")


def outcome_of(act: Callable[[], str]) -> Html:
    """A card with what `act` reports or warns of, or with why it failed."""
    try:
        with warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("always", UserWarning)
            done = act()
    except Exception as error:
        return card("That did not work.", str(error), "bad")
    notes = [str(found.message) for found in warned if found.category is UserWarning]
    return card(done, "\n".join(notes), "good")


class Live:
    """`render` should read the notebook's variables each time, and be quick if none has changed.

    A new view takes over from an earlier one of the same name, as when its cell is run again.
    """

    def __init__(self, name: str, render: Callable[[], Html], *controls: widgets.Widget) -> None:
        self.name, self.render, self.content = name, render, Html("", "")
        self.view = widgets.HTML(layout={"max_width": "100%", "overflow": "auto"})
        self.view.add_class("jp-RenderedHTMLCommon")  # JupyterLab's style for tables
        self.widget = widgets.VBox([*controls, self.view])
        if earlier := _views.get(name):
            earlier.retire()
        _views[name] = self
        _watch_cells()
        self.refresh()

    def refresh(self) -> None:
        self.show(or_card(self.render))

    def show(self, content: Html) -> None:
        self.content = content
        self.view.value = f'<div style="line-height:1.5">{content.html}</div>'

    def retire(self) -> None:
        self.widget.children = [self.view]
        self.show(card(f'"{self.name}" is now shown by the cell that ran last.'))

    def fallback(self) -> Bundle:
        note = '<p class="needs-kernel"><i>Run this cell to get its controls.</i></p>'
        html = self.content.html + (note if len(self.widget.children) > 1 else "")
        return {"text/html": html, "text/plain": self.content.text}, {}

    def _repr_mimebundle_(self, **_: Any) -> Bundle:
        return live_output(self.widget, self.fallback())


def refresh_all() -> None:
    for view in list(_views.values()):
        view.refresh()


def change(act: Callable[[], Any], asking: Live) -> None:
    """Do what a control asks for. No earlier result stays in sight while the new ones are made."""
    for view in _views.values():
        view.show(card("Working…"))
    try:
        act()
    except Exception as error:
        refresh_all()
        asking.show(card("That did not work.", str(error), "bad") + asking.content)
    else:
        refresh_all()


def _after_cell(result: Any) -> None:
    if not isinstance(getattr(result, "error_in_exec", None), KeyboardInterrupt):
        refresh_all()
        return
    for view in _views.values():  # drawing them would start the stopped work again
        view.show(card("Stopped. Run any cell to carry on."))


@cache
def _watch_cells() -> None:
    if shell := get_ipython():
        shell.events.register("post_run_cell", _after_cell)
