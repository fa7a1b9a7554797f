"""What switching a part of the Transformer off does to its vectors."""

from typing import NamedTuple

import numpy as np

from lessonlib.nn.arrays import Array
from lessonlib.nn.transformer import Pass


class ByBlock(NamedTuple):
    """An entry for each block. The last two are shares of the first."""

    size: Array  # root mean square
    difference_between_words: Array
    effect_of_order: Array  # the largest change in the last word's vector


def by_block(one: Pass, reordered: Pass) -> ByBlock:
    """The passes read the same words in two orders, with the same last word."""
    x, other = (np.array([block.output for block in each.blocks]) for each in (one, reordered))
    size = np.sqrt(np.mean(x**2, axis=(1, 2)))
    apart, moved = x.std(axis=1).mean(axis=-1), np.abs(x - other)[:, -1].max(axis=-1)
    return ByBlock(size, apart / size, moved / size)
