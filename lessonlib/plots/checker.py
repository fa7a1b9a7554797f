"""The picture that goes with a wrong answer."""

import numpy as np
from matplotlib.figure import Figure

from lessonlib.nn.arrays import Array
from lessonlib.plots.marks import cross_hairs, key
from lessonlib.plots.picture import picture
from lessonlib.plots.style import look


@picture("The expected curve, solid, and the curve of your function, dashed.", height=2.6)
def both_curves(figure: Figure, z: Array, expected: Array, got: Array) -> None:
    axes = figure.subplots()
    cross_hairs(axes)
    axes.plot(z, expected, **look(0))
    span = np.ptp(expected)
    low, high = expected.min() - 2 * span, expected.max() + 2 * span  # wild values would flatten it
    axes.plot(z, np.clip(got, low, high), **look(1))
    axes.set(xlabel="z", ylabel="output")
    key(figure, {"expected": look(0), "yours": look(1)})
