"""A study on screen: its results, the controls that change it, and the memo that is saved."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from lessonlib.casework.discovery import without_examples
from lessonlib.casework.folder import CaseFolder
from lessonlib.casework.memo import memo, save_predictions
from lessonlib.casework.page import save_page
from lessonlib.casework.study import Study
from lessonlib.data.questions import some_of
from lessonlib.data.spreadsheets import unused_names
from lessonlib.markup import Html, paragraph
from lessonlib.plots.costs import priced_answers
from lessonlib.ui.controls import Scrubber
from lessonlib.ui.explorer import Bundle, Explorer, explore
from lessonlib.ui.forms import MemoForm
from lessonlib.ui.improving import Improver
from lessonlib.ui.live import Live, or_card, outcome_of, refresh_all

PRICES = [1, 1.5, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100]  # of a wrong answer, in abstentions


class Board:
    """`result` is a function, so that every view finds the study that the notebook has now."""

    def __init__(self, result: Callable[[], Study], folder: str = "my_case") -> None:
        self.result, self.folder = result, CaseFolder(folder)

    def _titled(self, title: str, content: Html) -> Html:
        return paragraph(f"{title}, from {self.result().name}") + content

    def show(self, title: str, render: Callable[[], Html]) -> Live:
        return Live(title, lambda: self._titled(title, render()))

    def explore(self, title: str, render: Callable[..., Html], **controls: Any) -> Explorer:
        """`explore`, for a view that also follows the study."""

        return following(title, lambda **values: self._titled(title, render(**values)), **controls)

    def costs(self, presets: Mapping[str, float]) -> "Costs":
        return Costs(self.result, presets)

    def improve(self) -> Improver:
        return Improver(self.result)

    def memo(self, kinds: Callable[[], Mapping[str, str]]) -> "Memo":
        return Memo(self.result, self.folder, kinds)


def following(name: str, render: Callable[..., Html], **controls: Any) -> Explorer:
    """`explore`, for a view that is also drawn again whenever the `Live` views are."""

    def view(**values: Any) -> Html:
        return or_card(lambda: render(**values))

    return _Following(name, explore(view, **controls)).explorer


class _Following(Live):
    def __init__(self, name: str, explorer: Explorer) -> None:
        self.explorer = explorer
        super().__init__(name, lambda: Html("", ""))

    def refresh(self) -> None:
        self.explorer.set(**self.explorer.values)


class Costs(Live):
    """A slider that sets the study's own price of a wrong answer. Presets count in abstentions."""

    def __init__(self, result: Callable[[], Study], presets: Mapping[str, float]) -> None:
        self.result, self.presets = result, presets
        self.explorer: Explorer | None = None
        self._drawn: tuple[Any, ...] = ()
        self._holder = widgets.Output()
        super().__init__("The price of errors", self._render, self._holder)

    def _render(self) -> Html:
        try:
            result = self.result()
            wanted = (result, id(result.validation), result.abstain_cost)
        except Exception:
            self._clear()
            raise
        moved = self.explorer is None or self.explorer.values["wrong_cost"] != result.wrong_cost
        if wanted != self._drawn or moved:
            self._draw(result)
            self._drawn, self._held = wanted, result.validation  # held, so its id is not reused
        return paragraph(
            f"From {result.name}. A wrong answer costs {result.wrong_cost:g} and an "
            f"abstention {result.abstain_cost:g}, here and in everything below."
        )

    def _clear(self) -> None:
        if self.explorer:
            self.explorer.close()
        self.explorer, self._drawn, self._holder.outputs = None, (), ()

    def _draw(self, result: Study) -> None:
        self._clear()
        unit, tuned = result.abstain_cost or 1, result.validation

        def price(abstentions: float) -> float:
            return round(abstentions * unit, 9)

        prices = {result.wrong_cost, *map(price, [*PRICES, *self.presets.values()])}
        self.explorer = explore(
            priced_answers(tuned.confidence, tuned.right, result.abstain_cost),
            wrong_cost=Scrubber(sorted(prices), start=result.wrong_cost),
            presets={name: {"wrong_cost": price(n)} for name, n in self.presets.items()},
        )
        self.explorer.inputs["wrong_cost"].observe(self._moved, "value")
        self._bundle = data, metadata = self.explorer._repr_mimebundle_()
        self._holder.outputs = (
            {"output_type": "display_data", "data": data, "metadata": metadata},
        )

    def _moved(self, move: Any) -> None:
        try:
            self.result().set(wrong_cost=move.new)
        finally:
            refresh_all()

    def fallback(self) -> Bundle:
        if self.explorer is None:
            return super().fallback()
        data, metadata = self._bundle
        return data | {"text/html": data["text/html"] + self.content.html}, metadata


class Memo(Live):
    """The page, under boxes for its title and decision. Save writes the page that is shown."""

    def __init__(
        self,
        result: Callable[[], Any],
        folder: CaseFolder,
        kinds: Callable[[], Mapping[str, str]] = dict,
    ) -> None:
        self.result, self.kinds, self.folder = result, kinds, folder
        self.form = MemoForm(self._pressed, place=str(folder.path), title=folder["title"])
        self.form.observe(self._typed, "typed")
        self.outcome = widgets.HTML()
        super().__init__("The memo", self._page, self.form, self.outcome)
        self.view.layout.border, self.view.layout.padding = "1px solid #888", "0 16px 12px"

    @property
    def title(self) -> str:
        return self.form.title.strip() or "Decision memo"

    def _render(self) -> Html:
        return memo(self.result(), self.title, without_examples(self.kinds()), self.form.decision)

    def _subject(self) -> str:
        """What a decision is about: the chosen file, or else whatever the study is named after."""
        source = getattr(self.result(), "source", None)
        return source["file"] if isinstance(source, CaseFolder) else self.result().name

    def _fill_form(self) -> None:
        subject = self.form.subject
        with suppress(Exception):  # the page says why there is no study
            subject = self._subject()
        decision = self.folder.decision_on(subject)
        others = [
            name for name, text in self.folder["decisions"].items() if text and name != subject
        ]
        note = (
            f"What you decided on {some_of(others)} is kept, and returns when you choose it again."
        )
        with self.form.hold_sync():
            self.form.subject, self.form.decision = subject, decision
            self.form.note = note if others else ""

    def _page(self) -> Html:
        self._fill_form()
        return self._render()

    def show(self, content: Html) -> None:
        if content != self.content:
            self.outcome.value = ""  # "Saved" was about another page
        super().show(content)

    def _typed(self, _: Any) -> None:
        typed = self.form.typed
        self.form.title = typed["title"]
        self.folder.decide(typed["subject"], typed["title"], typed["decision"])
        self.form.kept = typed
        self.refresh()

    def _pressed(self) -> None:
        self.outcome.value = outcome_of(self._save).html

    def _save_rows(self, path: Path) -> None:
        save_predictions(self.result(), path)

    def _save(self) -> str:
        seen = self.content
        refresh_all()
        if (now := self._page()) != seen:  # the file was edited on disk, say
            raise ValueError("The results have just changed. Read them, and press Save again.")
        beside = self.folder.path.parent
        page, rows = unused_names(beside / "memo.html", beside / "predictions.xlsx")
        self._save_rows(rows)
        save_page(page, self.title, now)
        return f"Saved {page.name} and {rows.name}, from {self.result().name}."
