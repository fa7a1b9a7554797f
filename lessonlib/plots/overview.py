"""Diagrams of the course as a whole."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lessonlib.plots.picture import picture
from lessonlib.plots.style import GREY, PALE_BLUE, PALE_RED


def box(axes: Axes, x: float, y: float, text: str, colour: str, size: float = 10) -> None:
    frame = {"boxstyle": "round,pad=0.45", "facecolor": colour, "edgecolor": GREY}
    axes.text(x, y, text, ha="center", va="center", bbox=frame, fontsize=size)


def arrow(axes: Axes, start: tuple[float, float], end: tuple[float, float]) -> None:
    axes.annotate("", end, start, arrowprops={"arrowstyle": "-|>", "color": GREY})


@picture(
    "Two chains of choice. The business question sets the maths task, the head and the output "
    "activation. The language sets the representation, the FFN and the internal activation.",
    height=2.9,
)
def two_chains(figure: Figure, chains: Mapping[str, Sequence[str]]) -> None:
    """`chains` maps a heading to four steps, each a name and an example on the next line."""
    axes = figure.subplots()
    axes.set(xlim=(-0.5, 3.5), ylim=(-1.45, 0.6))
    axes.axis("off")
    for row, (heading, steps) in enumerate(chains.items()):
        axes.text(-0.48, 0.4 - row, heading, weight="bold")
        for column, step in enumerate(steps):
            box(axes, column, -row, step, (PALE_BLUE, PALE_RED)[row], size=9.5)
            if column:
                arrow(axes, (column - 0.59, -row), (column - 0.41, -row))
