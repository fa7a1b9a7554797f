"""Re-run a notebook and save it as the course ships it: with outputs, without widget state."""

import os
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from lessonlib.saving import keep_fallbacks


def refresh(path: Path) -> None:
    notebook = nbformat.read(path, as_version=4)
    client = NotebookClient(notebook, store_widget_state=False, record_timing=False)
    client.coalesce_streams = True
    impersonal = {"TQDM_DISABLE": "1", "LESSONLIB_PROGRESS": "off"}  # no bars, nobody's verdicts
    client.execute(cwd=path.parent, env=os.environ | impersonal)
    keep_fallbacks(notebook)
    notebook.metadata.pop("widgets", None)
    notebook.metadata.language_info = {"name": "python"}
    nbformat.write(notebook, path)
