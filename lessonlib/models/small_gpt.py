"""GPT-2's design at a tiny size, trained on the handbook, for when distilgpt2 cannot be had."""

from functools import cache
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from lessonlib import data
from lessonlib.models.pretrained import Model
from lessonlib.nn import training
from lessonlib.nn.activations import tanh_gelu
from lessonlib.nn.arrays import Array, Weights
from lessonlib.nn.layers import linear
from lessonlib.nn.losses import cross_entropy
from lessonlib.nn.transformer import Config, forward
from lessonlib.nn.variants import fresh_weights

CONFIG = Config(heads=4, activation=tanh_gelu, norm_place="before")
WIDTH, LENGTH, BATCH, STEPS = 48, 32, 12, 300
UNKNOWN = "<unknown>"


def _word_tokenizer(text: str) -> Tokenizer:
    """As in GPT-2, a token carries the space in front of it. Here each is a whole word."""
    cutter = pre_tokenizers.ByteLevel(add_prefix_space=False)
    words = dict.fromkeys([UNKNOWN, *(word for word, _ in cutter.pre_tokenize_str(text))])
    tokenizer = Tokenizer(models.WordLevel({w: n for n, w in enumerate(words)}, UNKNOWN))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    tokenizer.decoder = decoders.ByteLevel()
    return tokenizer


def _starting_weights(vocabulary: int) -> Weights:
    def norm() -> Weights:
        return {"gain": np.ones(WIDTH, np.float32), "bias": np.zeros(WIDTH, np.float32)}

    fresh = fresh_weights(
        0, vocabulary=vocabulary, outputs=1, length=LENGTH, width=WIDTH, hidden=4 * WIDTH, depth=2
    )
    return {
        "embedding": fresh["embedding"] / 4,
        "position": fresh["position"] / 4,
        "blocks": [b | {"attention_norm": norm(), "ffn_norm": norm()} for b in fresh["blocks"]],
        "final_norm": norm(),
    }


def _tied(weights: Weights) -> Weights:
    return weights | {"head": {"weight": weights["embedding"].T}}


@cache
def train() -> Model:
    """It takes a few seconds, and learns scraps of the handbook and nothing else."""
    text = "".join(f" {passage.text}" for passage in data.handbook().passages)
    tokenizer = _word_tokenizer(text)
    tokens = np.array(tokenizer.encode(text).ids)

    def loss(weights: Weights, starts: Array) -> Array:
        windows = tokens[starts[:, None] + np.arange(LENGTH + 1)]
        hidden = forward(weights, CONFIG, windows[:, :-1]).hidden.reshape(-1, WIDTH)
        return cross_entropy(linear(hidden, _tied(weights)["head"]), windows[:, 1:].ravel())

    batches = zip(training.shuffled_batches(len(tokens) - LENGTH, BATCH, STEPS, seed=0))
    start = _starting_weights(tokenizer.get_vocab_size())
    weights = training.train(loss, start, batches, 0.01, decay_over=STEPS).weights
    return Model("the course's small GPT", Path(), CONFIG, _tied(weights), tokenizer, LENGTH, [])
