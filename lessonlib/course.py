"""Where the course's lessons are, and where a learner's copy of them is."""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the notebooks inside the package; a checkout has them beside it.
NOTEBOOKS = next(p for p in (_PACKAGE / "notebooks", _PACKAGE.parent / "notebooks") if p.is_dir())
STATE = ".lessonlib"  # the subfolder that makes a folder a learner's
MAY_FAIL = "raises-exception"  # Jupyter's tag for a cell whose error does not end Run All


class Saved(NamedTuple):
    id: str
    source: str
    has_run: bool
    may_fail: bool


def lessons(folder: Path | None = None) -> list[Path]:
    return sorted((folder or NOTEBOOKS).glob("[0-9][0-9]_*.ipynb"))


def sheets() -> list[Path]:
    """The reference pages that the lessons link to."""
    return sorted(NOTEBOOKS.glob("*.md"))


def checked_in(source: str) -> list[str]:
    """The tasks that a cell hands to the checker."""
    return re.findall(r"""\bcheck\(\s*["'](\w+)["']""", source)


def saved_code(path: Path) -> list[Saved]:
    """A notebook's code cells as last saved, or none if it cannot be read."""
    try:
        return [
            Saved(
                cell.get("id", str(n)),
                "".join(cell["source"]),
                bool(cell["execution_count"]),
                MAY_FAIL in cell["metadata"].get("tags", []),
            )
            for n, cell in enumerate(json.loads(path.read_bytes())["cells"])
            if cell["cell_type"] == "code"
        ]
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return []


def open_notebook() -> Path | None:
    """The notebook that Jupyter started this kernel for."""
    path = Path(os.environ.get("JPY_SESSION_NAME", ""))
    return path if path.is_absolute() and path.suffix == ".ipynb" else None


def progress_is_off() -> bool:
    return os.environ.get("LESSONLIB_PROGRESS") == "off"


def learners_folder() -> Path | None:
    """The course folder that this process works in, if any."""
    notebook = open_notebook()
    try:
        here = notebook.parent if notebook else Path.cwd()
        return next((place for place in (here, *here.parents) if (place / STATE).is_dir()), None)
    except OSError:  # the working folder is gone, or closed to us
        return None
