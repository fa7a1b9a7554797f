"""A small GPT that learns to predict the next token of a text."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lessonlib.nn import training
from lessonlib.nn.arrays import Array, Weights, count_parameters
from lessonlib.nn.autodiff import gradient_of, primitive
from lessonlib.nn.config import Config
from lessonlib.nn.layers import linear
from lessonlib.nn.transformer import forward
from lessonlib.nn.variants import Variant, ffn_settings, fresh_weights, matched_hidden

OfLogits = Callable[[Array, Array], Any]  # takes the logits and the targets


@dataclass(frozen=True)
class Plan:
    """A model's sizes and how long it trains. `hidden` is for a plain FFN."""

    width: int = 64
    hidden: int = 256
    depth: int = 2
    heads: int = 4
    length: int = 32
    batch: int = 16
    steps: int = 1200


@dataclass(frozen=True, repr=False)
class LanguageModel:
    weights: Weights
    config: Config

    @property
    def parameters(self) -> int:
        return count_parameters(self.weights)

    def __call__(self, inputs: Array) -> Array:
        """(..., length) tokens -> (..., length, vocabulary) logits for the token after each."""
        return linear(forward(self.weights, self.config, inputs).hidden, self.weights["head"])


def fresh_model(variant: Variant, vocabulary: int, plan: Plan, seed: int) -> LanguageModel:
    """A gated FFN gets fewer hidden units, so that every variant has the same size."""
    config = Config(plan.heads, norm_place="before", **ffn_settings(variant))
    weights = fresh_weights(
        seed,
        vocabulary=vocabulary,
        outputs=vocabulary,
        length=plan.length,
        width=plan.width,
        hidden=matched_hidden(plan.width, plan.hidden) if config.gated else plan.hidden,
        depth=plan.depth,
        gated=config.gated,
        final_norm=True,
    )
    return LanguageModel(weights, config)


@primitive
def _scored(logits: Array, targets: Array, loss: OfLogits, backward: OfLogits) -> Array:
    """Lets a loss in plain NumPy be trained on: autograd is handed its gradient."""
    return np.asarray(loss(logits, targets), logits.dtype)


@gradient_of(_scored)
def _scored_backward(logits: Array, targets: Array, backward: OfLogits) -> Array:
    return np.asarray(backward(logits, targets), logits.dtype)


def train(
    model: LanguageModel,
    batches: Iterable[tuple[Array, Array]],
    loss: OfLogits,
    backward: OfLogits,
    rate: float,
    steps: int,
    watch: Callable[[int, LanguageModel], None] | None = None,
) -> LanguageModel:
    """One step of Adam per batch of inputs and targets, at a rate that falls to 0 over `steps`.

    `backward` gives the gradient of `loss` for the logits. `watch` is told the number of steps
    taken and the model, at the start and after every step.
    """
    taken = 0

    def batch_loss(weights: Weights, inputs: Array, targets: Array) -> Array:
        logits = replace(model, weights=weights)(np.asarray(inputs, int))
        return _scored(logits, np.asarray(targets, int), loss, backward)

    def after_step(_loss: float, weights: Weights) -> None:
        nonlocal taken
        taken += 1
        if watch:
            watch(taken, replace(model, weights=weights))

    if watch:
        watch(0, model)
    trained = training.train(batch_loss, model.weights, batches, rate, after_step, steps)
    return replace(model, weights=trained.weights)
