"""Decide which cells of a submission run: all but the lesson's unedited displays."""

import ast
import re
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lessonlib.classroom import first_release
from lessonlib.classroom.outline import Cell, answered_in, marked_tasks, read_cells
from lessonlib.course import checked_in
from lessonlib.names import Names, names_in, parse

SKIPPED = {"display", "question", "prediction", "personal"}


class Step(NamedTuple):
    source: str
    tasks: list[str]  # those that it seems to answer
    shipped: bool  # it is the lesson's own, unedited


@cache
def _cells_of(lesson: Path) -> list[Cell]:
    return read_cells(lesson)


@cache
def _known(lesson: Path) -> dict[str, str]:
    """The role of each cell of this lesson, by its digest. The first release had no tags."""
    first = {cell.digest: "" for cell in first_release.handed_out(lesson.name)}
    return first | {cell.digest: cell.role for cell in _cells_of(lesson)}


def is_unedited(cell: Cell, lesson: Path) -> bool:
    return cell.as_handed_out or cell.digest in _known(lesson)


def _only_shows(cell: Cell, lesson: Path) -> bool:
    if not is_unedited(cell, lesson):
        return False
    role = _known(lesson).get(cell.digest, cell.role)
    return role in SKIPPED if role else not checked_in(cell.source)


def setup_of(lesson: Path) -> str:
    return "\n".join(cell.source for cell in _cells_of(lesson) if cell.role == "setup")


@cache
def _names(source: str) -> Names:
    needs, gives, alters = names_in(source)
    in_magics = re.findall(r"\w+", " ".join(re.findall(r"(?m)^\s*[%!].*", source)))
    return Names(needs | set(in_magics), gives, alters)


def plan(cells: list[Cell], lesson: Path) -> list[Step]:
    code = [cell for cell in cells if cell.kind == "code" and cell.source.strip()]
    sources = {cell.source for cell in code}
    skipped = {cell.source for cell in code if _only_shows(cell, lesson)}
    while True:  # a learner may use what a display defines, and that may need another display
        used = {name for source in sources - skipped for name in _names(source).needs}
        needed = {s for s in skipped if used & (_names(s).gives | _names(s).alters)}
        if not needed:
            break
        skipped -= needed
    tasks = marked_tasks(lesson).keys()
    return [
        Step(cell.source, sorted(answered_in(cell.source) & tasks), is_unedited(cell, lesson))
        for cell in code
        if cell.source not in skipped
    ]


def _checks(source: str) -> list[tuple[str, ast.expr]]:
    found = []
    for node in ast.walk(parse(source)):
        match node:
            case ast.Call(ast.Name("check"), [ast.Constant(str(task)), answer]):
                found.append((task, answer))
    return found


def final_answers(steps: list[Step], lesson: Path) -> list[tuple[str, str]]:
    """Each task with the code of an answer to it, to be judged once the notebook has run.

    A name that serves several tasks, such as `answer`, has its meaning only where it is checked.
    """
    sources = [cell.source for cell in _cells_of(lesson) if cell.role == "exercise"]
    checks = [pair for source in sources + [s.source for s in steps] for pair in _checks(source)]
    answers = dict.fromkeys((task, ast.unparse(answer)) for task, answer in checks)
    uses = Counter(code for _, code in answers if code.isidentifier())
    return [
        (task, code)
        for task, code in answers
        if task in marked_tasks(lesson) and (uses[code] <= 1 or code == f"my_{task}")
    ]
