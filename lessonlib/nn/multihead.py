"""Attention with several heads, each of which has its own adjacent columns of the features."""

from typing import NamedTuple

import autograd.numpy as anp
import numpy as np

from lessonlib.nn.arrays import Array, Weights
from lessonlib.nn.autodiff import primitive
from lessonlib.nn.config import Config
from lessonlib.nn.layers import attention, linear, rotate

Memory = tuple[Array, Array]  # one block's keys and values


class Heads(NamedTuple):
    queries: Array  # (..., heads, tokens, features per head), and so are the keys and values
    keys: Array
    values: Array
    scores: Array  # (..., heads, queries, keys), and so are the weights
    weights: Array
    context: Array  # (..., heads, tokens, features per head)
    output: Array  # (..., tokens, width): the heads joined and projected


@primitive
def split_heads(x: Array, size: int) -> Array:
    """(..., tokens, heads * size) -> (..., heads, tokens, size)"""
    return x.reshape(*x.shape[:-1], -1, size).swapaxes(-2, -3)


@primitive
def join_heads(x: Array) -> Array:
    """(..., heads, tokens, size) -> (..., tokens, heads * size)"""
    return x.swapaxes(-2, -3).reshape(*x.shape[:-3], x.shape[-2], -1)


def self_attention(
    x: Array,
    weights: Weights,
    config: Config,
    *,
    positions: Array | None = None,
    present: Array | None = None,
    past: Memory | None = None,
    among: Array | None = None,
) -> Heads:
    """Project to queries, keys and values, let every head attend, and join the heads again.

    `past` holds the keys and values of text that was read before. If x is only the end of the
    new text, `among` is all of it.
    """
    among = x if among is None else among
    size = weights["query"]["weight"].shape[1] // config.heads
    queries = split_heads(linear(x, weights["query"]), size)
    keys = split_heads(linear(among, weights["key"]), size)
    values = split_heads(linear(among, weights["value"]), size)
    if config.position == "rotary":
        queries, keys = _rotated(queries, keys, positions, config.rotary_base)
    if past:
        keys = anp.concatenate([past[0], keys], axis=-2)
        values = anp.concatenate([past[1], values], axis=-2)

    looked = attention(
        queries,
        _for_every_head(keys, config.heads),
        _for_every_head(values, config.heads),
        config.causal,
        config.attention_temperature,
        present,
        config.softmax,
    )
    return Heads(queries, keys, values, *looked, linear(join_heads(looked.context), weights["out"]))


def _rotated(
    queries: Array, keys: Array, positions: Array | None, base: float
) -> tuple[Array, Array]:
    positions = np.arange(keys.shape[-2]) if positions is None else positions
    places = positions[..., None, :]  # the same for every head
    return rotate(queries, places[..., -queries.shape[-2] :], base), rotate(keys, places, base)


def _for_every_head(part: Array, heads: int) -> Array:
    """In Llama, several heads share one set of keys and values."""
    sharing = heads // part.shape[-3]
    return anp.repeat(part, sharing, axis=part.ndim - 3) if sharing > 1 else part
