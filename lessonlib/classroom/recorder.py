"""Runs inside a submission's kernel, and writes down every verdict as it is reached."""

import builtins
import json
import os
import sys
from pathlib import Path
from typing import Any

from lessonlib.exercises import get
from lessonlib.exercises.task import Task
from lessonlib.exercises.verdict import Verdict

step = 0  # set by the marker before each cell


def install(log: str, check_name: str) -> None:
    def write(**entry: Any) -> None:
        with Path(log).open("a", encoding="utf-8") as file:
            print(json.dumps(entry | {"step": step}), file=file)

    def check(task: Task, answer: Any) -> Verdict:
        verdict = task.judge(answer)
        if verdict.passed and task.judge(lambda *_: "nonsense").passed:
            write(task=task.name, status="could not run", message="The checker was altered.")
        else:
            write(task=task.name, **{k: v for k, v in vars(verdict).items() if k != "picture"})
        return verdict

    def reveal(task: Task) -> None:
        write(task=task.name, revealed=True)

    for name, replacement in {"check": check, "reveal": reveal}.items():
        setattr(Task, name, replacement)
    setattr(builtins, check_name, lambda name, answer: check(get(name), answer))
    sys.stdout = sys.stderr = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
