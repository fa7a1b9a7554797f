"""What the checker says about one answer."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from lessonlib.markup import card

if TYPE_CHECKING:
    from lessonlib.plots.picture import Picture

Status = Literal["passed", "failed", "not attempted"]
HEADINGS = {
    "passed": ("✓ Passed", "good"),
    "failed": ("✗ Not yet", "bad"),
    "not attempted": ("○ Not attempted", "plain"),
}


@dataclass(frozen=True, repr=False)
class Verdict:
    status: Status
    message: str
    mistake: str | None = None  # the name of a known mistake, when the answer behaves like one
    borrowed: bool = False  # right, but only by calling the function that was to be written
    picture: "Picture | None" = field(default=None, compare=False)

    @property
    def mistakes(self) -> tuple[str, ...]:
        return (self.mistake,) if self.mistake else ()

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    @property
    def heading(self) -> str:
        return HEADINGS[self.status][0] + (f": {self.mistake}" if self.mistake else "")

    def __repr__(self) -> str:
        return f"{self.heading}\n{self.message}"

    def _repr_html_(self) -> str:
        plot = self.picture._repr_mimebundle_()[0]["text/html"] if self.picture else ""
        return card(self.heading, self.message, HEADINGS[self.status][1]).html + plot
