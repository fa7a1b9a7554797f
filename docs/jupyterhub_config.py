"""Serves the course from JupyterHub. See jupyterhub.md."""

import sys

c = get_config()  # noqa: F821

# At every sign-in, and as the learner: copy the lessons that they lack, then start their server.
c.Spawner.cmd = [
    "sh",
    "-c",
    '"$0" -m lessonlib copy && exec "$0" -m jupyterhub.singleuser "$@"',
    sys.executable,
]
c.Spawner.notebook_dir = "~/activation-lessons"
c.Spawner.default_url = "/lab/tree/00_start_here.ipynb"
c.Spawner.environment = {"OMP_NUM_THREADS": "1"}  # many learners share the cores
