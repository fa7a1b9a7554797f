"""An IPython extension that lets a learner carry on from any cell of a reopened lesson.

When a cell needs a name that this kernel lacks, the saved cells above that provide it run first.
Every kernel of the environment loads this, so outside the course it does nothing.
"""

import ast
import builtins
from contextlib import suppress
from pathlib import Path
from typing import Any

from IPython.core.error import InputRejected
from IPython.display import display
from IPython.utils.capture import capture_output

from lessonlib import record
from lessonlib.course import (
    Saved,
    learners_folder,
    lessons,
    open_notebook,
    progress_is_off,
    saved_code,
)
from lessonlib.names import Names, names_in, parse, providers

ONE_CLICK = "choose Run > Run All Above Selected Cell, and then run this cell again"
ONLY_SHOWN = {"ask", "check", "explore", "hint", "predict", "progress", "reveal"}


class Stopped(InputRejected):
    """Ends a cell with one line, where a traceback would show code that the learner never ran."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


def _find_notebook(cell_id: str | None) -> Path | None:
    notebook = open_notebook()
    if notebook is None or notebook.exists():
        return notebook
    beside = notebook.parent.glob("*.ipynb")  # it was renamed while it was open
    return next((p for p in beside if any(cell.id == cell_id for cell in saved_code(p))), None)


class CatchUp(ast.NodeTransformer):
    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.ran: set[str | None] = set()
        self.origin: dict[str, str | None] = {}  # the cell that last gave each name its value
        self.caught_up: set[str] = set()  # names from cells that were run on the learner's behalf
        self.problem = ""

    def before(self, info: Any) -> None:
        self.problem = ""
        notebook, folder = _find_notebook(info.cell_id), learners_folder()
        if notebook is None:
            return
        if folder:
            record.note_notebook(folder, notebook)
        needs = names_in(info.raw_cell).needs
        missing = needs - self.shell.user_ns.keys() - vars(builtins).keys()
        if wanted := missing | (needs & self.caught_up):
            self._provide(wanted, saved_code(notebook), info.cell_id)

    def visit(self, node: ast.AST) -> ast.AST:
        """IPython lets only a transformer refuse a cell."""
        problem, self.problem = self.problem, ""
        if problem:
            raise Stopped(problem)
        return node

    def after(self, result: Any) -> None:
        if result is None or isinstance(result.error_before_exec, Stopped):
            return
        self.ran.add(result.info.cell_id)  # even if it failed: its saved text may be older
        error = result.error_before_exec or result.error_in_exec
        if error is None:
            gives = names_in(result.info.raw_cell).gives
            self._has_run(result.info.cell_id, gives)
            self.caught_up -= gives
        elif type(error) is NameError and error.name:
            advice = f"If a cell above defines it, {ONE_CLICK}. If none does, check the spelling."
            if error.name in list("abcd") and "check(" in result.info.raw_cell:
                advice = f'If that is your answer, put it in quotes: `"{error.name}"`.'
            display(_card(f"Python does not know `{error.name}` yet", advice))

    def _has_run(self, cell_id: str | None, gives: set[str]) -> None:
        self.ran.add(cell_id)
        self.origin |= dict.fromkeys(gives, cell_id)

    def _provide(self, wanted: set[str], cells: list[Saved], cell_id: str | None) -> None:
        place: dict[str | None, int] = {cell.id: n for n, cell in enumerate(cells)}
        reached = max((n + 1 for n, cell in enumerate(cells) if cell.has_run), default=1)
        above = cells[: place.get(cell_id, reached)]  # a new cell is not in the file yet
        # How far down the page each value comes from. One from an unsaved cell outranks them all.
        depth = {
            name: place.get(cell, len(cells))
            for name, cell in self.origin.items()
            if name in self.shell.user_ns
        }

        def outstanding(n: int, cell: Saved) -> Names:
            needs, gives, alters = names_in(cell.source)
            if cell.id in self.ran:
                return Names(set(), set(), set())
            settled = {name for name in gives | alters if depth.get(name, -1) > n}
            if cell.may_fail:  # so the cells above that give the same names must run too
                return Names(needs, set(), (gives | alters) - settled)
            return Names(needs, gives - settled, alters - settled)

        names = [outstanding(n, cell) for n, cell in enumerate(above)]
        if chosen := providers(names, wanted):
            self._run_quietly([(above[n], names[n].gives | names[n].alters) for n in chosen])

    def _run_quietly(self, cells: list[tuple[Saved, set[str]]]) -> None:
        count = "1 earlier cell" if len(cells) == 1 else f"{len(cells)} earlier cells"
        notice = display(_card(f"Catching up: running {count}…"), display_id=True)
        outcome, variables = f"Caught up: ran {count} that this one needs.", self.shell.user_ns
        for cell, gives in cells:
            newer = {n: variables[n] for n in names_in(cell.source).gives - gives if n in variables}
            before = set(variables)
            try:
                with capture_output(), suppress(*[Exception] if cell.may_fail else []):
                    exec(self._compile(cell.source), variables)
            except KeyboardInterrupt:
                self.problem = "Stopped. Run this cell again to carry on."
            except Exception as error:
                self.problem = (
                    f"This cell needs the one above that begins `{cell.source.splitlines()[0]}`, "
                    f"which gave {type(error).__name__}: {error}\nPut that right, or {ONE_CLICK}."
                )
            variables |= newer
            if self.problem:
                for name in gives - before:  # half a cell must not pass for all of it
                    variables.pop(name, None)
                outcome = "Could not catch up."
                break
            self._has_run(cell.id, gives)
            self.caught_up |= gives
        notice.update(_card(outcome))

    def _compile(self, source: str) -> Any:
        """The cell without a last line that only shows something, or would record an attempt."""
        code = self.shell.transform_cell(source)
        tree = parse(code)
        match tree.body:
            case [*rest, ast.Expr(ast.Call(ast.Name(id=name)))] if name in ONLY_SHOWN:
                tree.body = rest
        return compile(tree, self.shell.compile.cache(code), "exec")  # `inspect` finds the source


def _card(title: str, body: str = "") -> Any:
    from lessonlib.markup import card  # it brings NumPy, which a kernel should not start with

    return card(title, body)


def load_ipython_extension(shell: Any) -> None:
    if not progress_is_off() and (
        learners_folder() or any(Path(p.name).exists() for p in lessons())
    ):
        catch_up = CatchUp(shell)
        shell.events.register("pre_run_cell", catch_up.before)
        shell.events.register("post_run_cell", catch_up.after)
        shell.ast_transformers.append(catch_up)
