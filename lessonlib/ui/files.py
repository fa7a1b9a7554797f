"""Controls that take a file in, or write files out."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from lessonlib.casework.folder import SAMPLES, CaseFolder, layout_of
from lessonlib.data.columns import Layout, cell, find_layout
from lessonlib.data.refusal import Refusal
from lessonlib.data.sheets import MOST_BYTES, Sheet, too_large
from lessonlib.markup import Html, card, paragraph, table
from lessonlib.ui.explorer import Bundle, live_output
from lessonlib.ui.live import Live, change, or_card, outcome_of

ROWS_SHOWN, COLUMNS_SHOWN = 6, 8
OPEN = "choose…"
TAG_SEPARATORS = {
    "work it out": OPEN,
    "none: one label per row": "",
    "semicolon": ";",
    "comma": ",",
    "bar": "|",
    "slash": "/",
    "space": " ",
    "line break": "\r\n",
}
MENUS = {
    "file": "file",
    "sheet": "sheet",
    "header": "header",
    "text": "questions",
    "label": "labels",
    "group": "groups",
    "tag_separator": "tag separator",
}


def menu(label: str) -> widgets.Dropdown:
    size = {"width": "auto", "max_width": "400px", "margin": "2px 16px 2px 0"}
    return widgets.Dropdown(description=label, style={"description_width": "initial"}, layout=size)


def upload_problem(size: int) -> str:
    return str(too_large()) if size > MOST_BYTES else "It did not arrive whole. Try again."


class Upload(Live):
    """Choose a file, see its first rows, and say how to read it. The choices stay in `folder`."""

    def __init__(self, folder: str | Path = "my_case") -> None:
        from lessonlib.ui.forms import Picker  # slow to import, and most lessons have no need

        self.questions = CaseFolder(folder)
        self.button = Picker(lambda *upload: change(partial(self._keep, *upload), self))
        self.menus = {name: menu(label) for name, label in MENUS.items()}
        self._filling = False
        for name, widget in self.menus.items():
            widget.observe(partial(self._picked, name), "value")
        file, *others = self.menus.values()
        rows = [widgets.Box(row, layout={"flex_flow": "row wrap"}) for row in ([file], others)]
        super().__init__(f"Your file in {folder}", self._render, self.button, *rows)

    @property
    def file(self) -> Path | None:
        """The chosen file, or None while that is the sample."""
        self.questions.sheets()  # a refused upload must not pass for the file before it
        return None if self.questions.file == SAMPLES["The sample"] else self.questions.file

    def _keep(self, name: str, size: int, content: bytes) -> None:
        self.questions.update(refused=f"{name}: {upload_problem(size)}")  # unless the file is kept
        if len(content) == size:
            self.questions.keep(name, content)

    def _picked(self, name: str, _: Any) -> None:
        if self._filling:
            return
        values = {key: m.value for key, m in self.menus.items() if m.value not in (OPEN, None)}
        if name == "file":
            change(partial(self.questions.choose, values["file"]), self)
            return
        # Another sheet or header has other columns, which are then looked for afresh.
        kept = {"sheet": ["sheet"], "header": ["sheet", "header"]}.get(name, list(MENUS)[1:])
        change(partial(self.questions.pick, {k: values[k] for k in kept if k in values}), self)

    def _fill(self, name: str, options: dict[str, Any], value: Any) -> None:
        widget = self.menus[name]
        if value not in options.values():
            options, value = {OPEN: OPEN} | options, OPEN
        self._filling = True
        try:
            if list(widget.options) != list(options.items()):
                widget.options = list(options.items())
            widget.value, widget.disabled = value, value == OPEN and len(options) == 1
        finally:
            self._filling = False

    def _render(self) -> Html:
        case = self.questions
        self._fill("file", {f: f for f in case.files()}, None if case["refused"] else case["file"])
        try:
            sheets = case.sheets()
            layout = find_layout(sheets, layout_of(case.choices))[0]
        except Refusal:
            sheets, layout = {}, Layout()
        sheet = sheets.get(layout.sheet or "")
        self._fill_menus(sheets, sheet, layout)
        preview = _preview(sheet, layout) if sheet and sheet.top else Html("", "")
        return preview + or_card(lambda: paragraph(case.current().source))

    def _fill_menus(self, sheets: dict[str, Sheet], sheet: Sheet | None, layout: Layout) -> None:
        top = dict(sheet.top) if sheet else {}
        header = top.get(layout.header or 0, [])
        positions = range(1, max(map(len, top.values()), default=0) + 1)
        filled = [n for n in positions if any(cell(cells, n) for cells in top.values())]
        columns = {f"{n}: {cell(header, n):.30}".rstrip(": "): n for n in filled}
        headers = {f"row {n}": n for n in top} | ({"none": 0} if top else {})
        self.menus["sheet"].description = "separator" if sheet and sheet.separator else "sheet"
        self._fill("sheet", {name: name for name in sheets}, layout.sheet)
        self._fill("header", headers, layout.header)
        self._fill("text", columns, layout.text)
        self._fill("label", columns, layout.label)
        self._fill("group", {"none": 0} | columns if top else {}, layout.group)
        separator = self.questions.choices.get("tag_separator", OPEN)
        self._fill("tag_separator", TAG_SEPARATORS if top else {}, separator)


def _preview(sheet: Sheet, layout: Layout) -> Html:
    """From just above the header, with the chosen columns always among those shown."""
    start = max(0, sum(number < (layout.header or 0) for number, _ in sheet.top) - 2)
    rows = sheet.top[start : start + ROWS_SHOWN]
    roles = {layout.group: "groups", layout.label: "labels", layout.text: "questions"}
    positions = range(1, max(len(cells) for _, cells in rows) + 1)
    columns = sorted(sorted(positions, key=lambda n: n not in roles)[:COLUMNS_SHOWN])
    return table(
        [
            {"row": f"{number} (header)" if number == layout.header else number}
            | {
                f"{n} ({roles[n]})" if n in roles else str(n): f"{cell(cells, n):.80}"
                for n in columns
            }
            for number, cells in rows
        ]
    )


class Action:
    """A button for something that should not happen just because the lesson is run."""

    def __init__(self, label: str, act: Callable[[], str]) -> None:
        self.button = widgets.Button(description=label, layout={"width": "max-content"})
        self.outcome = widgets.HTML()
        self.button.on_click(lambda _: setattr(self.outcome, "value", outcome_of(act).html))

    def _repr_mimebundle_(self, **_: Any) -> Bundle:
        note = card(f'Run this cell to get the "{self.button.description}" button.')
        fallback = {"text/html": note.html, "text/plain": note.text}
        return live_output(widgets.VBox([self.button, self.outcome]), (fallback, {}))
