"""Turn a lesson into what a class should see: no plumbing, and every question as a vote."""

import ast
import re
from collections.abc import Iterator

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_output

from lessonlib.exercises import get_question
from lessonlib.markup import card

DISPLAY_ONLY = (
    "explore(",
    "plots.",
    "two_chains(",
    "step_through(",
    "show_source(",
    "dry_run(",
    "table(",
    "card(",
)
NOT_FOR_CLASS = ("check(", "progress(", "hint(", "reveal(", "Action(", "Upload(")


def _html_cell(html: str) -> NotebookNode:
    return new_code_cell("", outputs=[new_output("display_data", {"text/html": html})])


def _vote(name: str) -> NotebookNode:
    question = get_question(name)
    answer = card(f"Answer: {question.answer_text}", question.reasoning, "good")
    return _html_cell(
        f'<div class="vote">{question.ask("Vote").html}<div '
        f'class="answer">{answer.html}</div></div>'
    )


def _worth_reading(source: str) -> str:
    """The cell without its imports and the calls that only show something."""
    lines = source.splitlines()
    for node in reversed(ast.parse(source).body):
        if isinstance(node, ast.Import | ast.ImportFrom) or ast.unparse(node).startswith(
            DISPLAY_ONLY + NOT_FOR_CLASS
        ):
            del lines[node.lineno - 1 : node.end_lineno]
    return "\n".join(lines).strip()


def for_class(cells: list[NotebookNode]) -> Iterator[NotebookNode]:
    for position, cell in enumerate(cells):
        if cell.cell_type != "code":
            yield NotebookNode(
                cell | {"source": re.sub(r"## Your progress|\[Glossary\].*", "", cell.source)}
            )
        elif cell.source.startswith(("predict(", "ask(")):
            yield _vote(cell.source.split('"')[1])
        elif position > 1:  # the first code cell is set-up
            outputs = [] if any(call in cell.source for call in NOT_FOR_CLASS) else cell.outputs
            yield NotebookNode(cell | {"source": _worth_reading(cell.source), "outputs": outputs})
