"""Where the lessons are, a learner's own copy of them, and JupyterLab opened on that copy."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the notebooks inside the package; a checkout has them beside it.
NOTEBOOKS = next(p for p in (_PACKAGE / "notebooks", _PACKAGE.parent / "notebooks") if p.is_dir())


def lessons() -> list[Path]:
    return sorted(NOTEBOOKS.glob("[0-9][0-9]_*.ipynb"))


def sheets() -> list[Path]:
    """The reference pages that the lessons link to."""
    return sorted(NOTEBOOKS.glob("*.md"))


def find_lesson(name: str) -> Path:
    """A lesson by its number or its file name."""
    for lesson in lessons():
        if Path(name).stem.zfill(2) in (lesson.stem, lesson.stem[:2]):
            return lesson
    raise ValueError(
        f"There is no lesson {name!r}. Give a number from 00 to {lessons()[-1].stem[:2]}."
    )


def copy_missing(folder: Path) -> list[Path]:
    """Copy the lessons that the folder lacks. A file that exists is never touched."""
    folder.mkdir(parents=True, exist_ok=True)
    copied = []
    for lesson in [*lessons(), *sheets()]:
        copy = folder / lesson.name
        try:
            copy.touch(exist_ok=False)
        except FileExistsError:
            continue
        try:
            copy.write_bytes(lesson.read_bytes())
        except BaseException:
            copy.unlink()  # half a lesson would otherwise be kept for ever as the learner's work
            raise
        copied.append(copy)
    return copied


def open_lab(folder: Path, jupyter_options: list[str]) -> None:
    """Serve the folder on this machine only, behind Jupyter's token, until Ctrl+C."""
    from jupyterlab.labapp import LabApp

    options = [
        f"--ServerApp.root_dir={folder}",
        "--ServerApp.ip=localhost",
        f"--LabApp.default_url=/lab/tree/{lessons()[0].name}",
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # as in most containers
        options.append("--allow-root")
    LabApp.launch_instance(options + jupyter_options)
