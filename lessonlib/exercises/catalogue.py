"""Every task in the course, by topic and by name."""

import difflib
import importlib
import pkgutil
from functools import cache

from lessonlib.exercises import topics as _topics
from lessonlib.exercises.task import Task


@cache
def tasks_by_topic() -> dict[str, list[Task]]:
    names = [module.name for module in pkgutil.iter_modules(_topics.__path__)]
    return {name: importlib.import_module(f"{_topics.__name__}.{name}").TASKS for name in names}


def get(name: str) -> Task:
    tasks = {task.name: task for topic in tasks_by_topic().values() for task in topic}
    if name not in tasks:
        nearest = ", ".join(difflib.get_close_matches(str(name), tasks, cutoff=0))
        raise ValueError(f"No exercise is named {name!r:.60}. The nearest names are: {nearest}.")
    return tasks[name]
