"""Train and score one language model."""

from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from lessonlib.models.byte_pairs import Tokenised
from lessonlib.models.language import LanguageModel, Plan, fresh_model, train
from lessonlib.nn.arrays import Array
from lessonlib.nn.gradients import cross_entropy_backward
from lessonlib.nn.losses import cross_entropy
from lessonlib.nn.variants import Variant

TEST_PARTS = 20  # scored one by one, to show how much depends on the choice of text


class LanguageRun(NamedTuple):
    parameters: int
    validation_loss: list[float]  # measured once, at the end
    test_losses: list[float]  # one for each part of the test text


def windows(tokens: Array, starts: Array, length: int) -> tuple[Array, Array]:
    spans = np.lib.stride_tricks.sliding_window_view(tokens, length + 1)[starts]
    return spans[:, :-1], spans[:, 1:]


def losses_by_part(model: LanguageModel, tokens: Array, length: int) -> list[float]:
    parts = np.array_split(np.arange(0, len(tokens) - length, length), TEST_PARTS)
    batches = (windows(tokens, starts, length) for starts in parts if len(starts))
    with threadpool_limits(1, "blas"):  # as in training, so that the digits do not depend on cores
        return [round(float(cross_entropy(model(x), targets)), 4) for x, targets in batches]


def run(corpus: Tokenised, plan: Plan, variant: Variant, rate: float, seed: int) -> LanguageRun:
    """The seed fixes the starting weights and the batches, alike for every variant."""
    generator = np.random.default_rng(seed)
    starts = generator.integers(len(corpus.train) - plan.length, size=(plan.steps, plan.batch))
    batches = (windows(corpus.train, row, plan.length) for row in starts)
    model = fresh_model(variant, corpus.tokenizer.vocabulary, plan, seed)
    model = train(model, batches, cross_entropy, cross_entropy_backward, rate, plan.steps)
    validation = losses_by_part(model, corpus.validation, plan.length)
    test = losses_by_part(model, corpus.test, plan.length)
    return LanguageRun(model.parameters, [round(float(np.mean(validation)), 4)], test)
