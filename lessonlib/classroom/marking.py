"""Mark one submission."""

import json
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from lessonlib.classroom.kernel import Kernel, KernelLost, Limits
from lessonlib.classroom.outline import marked_tasks, read_cells
from lessonlib.classroom.planning import CHECK, Step, plan

STATUSES = ["passed", "to review", "failed", "not attempted", "could not run"]
SECONDS_TO_START = 60
CELLS_WORTH_OF_TIME = 20  # a whole notebook gets this many times the limit for one cell


class Mark(NamedTuple):
    status: str
    mistake: str | None = None
    note: str = ""


def _entries(log: Path) -> list[dict[str, Any]]:
    entries = []
    for line in log.read_text(encoding="utf-8").splitlines():
        with suppress(ValueError):  # a kernel that is killed may leave half a line
            entries.append(json.loads(line))
    return entries


def _run(
    steps: list[Step], folder: Path, limits: Limits
) -> tuple[list[dict[str, Any]], dict[int, str]]:
    """The verdicts reached, and each step's error. After a crash, start again without that step."""
    log = folder / "verdicts.jsonl"
    setup = "__import__('lessonlib.classroom.recorder').classroom.recorder"
    fatal = {n: step.syntax_error for n, step in enumerate(steps) if step.syntax_error}
    deadline = time.monotonic() + CELLS_WORTH_OF_TIME * limits.seconds
    while True:
        log.write_text("")
        errors = dict(fatal)
        with Kernel(folder, limits) as kernel:
            if failure := kernel.run(f"{setup}.install({str(log)!r}, {CHECK!r})", SECONDS_TO_START):
                raise KernelLost(failure)
            try:
                for second_try in (False, True):
                    # Cells that were moved may need a name that is only defined further down.
                    stuck = {n for n, error in errors.items() if "NameError" in error}
                    stuck |= {
                        e["step"] for e in _entries(log) if "NameError" in e.get("message", "")
                    }
                    for number, step in enumerate(steps):
                        if number in fatal or (second_try and number not in stuck):
                            continue
                        if time.monotonic() > deadline:
                            errors[number] = "The notebook ran out of time."
                            continue
                        errors[number] = kernel.run(f"{setup}.step = {number}\n{step.code}")
                return _entries(log), errors
            except KernelLost as cause:
                fatal[number] = errors[number] = str(cause)
        if time.monotonic() > deadline:
            unreached = dict.fromkeys(range(len(steps)), "The notebook ran out of time.")
            return _entries(log), unreached | errors


def _mark(
    name: str, steps: list[Step], entries: list[dict[str, Any]], errors: dict[int, str]
) -> Mark:
    mine = [entry for entry in entries if entry["task"] == name]
    marks = {
        n: Mark("could not run", note=e) for n, e in errors.items() if e and name in steps[n].tasks
    }
    for entry in (entry for entry in mine if "status" in entry):
        status = entry["status"]
        note = entry["message"] if status == "could not run" else ""
        if status == "passed" and entry["borrowed"]:
            status, note = "to review", "It calls the course's own function."
        elif status == "passed" and any(other.get("revealed") for other in mine):
            status, note = "to review", "The answer was revealed."
        marks[entry["step"]] = Mark(status, entry.get("mistake"), note)
    # Of copied cells, count the attempt that the learner ran last.
    attempts = [number for number, mark in marks.items() if mark.status != "not attempted"]
    return (
        marks[max(attempts, key=lambda n: (steps[n].run_order, n))]
        if attempts
        else Mark("not attempted")
    )


def mark(path: Path, lesson: Path, limits: Limits) -> dict[str, Mark]:
    steps, tasks = plan(read_cells(path), lesson), marked_tasks(lesson)
    code = "\n".join(step.code for step in steps)
    for name in tasks:  # the function is there, but its check was deleted
        if f"my_{name}" in code and f"{CHECK}('{name}'" not in code:
            steps.append(Step(f"{CHECK}('{name}', my_{name})", [name], -1))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        entries, errors = _run(steps, Path(folder), limits)
    return {name: _mark(name, steps, entries, errors) for name in tasks}
