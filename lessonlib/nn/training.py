"""Gradient descent with Adam (Kingma and Ba, 2015)."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial, wraps
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from autograd import value_and_grad
from autograd.extend import SparseObject, defvjp, vspace
from threadpoolctl import threadpool_limits

from lessonlib.nn.arrays import Array, Weights, leaves, primitive, with_leaves

Watcher = Callable[[float, Weights], None]  # told the loss and the new weights after every step


class Diverged(ArithmeticError):
    """The loss ran away, or stopped being a number."""


class Training(NamedTuple):
    weights: Weights
    losses: list[float]

    def __repr__(self) -> str:
        last = f", loss {self.losses[-1]:.4f}" if self.losses else ""
        return f"Trained for {len(self.losses)} steps{last}"


@primitive
def _part(flat: Array, span: slice, shape: tuple[int, ...]) -> Array:
    """One array of weights, as a view of the vector that holds them all."""
    return flat[span].reshape(shape)


def _part_gradient(_: Array, flat: Array, span: slice, shape: tuple[int, ...]) -> Any:
    def add_into(upstream: Array, total: Array) -> Array:
        total[span] += upstream.ravel()
        return total

    return lambda upstream: SparseObject(vspace(flat), partial(add_into, upstream))


defvjp(_part, _part_gradient)


def _adam(like: Array) -> Callable[[Array], Array]:
    """Turns each gradient into a direction: its running mean, over its running size."""
    mean, square, steps = np.zeros_like(like), np.zeros_like(like), 0

    def direction(gradient: Array) -> Array:
        nonlocal mean, square, steps
        steps += 1
        mean += 0.1 * (gradient - mean)
        square += 0.001 * (gradient * gradient - square)
        return mean / (1 - 0.9**steps) / (np.sqrt(square / (1 - 0.999**steps)) + 1e-8)

    return direction


def train(
    loss: Callable[..., Any],
    weights: Weights,
    batches: Iterable[tuple[Any, ...]],
    learning_rate: float,
    watch: Watcher | None = None,
    decay_over: int | None = None,
) -> Training:
    """One step down `loss(weights, *batch)` per batch. The weights passed in are left as they are.

    With `decay_over`, the learning rate falls steadily to 0 over that many steps.
    """
    if not 0 < learning_rate < math.inf:
        raise ValueError(f"The learning rate must be above 0, but it is {learning_rate}.")
    flat = np.concatenate(leaves(weights), axis=None)  # one vector makes Adam a few lines
    cuts = np.cumsum([0, *(leaf.size for leaf in leaves(weights))]).tolist()
    layout = list(zip(pairwise(cuts), map(np.shape, leaves(weights)), strict=True))

    def nest(vector: Array) -> Weights:
        return with_leaves(weights, (_part(vector, slice(*ends), shape) for ends, shape in layout))

    loss_and_gradient = value_and_grad(lambda vector, batch: loss(nest(vector), *batch))
    direction = _adam(flat)
    losses: list[float] = []
    # These products are too small to share among threads; on a busy machine, trying is far slower.
    with threadpool_limits(1, "blas"), np.errstate(all="ignore"):
        for step, batch in enumerate(batches):
            value, gradient = loss_and_gradient(flat, batch)
            if not losses and not (np.isfinite(value) and np.isfinite(gradient).all()):
                raise Diverged(
                    "The loss or its slope is nan or infinite before the first step. "
                    "Check the activation and the data."
                )
            rate = learning_rate * (max(0, 1 - step / decay_over) if decay_over else 1)
            moved = flat - rate * direction(gradient)
            ceiling = 20 * max(losses[0], 1) if losses else math.inf
            if not (value < ceiling and np.isfinite(moved).all()):
                raise Diverged(
                    f"Training diverged at step {step + 1}, with a loss of {value:.3g}. "
                    f"The learning rate is {learning_rate:g}: try {learning_rate / 10:g}."
                )
            flat = moved
            losses.append(float(value))
            if watch:
                watch(losses[-1], nest(flat))
    return Training(nest(flat), losses)


def always_finite(activation: Callable[[Array], Any]) -> Callable[[Array], Any]:
    """A learner's activation, made to name the input for which it has no answer."""

    @wraps(activation)
    def guarded(z: Array) -> Any:
        with np.errstate(all="ignore"):
            output = activation(z.copy())
        if np.shape(output) == z.shape:
            faulty = np.isfinite(z) & ~np.isfinite(output)
            if faulty.any():
                raise Diverged(
                    f"Your activation gives {np.asarray(output)[faulty][0]} for "
                    f"z = {z[faulty][0]:.3g}. It must give a finite number for every z: "
                    "negative, zero or large."
                )
        return output

    return guarded


def shuffled_batches(count: int, size: int, steps: int, seed: int) -> Iterator[Array]:
    """Row numbers for each step. Every row is used once before any is used again."""
    generator, size = np.random.default_rng(seed), min(size, count)
    waiting = np.empty(0, int)
    for _ in range(steps):
        if len(waiting) < size:
            waiting = np.concatenate([waiting, generator.permutation(count)])
        rows, waiting = waiting[:size], waiting[size:]
        yield rows
