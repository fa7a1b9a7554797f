"""Build with the learner's functions, and with the course's wherever theirs is not yet right."""

from typing import Any

from lessonlib.exercises.catalogue import get
from lessonlib.exercises.exercise import Exercise
from lessonlib.exercises.mistakes import Solution
from lessonlib.exercises.task import Task
from lessonlib.exercises.verdict import Verdict
from lessonlib.markup import Html, table


def own_verdict(task: Task, answer: Any) -> Verdict:
    """An answer that only calls the course's function is not the learner's own."""
    verdict = task.judge(answer)
    return (
        Verdict("failed", "", ("the course's own function does the work",))
        if verdict.borrowed
        else verdict
    )


class Parts:
    """`Parts(relu=my_relu).relu` is `my_relu` if it passes, and otherwise the course's solution."""

    def __init__(self, **answers: Any) -> None:
        self._running: dict[str, Solution] = {}
        self._verdicts = {}
        for name, answer in answers.items():
            exercise = get(name)
            if not isinstance(exercise, Exercise):
                raise ValueError(f"{name!r} is a question, not a code exercise.")
            self._verdicts[name] = own_verdict(exercise, answer)
            self._running[name] = answer if self._verdicts[name].passed else exercise.solution

    def __getattr__(self, name: str) -> Solution:
        if name.startswith("_") or name not in self._running:
            raise AttributeError(f"There is no part named {name!r} here.")
        return self._running[name]

    @property
    def all_yours(self) -> bool:
        return all(verdict.passed for verdict in self._verdicts.values())

    def _table(self) -> Html:
        verdicts = self._verdicts.values()
        return table(
            {
                "part": self._verdicts,
                "your answer": [verdict.heading for verdict in verdicts],
                "running": ["yours" if verdict.passed else "the course's" for verdict in verdicts],
            }
        )

    def _repr_html_(self) -> str:
        return self._table().html

    def __repr__(self) -> str:
        return self._table().text
