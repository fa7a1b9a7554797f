"""Heads: one linear layer on a fixed representation, trained on the course's own losses."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from lessonlib.nn.activations import sigmoid
from lessonlib.nn.arrays import Array, Weights
from lessonlib.nn.layers import linear
from lessonlib.nn.losses import (
    binary_cross_entropy,
    binary_cross_entropy_slope,
    cross_entropy_slope,
)
from lessonlib.nn.training import shuffled_batches, train

BATCH = 128
PASSES = 10
DENSE_PASSES = 20  # with a pretrained encoder, longer training did better on validation data
LEAST_STEPS = 400
DROPPED = 0.5


class SigmoidHead:
    """The chance of a yes, from a few dense features."""

    def __init__(self, features: Array, labels: Array, penalty: float = 1.0) -> None:
        self._mean, self._spread = features.mean(0), features.std(0) + 1e-6
        standard, yes = (features - self._mean) / self._spread, np.asarray(labels)[:, None]

        def loss(head: Weights) -> Array:
            size = (head["weight"] ** 2).sum() / (2 * len(yes))
            return binary_cross_entropy(linear(standard, head), yes) + penalty * size

        start = {"weight": np.zeros((features.shape[1], 1)), "bias": np.zeros(1)}
        self.weights = train(loss, start, [()] * 250, 0.2, decay_over=250).weights

    def logits(self, features: Array) -> Array:
        return linear((features - self._mean) / self._spread, self.weights)[..., 0]

    def __call__(self, features: Array) -> Array:
        return sigmoid(self.logits(features))


Progress = Callable[[Iterable[Array], int], Iterable[Array]]


def fit_softmax_head(features: csr_array, targets: Array, classes: int, watch: Progress) -> Weights:
    """One class per row."""
    # The largest safe step shrinks with the size of a row and with what all rows have in common.
    row_size = np.sum(features.data**2) / len(targets)
    common = np.sum(features.mean(axis=0) ** 2) * BATCH * np.bincount(targets).max() / len(targets)

    def slope(logits: Array, rows: Array) -> Array:
        return cross_entropy_slope(logits, targets[rows]) * len(rows)

    bias = np.zeros(classes, np.float32)
    return _descend(features, slope, bias, 4 / (row_size + common + 1e-3), None, watch)


def fit_sigmoid_heads(features: csr_array, labels: Array, watch: Progress) -> Weights:
    """Any number of tags per row: `labels` is a yes/no table."""
    prior = ((labels.sum(axis=0) + 0.5) / (len(labels) + 1)).astype(np.float32)
    prior_logit = np.log(prior / (1 - prior))

    # A tag usually hangs on a few telling features. Each weight learns at a pace set by how far
    # its feature shifts the tag's odds, after Wang and Manning (2012).
    seen = csr_array(
        (np.ones_like(features.data), features.indices, features.indptr), features.shape
    )
    uses, with_tag = seen.sum(axis=0)[:, None], seen.T @ labels.astype(np.float32)
    shift = np.log((with_tag + 2 * prior) / (uses - with_tag + 2 * (1 - prior))) - prior_logit
    pace = shift**2 + 0.05
    pace[uses[:, 0] == len(labels)] = 1.5  # a model's features: in every row, so counts say nothing

    def slope(logits: Array, rows: Array) -> Array:
        return binary_cross_entropy_slope(logits, labels[rows]) * logits.size

    return _descend(features, slope, prior_logit, 0.2, pace, watch)


def _descend(
    features: csr_array,
    slope: Callable[[Array, Array], Array],
    bias: Array,
    rate: Any,
    pace: Array | None,
    watch: Progress,
) -> Weights:
    """Gradient descent that touches only the weights of the features in each batch."""
    count, generator = features.shape[0], np.random.default_rng(0)
    weight = np.zeros((features.shape[1], len(bias)), np.float32)
    has_dense_part = np.bincount(features.indices)[-1] == count
    steps = max(LEAST_STEPS, (DENSE_PASSES if has_dense_part else PASSES) * count // BATCH)
    for step, rows in enumerate(watch(shuffled_batches(count, BATCH, steps, seed=0), steps)):
        batch = features[rows]
        # Hiding features at random stops the head from leaning on any one of them.
        batch.data *= (generator.random(batch.nnz, np.float32) > DROPPED) / np.float32(1 - DROPPED)
        batch.eliminate_zeros()
        used, columns = np.unique(batch.indices, return_inverse=True)
        batch = csr_array((batch.data, columns, batch.indptr), (len(rows), len(used)))

        active = weight[used]
        errors = slope(batch @ active + bias, rows) * np.float32(rate * (1 - step / steps))
        change = batch.T @ errors
        active -= change if pace is None else change * pace[used]
        weight[used] = active
        bias = bias - errors.sum(axis=0) / 200
    return {"weight": weight, "bias": bias}
