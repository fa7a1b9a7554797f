"""Loss curves."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from lessonlib.plots.marks import key, log_axis
from lessonlib.plots.picture import Frame, picture
from lessonlib.plots.style import look


@picture("Training loss against step on a logarithmic scale, one line per run.")
def loss_curves(figure: Figure, names: Sequence[str], steps: int, lowest: float) -> Frame:
    axes = figure.subplots()
    log_axis(axes, "y", np.geomspace(lowest, 10, round(np.log10(10 / lowest)) + 1).tolist())
    axes.set(title="Training", xlabel="step", ylabel="loss", xlim=(0, steps))
    axes.grid()
    key(figure, {name: look(series) for series, name in enumerate(names)})

    def frame(losses: Mapping[str, Sequence[float]]) -> str:
        for series, name in enumerate(names):
            axes.plot(losses[name], linewidth=1.6, **look(series))
        latest = [f"{name} {values[-1]:.3f}" for name, values in losses.items() if values]
        return f"Latest loss: {', '.join(latest)}."

    return frame
