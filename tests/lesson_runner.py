"""Run a lesson's cells in this process, to get hold of what they show."""

import ast
import linecache
from functools import cache

import nbformat

from lessonlib.course import NOTEBOOKS


def code_cells(path):
    return [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]


def run_cell(source, namespace, filename):
    """Like a notebook: returns the value of the last line, and lets `inspect` find the source."""
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    tree = ast.parse(source)
    last = tree.body.pop().value if isinstance(tree.body[-1], ast.Expr) else None
    exec(compile(tree, filename, "exec"), namespace)
    return eval(compile(ast.Expression(last), filename, "eval"), namespace) if last else None


def run_lesson(path):
    """The lesson's variables, and the value of each of its cells."""
    namespace = {"__name__": "__main__"}
    shown = [run_cell(c.source, namespace, f"{path.stem}-{c.id}.py") for c in code_cells(path)]
    return namespace, shown


@cache
def lesson(number):
    """As `run_lesson`, by a number such as "03", run once for all the tests that only read it."""
    (path,) = NOTEBOOKS.glob(f"{number}_*.ipynb")
    return run_lesson(path)
