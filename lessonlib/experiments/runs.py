"""Train and score one model."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from lessonlib.experiments.tasks import PADDING, Encoded
from lessonlib.nn import training
from lessonlib.nn.arrays import Array, Weights, count_parameters
from lessonlib.nn.layers import linear
from lessonlib.nn.losses import cross_entropy
from lessonlib.nn.transformer import Config, forward
from lessonlib.nn.variants import Variant, ffn_settings, fresh_weights, matched_hidden

CHECKPOINTS = 8


@dataclass(frozen=True)
class Size:
    """What every variant in a sweep has in common. `hidden` is for a plain FFN."""

    width: int = 32
    hidden: int = 96
    depth: int = 1
    heads: int = 8
    steps: int = 1500
    batch: int = 64

    def __post_init__(self) -> None:
        if min(vars(self).values()) < 1 or self.width % self.heads:
            raise ValueError(f"Sizes must be positive, and width a multiple of heads: {self}.")


class Shape(NamedTuple):
    """What the task dictates."""

    vocabulary: int
    outputs: int
    length: int


class Run(NamedTuple):
    parameters: int
    training_loss: list[float]  # the mean since the previous checkpoint
    validation_loss: list[float]
    predictions: list[int]  # on the test questions


def build(variant: Variant, size: Size, shape: Shape, seed: int) -> tuple[Weights, Config]:
    config = Config(size.heads, causal=False, **ffn_settings(variant))
    hidden = matched_hidden(size.width, size.hidden) if config.gated else size.hidden
    sizes: dict[str, Any] = {"width": size.width, "hidden": hidden, "depth": size.depth}
    return fresh_weights(seed, gated=config.gated, **sizes, **shape._asdict()), config


def answer_logits(weights: Weights, config: Config, tokens: Array) -> Array:
    """The head reads the last word."""
    tokens = tokens[:, (tokens != PADDING).any(axis=0)]
    hidden = forward(weights, config, tokens, tokens != PADDING, last_only=True).hidden
    return linear(hidden.reshape(len(tokens), -1), weights["head"])


def run(
    data: tuple[Encoded, Encoded, Encoded],
    shape: Shape,
    size: Size,
    variant: Variant,
    rate: float,
    seed: int,
) -> Run:
    """The seed fixes the starting weights and the order of the data, alike for every variant."""
    train, validation, test = data
    start, config = build(variant, size, shape, seed)
    curve: list[float] = []
    recent: list[float] = []
    validation_curve: list[float] = []
    checkpoints = {-(-size.steps * n // CHECKPOINTS) for n in range(1, CHECKPOINTS + 1)}
    steps = iter(range(1, size.steps + 1))

    def loss(weights: Weights, rows: Array) -> Array:
        return cross_entropy(
            answer_logits(weights, config, train.tokens[rows]), train.targets[rows]
        )

    def logits_on(part: Encoded, weights: Weights) -> Array:
        chunks = np.array_split(part.tokens, 1 + len(part.tokens) // 128)
        return np.concatenate([answer_logits(weights, config, chunk) for chunk in chunks])

    def watch(latest: float, weights: Weights) -> None:
        recent.append(latest)
        if next(steps) in checkpoints:
            curve.append(round(float(np.mean(recent)), 4))
            recent.clear()
            held_out = cross_entropy(logits_on(validation, weights), validation.targets)
            validation_curve.append(round(float(held_out), 4))

    order = training.shuffled_batches(len(train.targets), size.batch, size.steps, seed)
    weights = training.train(loss, start, zip(order), rate, watch, size.steps).weights
    with threadpool_limits(1, "blas"):  # as in training, so that the digits do not depend on cores
        predictions = logits_on(test, weights).argmax(axis=-1).tolist()
    return Run(count_parameters(weights), curve, validation_curve, predictions)
