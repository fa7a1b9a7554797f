"""Re-run a notebook and save it as the course ships it: with outputs, and with its frames."""

from pathlib import Path

import nbformat

from lessonlib.classroom import frames


def refresh(path: Path) -> None:
    notebook = nbformat.read(path, as_version=4)
    drawn = frames.run(notebook, path.parent)
    nbformat.write(notebook, path)
    frames.store(path, notebook, drawn)
