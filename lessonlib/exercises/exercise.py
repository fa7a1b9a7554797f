"""Code exercises: compare values with a reference, and recognise known wrong solutions."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lessonlib.exercises.comparing import describe, fail_alike, is_right, numbers
from lessonlib.exercises.running import Outcome, call, call_guarded, has_empty_body
from lessonlib.exercises.task import Task
from lessonlib.exercises.verdict import Verdict
from lessonlib.markup import Html, as_text, code_block, source_of
from lessonlib.nn.arrays import Array

Solution = Callable[..., Any]
Case = tuple[Any, ...]
RANDOM_CASES = 8


class Mistake:
    """A wrong idea, with feedback and one or more runnable ways of writing it.

    `symptom(got, expected)` recognises a family too large to list, such as every possible floor.
    """

    def __init__(
        self,
        name: str,
        feedback: str,
        *solutions: Solution,
        symptom: Callable[[Array, Array], Any] | None = None,
    ) -> None:
        self.name, self.feedback, self.solutions, self.symptom = name, feedback, solutions, symptom


EDITS_INPUT = Mistake(
    "edits its input",
    "Your function changes the array that it was given, so the caller's data is lost. "
    "Build a new array instead of using `x[...] = `, `-=` or `out=` on an argument.",
)


@dataclass(eq=False, repr=False, kw_only=True)
class Exercise(Task):
    solution: Solution  # as a learner would write it: `reveal` shows this code
    reference: Solution | None = None  # the course's own function, where there is one
    cases: Sequence[Case]  # everyday inputs, chosen to tell the mistakes apart
    random_case: Callable[[np.random.Generator], Case]
    edge_cases: Sequence[Case] = ()  # extremes, tried once the everyday inputs pass
    bonus_cases: Sequence[Case] = ()  # beyond the task: an error is fine, a wrong value is not
    mistakes: Sequence[Mistake] = ()
    also_right: Sequence[tuple[Solution, str]] = ()  # other conventions, each with a remark
    shortcut: str | None = None  # a course function of another name that does the whole job
    is_curve: bool = False  # one number in, one out, so a wrong answer can be plotted

    def __post_init__(self) -> None:
        self._truth = self.reference or self.solution

    @cached_property
    def _rounds(self) -> list[list[Case]]:
        generator = np.random.default_rng(list(self.name.encode()))
        everyday = [*self.cases, *(self.random_case(generator) for _ in range(RANDOM_CASES))]
        rounds = (everyday, self.edge_cases, self.bonus_cases)
        return [sorted(map(as_arrays, cases), key=_size) for cases in rounds]

    def judge(self, answer: Any) -> Verdict:
        untouched = self._untouched("Replace the dots with your code, then run the cell.")
        if answer is ... or answer is None or (callable(answer) and has_empty_body(answer)):
            return untouched
        if not callable(answer):
            return Verdict("failed", "Hand over the function itself: its name, without brackets.")

        standards = [(self._truth, "Right on every input tried."), *self.also_right]
        overflowed, borrowed = False, getattr(answer, "__module__", "") == self._truth.__module__
        for round_number, cases in enumerate(self._rounds):
            tried = []
            for case in cases:
                outcome = call_guarded(answer, case)
                if outcome.value is ... or isinstance(outcome.error, NotImplementedError):
                    return untouched
                if outcome.timed_out:
                    return Verdict("failed", self._evidence(case, outcome))
                if not (outcome.error and round_number == 2):
                    tried.append((case, outcome))
                overflowed |= outcome.overflowed
                borrowed |= bool({self.name, self.shortcut} & outcome.course_functions)
            met = [s for s in standards if all(is_right(o, call(s[0], c)) for c, o in tried)]
            if not met:
                return self._failure(answer, tried, standards[0][0], everyday=round_number == 0)
            standards = met

        remark = standards[0][1]
        if overflowed:
            remark += (
                " NumPy reports an overflow on extreme inputs. It is harmless here, because the "
                f'values still come out right. `reveal("{self.name}")` shows a form without it.'
            )
        if borrowed:
            remark += " But the course's own function does the work here. Try writing it yourself."
        return Verdict("passed", remark, borrowed=borrowed)

    def _failure(
        self, answer: Solution, tried: list[tuple[Case, Outcome]], truth: Solution, everyday: bool
    ) -> Verdict:
        if any(got.edited_input for _, got in tried):
            return Verdict("failed", EDITS_INPUT.feedback, EDITS_INPUT.name)
        case, outcome = next((c, got) for c, got in tried if not is_right(got, call(truth, c)))
        evidence = self._evidence(case, outcome)

        def likeness(wrong: Solution) -> float:
            if not fail_alike(outcome, call(wrong, case)):
                return 0
            return float(np.mean([fail_alike(got, call(wrong, c)) for c, got in tried]))

        # On everyday inputs a mistake must explain every result. On extremes, where two faults
        # often meet, it must explain the failure that is shown, and the closest one is named.
        fits = {m: max(map(likeness, m.solutions)) for m in self.mistakes}
        got, expected = numbers(outcome.value), np.asarray(truth(*case))
        if not everyday and got is not None and got.shape == expected.shape:
            fits |= {m: 1 for m in self.mistakes if m.symptom and m.symptom(got, expected)}
        best = max(fits, key=fits.__getitem__, default=None)
        if best and (fits[best] == 1 or (fits[best] > 0 and not everyday)):
            return Verdict("failed", f"{best.feedback}\n\n{evidence}", best.name)
        picture = self._both_curves(answer) if self.is_curve and everyday else None
        return Verdict("failed", evidence, picture=picture)

    def _evidence(self, case: Case, outcome: Outcome) -> str:
        names = inspect.signature(self.solution).parameters
        given = ", ".join(f"{name} = {as_text(v)}" for name, v in zip(names, case, strict=False))
        return f"Smallest failing input: `{given}`\n{describe(outcome, call(self._truth, case))}"

    def _both_curves(self, answer: Solution) -> Any:
        from lessonlib.plots.checker import both_curves  # only a wrong curve pays for matplotlib

        z = np.linspace(-5, 5, 201)
        got = numbers(call_guarded(answer, (z,)).value)
        if got is None or got.shape != z.shape:
            return None
        return both_curves(z, self._truth(z), got)

    def _worked_answer(self) -> Html:
        return code_block(self.revealed_code)

    @property
    def revealed_code(self) -> str:
        """The solution without type annotations, so that it can be pasted into a lesson."""
        arguments = ", ".join(inspect.signature(self.solution).parameters)
        body = source_of(self.solution).partition(":\n")[2]
        return f"def my_{self.name}({arguments}):\n{body}"


def as_arrays(case: Case) -> Case:
    return tuple(np.array(value) if isinstance(value, list) else value for value in case)


def _size(case: Case) -> int:
    return sum(np.size(value) for value in case)


def curve_inputs() -> dict[str, Any]:
    """Inputs for any exercise that applies one formula to each number."""
    return {
        "is_curve": True,
        "cases": [([z],) for z in (2.0, -2.0, 1.0, -0.5, 0.0, 7.0, -7.0)] + [([-3.0, 0.25, 3.0],)],
        "random_case": lambda generator: (generator.normal(0, 3, 5).round(2),),
        "edge_cases": [([-1000.0],), ([1000.0],), ([0, 1],), ([-3, 2],), ([-30.0, 30.0],)],
        "bonus_cases": [([[-1.0, 0.5, 2.0], [3.0, -0.25, 1.5]],)],
    }
