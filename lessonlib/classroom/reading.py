"""A lesson for a reader without Python: nothing to run, and everything else in working order."""

import ast
import re
from collections.abc import Callable, Iterator
from typing import Any

from nbformat import NotebookNode

from lessonlib.classroom import answering, blocks
from lessonlib.classroom.frames import Frames, code_of
from lessonlib.classroom.outline import role_of
from lessonlib.exercises import Parts, Question, get
from lessonlib.exercises.sorting import Sorting
from lessonlib.markup import table

CALL = re.compile(r"""(?m)^(ask|predict|check|hint|reveal|progress)\(\s*(?:["'](\w+)["'])?""")
SETS_A_TASK = ("ask", "predict", "check")
NEEDS_KERNEL = re.compile(r'<p class="needs-kernel">.*?</p>')
IN_THE_NOTEBOOK = '<p class="aside">To work this step yourself, open the notebook.</p>'


class Cell:
    """A code cell, with the task that it sets and its explorer's frames, where it has them."""

    def __init__(self, cell: NotebookNode, sample: dict[str, Any] | None) -> None:
        self.source, self.outputs, self.sample = cell.source, cell.outputs, sample
        self.role = role_of(cell.metadata.get("tags") or [])
        calls: list[tuple[str, str]] = CALL.findall(cell.source)
        setting = [(call, name) for call, name in calls if name and call in SETS_A_TASK]
        self.call, self.name = [*setting, *calls, ("", "")][0]  # what it asks of the checker
        self.task = get(self.name) if setting else None

    def code(self, without_last: bool, without_imports: bool = False) -> str:
        """The last line can go where the page shows its work."""
        try:
            lines, body = self.source.splitlines(), ast.parse(self.source).body
        except SyntaxError:  # IPython's magics
            return blocks.listing(self.source)
        for node in reversed(body):
            shows = without_last and node is body[-1] and isinstance(node, ast.Expr)
            if shows or (without_imports and isinstance(node, ast.Import | ast.ImportFrom)):
                del lines[node.lineno - 1 : node.end_lineno]
        return blocks.listing("\n".join(lines).strip())

    def results(self) -> str:
        if self.sample:
            printed = (each for each in self.outputs if each.output_type != "execute_result")
            return "".join(map(_output, printed)) + blocks.explorer(self.sample)
        return "".join(map(_output, self.outputs))


def _output(shown: NotebookNode) -> str:
    header, *rows = shown.get("data", {}).get("text/plain", "").split("\n")
    if header != repr(Parts()):
        return NEEDS_KERNEL.sub(IN_THE_NOTEBOOK, blocks.output(shown))
    names = ", ".join(row.partition(" | ")[0] for row in rows)
    whose = table({"parts": [names], "running": ["the course's: only the notebook can run yours"]})
    return f'<div class="output">{whose.html}</div>'


def render(
    notebook: NotebookNode, frames: Frames, code_cell: Callable[[Cell], Iterator[str]]
) -> str:
    samples = {id(cell): frames.get(count) for count, cell in code_of(notebook).items()}
    html: list[str] = []
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            text = re.sub(r"(?m)^## Your progress$|^\[Glossary\].*", "", cell.source)
            html.append(blocks.prose(text, cell.get("attachments")))
        elif id(cell) in samples:
            html.extend(code_cell(Cell(cell, samples[id(cell)])))
    return "".join(html)


def for_reader(cell: Cell) -> Iterator[str]:
    if isinstance(cell.task, Question):
        if cell.call != "check":
            yield answering.question(cell.task) + answering.help_with(cell.task)
    elif cell.task:
        yield answering.sorting(cell.task) if isinstance(cell.task, Sorting) else cell.code(True)
        yield answering.help_with(cell.task)
    elif cell.role == "setup":
        yield blocks.folded("Set-up code", cell.code(False))
    elif cell.call == "progress" and cell.name:
        return
    elif cell.call or cell.role == "personal":
        view = cell.results()  # of the sample data, if the step has a view with controls
        shows = cell.sample or IN_THE_NOTEBOOK in view
        yield cell.code(False) + (view if shows else IN_THE_NOTEBOOK)
    else:
        yield cell.code(without_last=bool(cell.sample)) + cell.results()
