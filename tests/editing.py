"""Edit a notebook on disk, as a learner or a teacher would have."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import nbformat

FIRST_RELEASE = Path(__file__).parent / "first_release"


def copy_of_the_course(place):
    """The package and its lessons, for a test to correct."""
    for part in ("lessonlib", "notebooks"):
        shutil.copytree(Path(__file__).parents[1] / part, place / part)
    return place


@contextmanager
def editing(path):
    notebook = nbformat.read(path, as_version=4)
    yield notebook.cells
    nbformat.write(notebook, path)


def cell_with(cells, text):
    return next(cell for cell in cells if text in cell.source)


def replace(path, old, new):
    with editing(path) as cells:
        cell = cell_with(cells, old)
        cell.source = cell.source.replace(old, new)
