"""Turn a lesson into what a class should see: no plumbing, and every question as a vote."""

import ast
import re
from collections.abc import Iterator

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_output

from lessonlib.classroom.outline import role_of
from lessonlib.exercises import get_question
from lessonlib.markup import card


def _html_cell(html: str) -> NotebookNode:
    return new_code_cell("", outputs=[new_output("display_data", {"text/html": html})])


def _vote(name: str) -> NotebookNode:
    question = get_question(name)
    answer = card(f"Answer: {question.answer_text}", question.reasoning, "good")
    return _html_cell(
        f'<div class="vote">{question.ask("Vote").html}<div '
        f'class="answer">{answer.html}</div></div>'
    )


def _worth_reading(cell: NotebookNode) -> str:
    """The cell without its imports, and without a last line whose work is shown below it."""
    lines, body = cell.source.splitlines(), ast.parse(cell.source).body
    drawn = cell.outputs and cell.outputs[-1].output_type != "stream"
    for node in reversed(body):
        shows = drawn and node is body[-1] and isinstance(node, ast.Expr)
        if shows or isinstance(node, ast.Import | ast.ImportFrom):
            del lines[node.lineno - 1 : node.end_lineno]
    return "\n".join(lines).strip()


def for_class(cells: list[NotebookNode]) -> Iterator[NotebookNode]:
    for cell in cells:
        role = role_of(cell.metadata.get("tags", []))
        if cell.cell_type != "code":
            yield NotebookNode(
                cell | {"source": re.sub(r"## Your progress|\[Glossary\].*", "", cell.source)}
            )
        elif role in ("question", "prediction"):
            yield _vote(cell.source.split('"')[1])
        elif role not in ("setup", "personal"):
            outputs = [] if role == "exercise" else cell.outputs
            yield NotebookNode(cell | {"source": _worth_reading(cell), "outputs": outputs})
