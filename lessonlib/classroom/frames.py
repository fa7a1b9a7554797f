"""A lesson's frames: drawn while it runs, and stored in frames/ beside it for pages and decks."""

import hashlib
import json
import lzma
import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode

from lessonlib.course import NOTEBOOKS
from lessonlib.saving import keep_fallbacks

Frames = dict[str, Any]  # an explorer's sample, by the number of its cell among `code_of`'s


def read(lesson: Path) -> NotebookNode:
    content = lesson.read_bytes()
    try:
        return nbformat.reads(content.decode("utf-8-sig"), as_version=4)
    except Exception as error:  # nbformat lets out whatever the damage happens to cause
        raise ValueError(f"Cannot use {lesson}: it is not a notebook, or is damaged.") from error


def code_of(notebook: NotebookNode) -> dict[str, NotebookNode]:
    """The cells that run, by the count that a run from the top gives them."""
    cells = [cell for cell in notebook.cells if cell.cell_type == "code" and cell.source.strip()]
    return {str(count): cell for count, cell in enumerate(cells, 1)}


def _digest(notebook: NotebookNode) -> str:
    sources = [cell.source.splitlines() for cell in code_of(notebook).values()]
    return hashlib.sha256(json.dumps(sources).encode()).hexdigest()


def _file(lesson: Path) -> Path:
    return lesson.parent / "frames" / f"{lesson.stem}.json.xz"


def store(lesson: Path, notebook: NotebookNode, frames: Frames) -> None:
    _file(lesson).parent.mkdir(exist_ok=True)
    content = json.dumps({"code": _digest(notebook), "frames": frames}, separators=(",", ":"))
    _file(lesson).write_bytes(lzma.compress(content.encode()))


def stored(lesson: Path, notebook: NotebookNode) -> Frames | None:
    """The frames beside a lesson, if it was exactly this notebook's code that drew them."""
    try:
        content = json.loads(lzma.decompress(_file(lesson).read_bytes()))
    except (FileNotFoundError, lzma.LZMAError):
        return None
    return content["frames"] if content["code"] == _digest(notebook) else None


def recall(lesson: Path, notebook: NotebookNode) -> Frames | None:
    """The stored frames for a notebook's code. Its cells get the outputs that go with them.

    A copy with the course's code thus shows the course's results, whatever was last saved in it.
    """
    for origin in (lesson, NOTEBOOKS / lesson.name):
        if (frames := stored(origin, notebook)) is None:
            continue
        saved = read(origin)
        cells = code_of(saved)
        if _digest(saved) == _digest(notebook) and all(c.execution_count for c in cells.values()):
            for count, cell in code_of(notebook).items():
                cell.outputs = cells[count].outputs
            return frames
    return None


def sample_explorers(shell: Any, folder: str) -> None:
    """In the kernel. Each is sampled at once, since a later cell may rebind the names it reads."""
    from IPython.utils.capture import capture_output

    from lessonlib.classroom.sampling import sample
    from lessonlib.ui.explorer import Explorer

    def after_cell(outcome: Any) -> None:
        shown = getattr(outcome.result, "explorer", outcome.result)
        if isinstance(shown, Explorer):
            with capture_output():
                content = json.dumps(sample(shown))
            Path(folder, str(outcome.execution_count)).write_text(content, encoding="utf-8")

    shell.events.register("post_run_cell", after_cell)


def run(notebook: NotebookNode, folder: Path, **environment: str) -> Frames:
    """Run a notebook as nobody's, leaving its outputs in it, without widget state."""
    client = NotebookClient(notebook, store_widget_state=False, record_timing=False)
    client.coalesce_streams = True
    impersonal = {"TQDM_DISABLE": "1", "LESSONLIB_PROGRESS": "off"}  # no bars, nobody's verdicts
    with TemporaryDirectory() as samples:
        start = f"__import__('importlib').import_module('{__name__}').sample_explorers"
        client.on_notebook_start = lambda **_: client.kc.execute(  # type: ignore[union-attr]
            f"{start}(get_ipython(), {samples!r})", silent=True
        )
        client.execute(cwd=folder, env=os.environ | impersonal | environment)
        files = sorted(Path(samples).iterdir())
        frames = {file.name: json.loads(file.read_bytes()) for file in files}
    keep_fallbacks(notebook)
    notebook.metadata.pop("widgets", None)
    notebook.metadata.language_info = {"name": "python"}
    return frames
