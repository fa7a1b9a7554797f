"""The picture that goes with a wrong answer."""

import numpy as np
from matplotlib.figure import Figure

from lessonlib.nn.arrays import Array
from lessonlib.plots.marks import cross_hairs, key
from lessonlib.plots.picture import picture
from lessonlib.plots.style import look


@picture("The expected curve, solid, and the curve of your function, dashed.", height=2.6)
def both_curves(figure: Figure, z: Array, expected: Array, got: Array) -> None:
    span = np.ptp(expected)
    dwarfs_it = np.any(np.isfinite(got) & (np.abs(got - expected) > 4 * span))
    panels = figure.subplots(1, 2 if dwarfs_it else 1, squeeze=False)[0]
    for axes in panels:
        cross_hairs(axes)
        axes.plot(z, expected, **look(0))
        axes.plot(z, got, **look(1))
        axes.set(xlabel="z", ylabel="output")
    if dwarfs_it:
        panels[0].set(title="All of your curve")
        panels[1].set(title="Close up", ylim=(expected.min() - span, expected.max() + span))
    key(figure, {"expected": look(0), "yours": look(1)})
