"""Re-run a notebook and save it as the course ships it: with outputs, and with its frames."""

from pathlib import Path

import nbformat

from lessonlib.classroom import frames


def refresh(path: Path) -> None:
    before, notebook = path.read_bytes(), frames.read(path)
    drawn = frames.run(notebook, path.parent)
    if path.read_bytes() != before:
        raise ValueError(f"{path} was changed while it ran, and is left as it is. Refresh again.")
    nbformat.write(notebook, path)
    frames.store(path, notebook, drawn)
