"""What code exercises and questions share: hints, a reveal, and the latest verdict."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from lessonlib.exercises.verdict import Verdict
from lessonlib.markup import Html, card


@dataclass(eq=False, repr=False)
class Task(ABC):
    name: str
    _: KW_ONLY
    reasoning: str
    hints: Sequence[str] = ()  # from a nudge to nearly the answer
    latest: Verdict | None = field(default=None, init=False)
    hints_shown: int = field(default=0, init=False)
    revealed: bool = field(default=False, init=False)

    @abstractmethod
    def judge(self, answer: Any) -> Verdict:
        """The verdict on an answer, without recording it."""

    @abstractmethod
    def _worked_answer(self) -> Html: ...

    def check(self, answer: Any) -> Verdict:
        self.latest = self.judge(answer)
        return self.latest

    def hint(self) -> Html:
        """One more hint than last time."""
        self.hints_shown = min(self.hints_shown + 1, len(self.hints))
        shown = [f"{n}. {hint}" for n, hint in enumerate(self.hints[: self.hints_shown], 1)]
        more = self.hints_shown < len(self.hints)
        then = "Run this again for more." if more else f'`reveal("{self.name}")` gives the answer.'
        return card(
            f"Hint {self.hints_shown} of {len(self.hints)}", "\n".join([*shown, then]), "note"
        )

    def reveal(self) -> Html:
        self.revealed = True
        answer = self._worked_answer()
        shown = card("The answer, and why", self.reasoning, "note", answer.html)
        return Html(shown.html, f"{shown.text}\n{answer.text}")

    def _untouched(self, request: str) -> Verdict:
        advice = f'Stuck? Run `hint("{self.name}")` in a new cell.'
        return Verdict("not attempted", f"{request} {advice}")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"
