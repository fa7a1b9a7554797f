"""The parts of a Transformer. Arrays are (..., tokens, features); leading axes are a batch."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import autograd.numpy as anp
import numpy as np
from autograd.extend import defvjp
from numpy.typing import ArrayLike

from lessonlib.nn.activations import softmax
from lessonlib.nn.arrays import Array, Weights, as_floats, primitive


def _rows(x: Array) -> Array:
    return x.reshape(math.prod(x.shape[:-1]), x.shape[-1])


@primitive
def _affine(x: Array, weight: Array, bias: Array | None) -> Array:
    output = _rows(x) @ weight  # one large product is quicker than one per sentence
    if bias is not None:
        output += bias
    return output.reshape(*x.shape[:-1], weight.shape[1])


defvjp(
    _affine,
    lambda _, x, weight, bias: lambda upstream: _affine(upstream, weight.T, None),
    lambda _, x, weight, bias: lambda upstream: _rows(x).T @ _rows(upstream),
    lambda _, x, weight, bias: lambda upstream: np.einsum("ij->j", _rows(upstream)),
)


def linear(x: Array, layer: Weights) -> Array:
    """x @ weight + bias. The bias is optional."""
    return _affine(x, layer["weight"], layer.get("bias"))


@primitive
def look_up(table: Array, tokens: Array) -> Array:
    """Each token's row of the table."""
    return table[tokens]


def _look_up_gradient(_: Array, table: Array, tokens: Array) -> Any:
    def backward(upstream: Array) -> Array:
        entries = tokens.reshape(-1, 1) * table.shape[1] + np.arange(table.shape[1])
        totals = np.bincount(entries.ravel(), upstream.ravel(), minlength=table.size)
        return totals.reshape(table.shape).astype(table.dtype)

    return backward


defvjp(look_up, _look_up_gradient)


def _mean_product(a: Array, b: Array) -> Array:
    return np.vecdot(a, b)[..., None] / a.shape[-1]


def _centre(x: Array) -> Array:
    return x - _mean_product(x, np.ones(x.shape[-1], x.dtype))


@primitive
def rms_norm(x: ArrayLike, eps: float = 1e-5) -> Array:
    """Scale each token's features so that their mean square is 1."""
    x = as_floats(x)
    return x / np.sqrt(_mean_product(x, x) + eps)


def _rms_norm_gradient(normed: Array, x: Array, eps: float = 1e-5) -> Any:
    size = np.sqrt(_mean_product(x, x) + eps)
    return lambda upstream: (upstream - normed * _mean_product(upstream, normed)) / size


centre = primitive(_centre)
defvjp(rms_norm, _rms_norm_gradient)
defvjp(centre, lambda _, x: _centre)


def layer_norm(x: ArrayLike, eps: float = 1e-5) -> Array:
    """Give each token's features a mean of 0 and a variance of 1."""
    return rms_norm(centre(as_floats(x)), eps)


def rotate(x: Array, positions: Array, base: float) -> Array:
    """Rotary positions: turn pairs of features by an angle that grows with the token's position."""
    half = x.shape[-1] // 2
    angles = positions[..., None] * base ** (-np.arange(half) / half)
    cos, sin = np.cos(angles).astype(x.dtype), np.sin(angles).astype(x.dtype)
    first, second = x[..., :half], x[..., half:]
    return anp.concatenate([first * cos - second * sin, second * cos + first * sin], axis=-1)


class Attention(NamedTuple):
    scores: Array  # (..., queries, keys): scaled, before any mask and temperature
    weights: Array  # (..., queries, keys)
    context: Array  # (..., queries, value features)


def attention(
    queries: ArrayLike,
    keys: ArrayLike,
    values: ArrayLike,
    causal: bool = False,
    temperature: float = 1.0,
    present: ArrayLike | None = None,
    softmax: Callable[..., Array] = softmax,
) -> Attention:
    """For each query, an average of the values, weighted by how well their keys match it.

    `present` is False at padding: (keys,), or (sentences, keys), which all of a sentence's heads
    share. Under the causal mask, fewer queries than keys stand for the last tokens. A query that
    may see nothing gets weights and a context of 0.
    """
    queries, keys, values = _matching(queries, keys, values)
    scores = (queries / math.sqrt(keys.shape[-1])) @ anp.swapaxes(keys, -1, -2)
    visible = _visible(scores.shape, causal, present)
    if visible is None:
        weights = softmax(scores, temperature)
    else:
        weights = softmax(scores + np.where(visible, 0, -np.inf).astype(scores.dtype), temperature)
        if not (sees_something := visible.any(axis=-1, keepdims=True)).all():
            weights = anp.where(sees_something, weights, 0)
    return Attention(scores, weights, weights @ values)


def _matching(*arrays: ArrayLike) -> tuple[Array, Array, Array]:
    queries, keys, values = map(as_floats, arrays)
    shapes = f"Their shapes are {queries.shape}, {keys.shape} and {values.shape}."
    if min(queries.ndim, keys.ndim, values.ndim) < 2:
        raise ValueError(f"Queries, keys and values each need one row per token. {shapes}")
    if queries.shape[-1] != keys.shape[-1] or keys.shape[-2] != values.shape[-2]:
        raise ValueError(f"Queries must be as wide as keys, and each key needs a value. {shapes}")
    return queries, keys, values


def _visible(scores: tuple[int, ...], causal: bool, present: ArrayLike | None) -> Array | None:
    *batch, queries, keys = scores
    earlier = np.tri(queries, keys, keys - queries, bool) if causal and queries > 1 else None
    if present is None:
        return earlier
    real = np.asarray(present, bool)
    leading = real.shape[:-1] + (1,) * (len(batch) + 1 - real.ndim)  # sentences first, then heads
    clash = any(a != b and 1 not in (a, b) for a, b in zip(leading, batch, strict=False))
    if clash or real.shape[-1:] != (keys,):
        raise ValueError(
            f"present needs a row per sentence and a column per key. Its shape is {real.shape}, "
            f"but the scores' is {scores}."
        )
    real = real.reshape(*leading, 1, keys)
    return real if earlier is None else real & earlier


class FeedForward(NamedTuple):
    scores: Array  # what the activation receives
    activated: Array  # what it returns: in a gated FFN, the gate
    hidden: Array  # the hidden units
    output: Array


def feed_forward(x: Array, weights: Weights, activation: Callable, gated: bool) -> FeedForward:
    """Widen each token, bend it, and narrow it again."""
    scores = linear(x, weights["gate" if gated else "up"])
    activated = activation(scores)
    hidden = activated * linear(x, weights["up"]) if gated else activated
    return FeedForward(scores, activated, hidden, linear(hidden, weights["down"]))
