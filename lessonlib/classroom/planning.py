"""Decide what to run of a submission: all that the learner wrote, and the lesson code it needs.

Skipping the lesson's own explorers and training is what makes marking quick.
"""

import ast
import dis
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import CodeType
from typing import NamedTuple

from IPython.core.inputtransformer2 import TransformerManager

from lessonlib.classroom.outline import Cell, names_in, read_cells

CHECK = "__check__"  # the marker's own name for `check`, which a learner may have rebound


class Step(NamedTuple):
    code: str
    tasks: list[str]
    run_order: int
    syntax_error: str = ""


class _Statement(NamedTuple):
    code: str
    reads: frozenset[str]
    binds: frozenset[str]
    is_import: bool


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _statements(source: str) -> Iterator[_Statement]:
    for node in ast.parse(TransformerManager().transform_cell(source)).body:
        for call in ast.walk(node):
            match call:
                case ast.Call(ast.Name("check") as name, [ast.Constant(str()), *_]):
                    name.id = CHECK
        code = ast.unparse(node)
        used = list(_instructions(compile(code, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)))
        reads, binds = (
            frozenset(
                each.argval for each in used if each.opname in (f"{verb}_NAME", f"{verb}_GLOBAL")
            )
            for verb in ("LOAD", "STORE")
        )
        yield _Statement(code, reads, binds, isinstance(node, ast.Import | ast.ImportFrom))


@cache
def _shipped(lesson: Path) -> dict[str, list[_Statement]]:
    return {c.source: list(_statements(c.source)) for c in read_cells(lesson) if c.kind == "code"}


def plan(cells: list[Cell], lesson: Path) -> list[Step]:
    stock = [statement for statements in _shipped(lesson).values() for statement in statements]
    parsed: list[tuple[Cell, list[_Statement], str]] = [
        (Cell("code", "", 0), [s for s in stock if s.is_import], "")  # in case they were deleted
    ]
    for cell in (cell for cell in cells if cell.kind == "code"):
        try:
            parsed.append(
                (cell, _shipped(lesson).get(cell.source) or list(_statements(cell.source)), "")
            )
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            parsed.append((cell, [], f"{type(error).__name__}: {error}"))

    everything = {statement for _, statements, _ in parsed for statement in statements}
    variables = {name for statement in stock if not statement.is_import for name in statement.binds}
    chosen = {s for s in everything if s not in stock or CHECK in s.reads}
    while True:
        needed = {name for statement in chosen for name in statement.reads}
        # A statement that merely mentions a needed variable may change it, as `rows.append` does.
        changeable = {name for name in needed & variables if not name.startswith("my_")}
        more = {s for s in everything - chosen if s.binds & needed or s.reads & changeable}
        if not more:
            break
        chosen |= more

    steps = (
        Step(
            "\n".join(s.code for s in statements if s in chosen),
            names_in(cell.source),
            cell.run_order,
            error,
        )
        for cell, statements, error in parsed
    )
    return [step for step in steps if step.code or step.syntax_error]
