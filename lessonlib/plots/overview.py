"""Diagrams of the course as a whole."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lessonlib.casework.discovery import Design
from lessonlib.plots.marks import boxes, labels
from lessonlib.plots.picture import Frame, picture
from lessonlib.plots.style import GREY, PALE_BLUE, PALE_RED


def box(axes: Axes, x: float, y: float, text: str, colour: str, size: float = 10) -> None:
    frame = {"boxstyle": "round,pad=0.45", "facecolor": colour, "edgecolor": GREY}
    axes.text(x, y, text, ha="center", va="center", bbox=frame, fontsize=size)


def arrow(axes: Axes, start: tuple[float, float], end: tuple[float, float]) -> None:
    axes.annotate("", end, start, arrowprops={"arrowstyle": "-|>", "color": GREY})


HEADINGS = ["What must the answer be?", "How hard is the language?"]
STEPS = [
    ["business question", "maths task", "head", "output activation"],
    ["language", "representation", "FFN design", "internal activation"],
]
CHAINS = (
    "Two chains of choice. The business question sets the maths task, the head and the output "
    "activation. The language sets the representation, the FFN and the internal activation."
)


def _empty_chains(figure: Figure) -> Axes:
    axes = figure.subplots()
    axes.set(xlim=(-0.45, 3.45), ylim=(-1.35, 0.55))
    axes.axis("off")
    columns = np.arange(4)
    for row, (heading, steps) in enumerate(zip(HEADINGS, STEPS, strict=True)):
        axes.text(-0.44, 0.36 - row, heading, weight="bold")
        colour = (PALE_BLUE, PALE_RED)[row]
        boxes(axes, columns - 0.44, columns + 0.44, -row - 0.27, -row + 0.27, facecolors=colour)
        labels(axes, columns, 0.11 - row, steps, color="#555555", size=9)
        for column in range(3):
            arrow(axes, (column + 0.43, -row), (column + 0.57, -row))
    return axes


def _fill(axes: Axes, chains: Sequence[Sequence[str]]) -> None:
    for row, chain in enumerate(chains):
        labels(axes, range(4), -0.1 - row, chain)


@picture(CHAINS, height=2.6)
def two_chains(figure: Figure, answer: Sequence[str], language: Sequence[str]) -> None:
    _fill(_empty_chains(figure), [answer, language])


@picture(CHAINS, height=2.6)
def chains_by_kind(figure: Figure, designs: Mapping[str, Design]) -> Frame:
    axes = _empty_chains(figure)

    def frame(kind: str) -> str:
        design = designs[kind]
        inside = [
            design.language,
            "words, then a model",
            "plain, as a baseline",
            f"{design.ffn}, then measure",
        ]
        _fill(axes, [[kind, design.task, design.head, design.activation], inside])
        return f"Loss: {design.loss}. Metric: {design.metric}."

    return frame
