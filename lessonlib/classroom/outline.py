"""What a notebook contains: its cells, their roles, and the tasks that a lesson marks."""

import json
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from lessonlib.classroom.matching import cell_digest
from lessonlib.course import checked_in

ROLES = ("setup", "exercise", "question", "prediction", "personal", "display")
MOST_BYTES = 50_000_000


class Cell(NamedTuple):
    kind: str
    source: str
    role: str = ""  # by its tags, which stay when it is edited
    digest: str = ""
    as_handed_out: bool = False  # by the list in the notebook's own metadata


def role_of(tags: Iterable[str]) -> str:
    return next((tag for tag in tags if tag in ROLES), "")


def _cell(cell: dict[str, Any], handed: dict[str, list[str]]) -> Cell:
    kind, source = cell["cell_type"], "".join(cell["source"]).replace("\r\n", "\n")
    mark = cell_digest(kind, source)
    tags = handed.get(mark) or (cell.get("metadata") or {}).get("tags") or []
    return Cell(kind, source, role_of(tags), mark, mark in handed)


def read_cells(path: Path) -> list[Cell]:
    """A notebook's cells without their outputs, which are never trusted."""
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"it is over {MOST_BYTES // 10**6} MB")
    try:
        notebook = json.loads(path.read_bytes())
        label = (notebook.get("metadata") or {}).get("lessonlib", {})
        handed = {cell["digest"]: cell["tags"] for cell in label.get("cells", [])}
        return [_cell(cell, handed) for cell in notebook["cells"]]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError("it is not a notebook, or is damaged") from error


def answered_in(source: str) -> set[str]:
    """The tasks that some code checks or defines a function for, even if it does not parse."""
    code = re.sub(r"(?m)^\s*#.*", "", source)
    defined = re.findall(r"(?m)(?:\bdef |\bimport .*?\b|^(?=\w+ *=))my_(\w+)", code)
    return {*checked_in(code), *defined}


@cache
def marked_tasks(lesson: Path) -> dict[str, str]:
    """Each task of a shipped lesson, and the section that it stands in."""
    tasks, section = {}, ""
    for cell in read_cells(lesson):
        if cell.kind == "markdown":
            section = [section, *re.findall(r"(?m)^## (.+)", cell.source)][-1]
        elif cell.role == "exercise":
            tasks[checked_in(cell.source)[0]] = section
    return tasks
