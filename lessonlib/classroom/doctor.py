"""Can this machine run the course?"""

import tempfile
from collections.abc import Callable, Iterator
from importlib.metadata import requires, version
from pathlib import Path

from jupyter_core.paths import jupyter_config_path, jupyter_path
from packaging.requirements import Requirement

from lessonlib.models.names import COURSE_MODELS

FIRST_EXPLORER = """
from lessonlib.plots.activations import score_to_answer
from lessonlib.ui import Slider, explore
explore(score_to_answer(), score=Slider(0, 1, 0))._repr_mimebundle_()
"""


def _packages() -> str:
    wanted = [Requirement(line) for line in requires("lessonlib") or []]
    if old := [
        f"{r} (found {version(r.name)})" for r in wanted if version(r.name) not in r.specifier
    ]:
        raise RuntimeError(f"needs {', '.join(old)}")
    return f"all {len(wanted)} are installed"


def _kernel() -> str:
    """The kernel that JupyterLab would pick, which may belong to another Python."""
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(FIRST_EXPLORER)])
    with tempfile.TemporaryDirectory() as folder:
        NotebookClient(notebook, kernel_name="python3", timeout=120).execute(cwd=folder)
    return "python3 starts and draws an explorer"


def _widgets() -> str:
    front_end = "@jupyter-widgets/jupyterlab-manager"
    if not any(Path(place, front_end).exists() for place in jupyter_path("labextensions")):
        raise RuntimeError("JupyterLab lacks the widget extension: reinstall jupyterlab_widgets")
    hook = "jupyter_server_config.d/lessonlib.json"
    if not any(Path(place, hook).exists() for place in jupyter_config_path()):
        raise RuntimeError("explorers will not be saved as pictures: reinstall the course")
    return "JupyterLab can show and save them"


def examine() -> Iterator[tuple[str, str]]:
    """A state, "ok", "missing" (optional) or "PROBLEM", and a finding for each check."""
    checks: list[Callable[[], str]] = [_packages, _kernel, _widgets]
    for check in checks:
        try:
            yield "ok", f"{check.__name__[1:]}: {check()}"
        except Exception as error:
            yield "PROBLEM", f"{check.__name__[1:]}: {str(error).strip().splitlines()[-1]}"
    from lessonlib.models.checkpoints import cached

    for name in COURSE_MODELS:
        yield (
            ("ok", name)
            if cached(name)
            else ("missing", f"{name}: optional; run `lessonlib fetch`")
        )
