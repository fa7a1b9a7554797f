"""What goes on inside pretrained models."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from lessonlib.nn.arrays import Array
from lessonlib.plots.attention import favourites, line_axes, outline_row, word_lines
from lessonlib.plots.marks import boxes, cells, grid_axes
from lessonlib.plots.picture import Frame, picture
from lessonlib.plots.style import BLUE, GREY

MOST_TOKENS_DRAWN = 24


@picture(
    "One head's attention as a heat map, beside lines from the chosen token to the others.", 3.5
)
def attention_browser(figure: Figure, read: Callable[[str], tuple[list[str], Array]]) -> Frame:
    """`read(sentence)` gives the tokens, and the weights by block, head, query and key."""
    grid, lines = figure.subplots(1, 2, width_ratios=[1, 1.25])
    grid_axes(grid, [], [], title="All weights, a row per token", xlim=(0, 1), ylim=(1, 0))
    line_axes(lines, "The outlined row")

    def frame(head: int, block: int, word: str, sentence: str) -> str:
        tokens, weights = read(sentence)
        if len(tokens) > MOST_TOKENS_DRAWN:
            raise ValueError(f"That is {len(tokens)} tokens. The picture fits {MOST_TOKENS_DRAWN}.")
        if (token := word.strip().lower()) not in tokens:
            raise ValueError(f"Set the word to one of these tokens: {', '.join(tokens)}")
        row, shown = tokens.index(token), weights[block - 1, head - 1]
        grid.set(xlim=(-0.5, len(tokens) - 0.5), ylim=(len(tokens) - 0.5, -0.5))
        cells(grid, shown, number=None)
        outline_row(grid, row, len(tokens))
        word_lines(lines, tokens, shown[row], row)
        return (
            f'Block {block}, head {head}: "{token}" looks most at {favourites(tokens, shown[row])}.'
        )

    return frame


@picture("One weight for each block and head, as a heat map with the numbers written in.", 2.7)
def by_head(figure: Figure, title: str, weights: Array) -> None:
    axes = figure.subplots()
    blocks, heads = ([str(n + 1) for n in range(size)] for size in weights.shape)
    grid_axes(axes, blocks, heads, title=title, xlabel="head", ylabel="block")
    cells(axes, weights)


@picture(
    "Histograms of the scores that enter an FFN's activation and of the values that leave it.", 2.9
)
def ffn_histograms(figure: Figure, ffns: Mapping[str, Sequence[tuple[Array, Array]]]) -> Frame:
    """Each model's name maps to a pair per block: the scores, and the activation's output."""
    panels = figure.subplots(1, 2)
    spans = [np.linspace(-6, 4, 41), np.linspace(-0.5, 2, 41)]
    for axes, edges, title in zip(panels, spans, ["Scores going in", "Coming out"], strict=True):
        axes.set(title=title, xlim=edges[[0, -1]], xlabel="value (the end bars hold all beyond)")
        axes.axvline(0, color=GREY, linewidth=0.8)
    panels[0].set(ylim=(0, 0.25), ylabel="share of values")
    panels[1].set(ylim=(0, 0.8))

    def shares(values: Array, edges: Array) -> Array:
        return np.histogram(values.clip(edges[0], edges[-1]), edges)[0] / values.size

    counted = {
        name: [list(map(shares, pair, spans)) for pair in blocks] for name, blocks in ffns.items()
    }

    def frame(depth: float, model: str) -> str:
        block = round(depth * (len(ffns[model]) - 1))
        for axes, edges, heights, colour in zip(
            panels, spans, counted[model][block], (GREY, BLUE), strict=True
        ):
            boxes(axes, edges[:-1], edges[1:], 0, heights, facecolors=colour)
        scores, outputs = ffns[model][block]
        return (
            f"Block {block + 1} of {len(ffns[model])}: {np.mean(scores < 0):.0%} of the scores are "
            f"negative, and {np.mean(outputs > 1):.1%} of the outputs are above 1."
        )

    return frame
