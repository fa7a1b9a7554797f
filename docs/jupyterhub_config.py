"""Serves the course from JupyterHub. See jupyterhub.md."""

import sys

c = get_config()  # noqa: F821

# As the learner: bring their lessons up to date, then start their server where they stopped.
c.Spawner.cmd = [sys.executable, "-m", "lessonlib.classroom.hub"]
c.Spawner.notebook_dir = "~/activation-lessons"
c.Spawner.environment = {"OMP_NUM_THREADS": "1"}  # many learners share the cores
