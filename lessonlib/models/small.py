"""A small word model, trained in a second or two on the course's Transformer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lessonlib.data.text import split_words
from lessonlib.models.batching import pad
from lessonlib.nn import training
from lessonlib.nn.arrays import Array, Weights
from lessonlib.nn.layers import linear, look_up
from lessonlib.nn.losses import cross_entropy
from lessonlib.nn.sampling import choose
from lessonlib.nn.transformer import Config, forward
from lessonlib.nn.variants import ffn_settings, fresh_linear, fresh_weights

CONFIG = Config(heads=2, **ffn_settings("gelu"))
WIDTH, LENGTH, BATCH = 32, 32, 32
UNKNOWN = "<unknown>"

Job = tuple[Any, Array, int]  # a loss, one label per text, and how many scores the head gives


def split(text: str) -> list[str]:
    return split_words(text, whole=True, punctuation=True)


@dataclass(frozen=True, repr=False)
class SmallModel:
    vocabulary: dict[str, int]
    weights: Weights

    @property
    def words(self) -> list[str]:
        return list(self.vocabulary)

    def read(self, text: str) -> Array:
        """h: the last word's vector, after reading the last 32 words."""
        if not (words := split(text)[-LENGTH:]):
            raise ValueError("The text has no words.")
        tokens = [self.vocabulary.get(word, 0) for word in words]
        return forward(self.weights, CONFIG, tokens, last_only=True).hidden[-1]

    def logits(self, text: str) -> Array:
        return linear(self.read(text), self.weights["head"])

    def generate(self, text: str, seed: int = 0, **sampling: Any) -> str:
        """Finish the sentence. Greedy, unless temperature, top_k or top_p is given."""
        generator, words = np.random.default_rng(seed), self.words
        while len(split(text)) < LENGTH and not text.endswith("."):
            word = words[choose(self.logits(text), generator, **sampling)]
            text += word if word in ".,?" else f" {word}"
        return text


def train(
    texts: Sequence[str],
    tasks: Mapping[str, Job] | None = None,
    steps: int = 300,
    watch: training.Watcher | None = None,
) -> SmallModel:
    """Learn to predict each next word. Each task adds a head, which reads the last word but one."""
    tasks, rows = tasks or {}, [split(text)[: LENGTH + 1] for text in texts]
    if not rows or min(map(len, rows)) < 2:
        raise ValueError("Training needs texts of at least two words each.")
    vocabulary = {
        w: n for n, w in enumerate(dict.fromkeys([UNKNOWN, *(w for r in rows for w in r)]))
    }
    tokens, present = pad([[vocabulary[word] for word in row] for row in rows])
    size, generator = len(vocabulary), np.random.default_rng(0)
    start = fresh_weights(
        0, vocabulary=size, outputs=size, length=LENGTH, width=WIDTH, hidden=2 * WIDTH
    )
    start |= {name: fresh_linear(generator, WIDTH, task[2]) for name, task in tasks.items()}

    def loss(weights: Weights, batch: Array) -> Array:
        lengths = present[batch].sum(axis=1) - 1  # the last word is only ever a target
        longest = lengths.max()
        hidden = forward(weights, CONFIG, tokens[batch, :longest]).hidden.reshape(-1, WIDTH)
        real = np.flatnonzero(
            present[batch, 1 : longest + 1]
        )  # causal: padding comes too late to matter
        targets = tokens[batch, 1 : longest + 1].ravel()[real]
        total = cross_entropy(linear(look_up(hidden, real), weights["head"]), targets)
        for name, (task_loss, labels, _) in tasks.items():
            h = look_up(hidden, np.arange(len(batch)) * longest + lengths - 1)
            total = total + task_loss(linear(h, weights[name]), labels[batch])
        return total

    batches = ((batch,) for batch in training.shuffled_batches(len(rows), BATCH, steps, seed=0))
    return SmallModel(vocabulary, training.train(loss, start, batches, 0.02, watch, steps).weights)
