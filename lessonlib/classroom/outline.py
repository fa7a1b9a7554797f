"""What a shipped lesson contains: its marked tasks, and where each is taught."""

import ast
import json
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

TASK_NAME = re.compile(r"""\b(?:check|get)\(\s*["'](\w+)["']|\bdef my_(\w+)""")
MOST_BYTES = 50_000_000


class Cell(NamedTuple):
    kind: str
    source: str
    run_order: int  # when it was last run; 0 if never


class Place(NamedTuple):
    section: str
    preset: str  # of the nearest explorer


def read_cells(path: Path) -> list[Cell]:
    """A notebook's cells without their outputs, which are never trusted."""
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"it is over {MOST_BYTES // 10**6} MB")
    try:
        return [
            Cell(cell["cell_type"], "".join(cell["source"]), int(cell.get("execution_count") or 0))
            for cell in json.loads(path.read_bytes())["cells"]
        ]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise ValueError("it is not a notebook, or is damaged") from error


def names_in(source: str) -> list[str]:
    """The tasks that some code seems to answer. It works on code that does not parse."""
    return list(dict.fromkeys(checked or defined for checked, defined in TASK_NAME.findall(source)))


def presets_in(source: str) -> list[str]:
    return [
        ast.literal_eval(name)
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.keyword)
        and node.arg == "presets"
        and isinstance(node.value, ast.Dict)
        for name in node.value.keys
        if name
    ]


@cache
def marked_tasks(lesson: Path) -> dict[str, Place]:
    tasks, presets, section = {}, [], ""
    for position, cell in enumerate(read_cells(lesson)):
        if cell.kind == "markdown":
            section = [section, *re.findall(r"(?m)^## (.+)", cell.source)][-1]
        elif "check(" in cell.source:
            tasks[names_in(cell.source)[0]] = position, section
        elif found := presets_in(cell.source):
            presets.append((position, section, found[0]))

    def place(position: int, section: str) -> Place:
        nearest = min(presets, key=lambda p: (p[1] != section, abs(p[0] - position)))
        elsewhere = "" if nearest[1] == section else f" (in {nearest[1]})"
        return Place(section, nearest[2] + elsewhere)

    return {name: place(*where) for name, where in tasks.items()}
