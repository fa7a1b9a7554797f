"""The course's one Transformer. It serves the toy model, training and the real checkpoints."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import autograd.numpy as anp
import numpy as np
from numpy.typing import ArrayLike

from lessonlib.nn import layers
from lessonlib.nn.activations import relu, softmax
from lessonlib.nn.arrays import Array, Weights
from lessonlib.nn.layers import Attention, FeedForward, linear

Norm = Literal["layer", "rms", "none"]
NormPlace = Literal["after", "before"]
Position = Literal["learned", "steps", "rotary", "none"]
Memory = tuple[Array, Array]  # one block's keys and values


@dataclass(frozen=True)
class Config:
    """Everything about a model that is not a weight. Sizes are read off the weights."""

    heads: int = 1
    activation: Callable[[Any], Array] = relu
    gated: bool = False
    causal: bool = True
    residual: bool = True
    norm: Norm = "layer"
    norm_place: NormPlace = "after"
    eps: float = 1e-5
    position: Position = "learned"
    rotary_base: float = 10_000.0
    attention_temperature: float = 1.0
    output_temperature: float = 1.0
    softmax: Callable[..., Array] = softmax  # attention's; it gets the scores and the temperature

    def __post_init__(self) -> None:
        for name, kind in (("norm", Norm), ("norm_place", NormPlace), ("position", Position)):
            if getattr(self, name) not in get_args(kind):
                raise ValueError(
                    f"{name} is {getattr(self, name)!r}. Choose from {get_args(kind)}."
                )


class Block(NamedTuple):
    queries: Array  # (..., heads, tokens, features per head), and so are the keys and values
    keys: Array
    values: Array
    attention: Attention
    attended: Array  # (..., tokens, width): the heads joined and projected
    mixed: Array  # after attention's residual and norm
    ffn: FeedForward
    output: Array


class Pass(NamedTuple):
    embedded: Array  # (..., tokens, width), with position
    blocks: list[Block]
    memory: list[Memory]  # hand it back as `past` to continue the text
    hidden: Array  # (..., tokens, width)


def forward(
    weights: Weights,
    config: Config,
    tokens: ArrayLike,
    present: Array | None = None,
    *,
    past: Sequence[Memory] = (),
    segments: Array | None = None,
    keep: bool = True,
    last_only: bool = False,
) -> Pass:
    """Turn token numbers into one vector per token.

    `present` is False at padding. `keep=False` lets go of each block's intermediates.
    `last_only=True` spares the final block all work for tokens other than the last.
    """
    tokens = np.asarray(tokens)
    positions = np.arange(tokens.shape[-1]) + (past[0][0].shape[-2] if past else 0)
    if present is not None:  # padding takes up no position, whichever side it is on
        positions = np.maximum(np.cumsum(present, axis=-1) - 1, 0)[..., positions]
    x = embedded = embed(weights, config, tokens, positions, segments)

    blocks, memory = [], []
    for depth, block_weights in enumerate(weights["blocks"]):
        narrow = last_only and depth == len(weights["blocks"]) - 1
        earlier = past[depth] if past else None
        done = block(x, block_weights, config, positions, present, earlier, narrow)
        x = done.output
        memory.append((done.keys, done.values))
        if keep:
            blocks.append(done)
    if "final_norm" in weights:
        x = normalise(x, weights["final_norm"], config)
    return Pass(embedded, blocks, memory, x)


def embed(
    weights: Weights, config: Config, tokens: Array, positions: Array, segments: Array | None
) -> Array:
    if not tokens.size or tokens.min() < 0 or tokens.max() >= len(weights["embedding"]):
        raise ValueError(f"The model needs tokens from 0 to {len(weights['embedding']) - 1}.")
    x = layers.look_up(weights["embedding"], tokens)
    if config.position == "learned":
        if positions.max() >= (limit := len(weights["position"])):
            raise ValueError(f"The text has {positions.max() + 1} tokens. The limit is {limit}.")
        x = x + layers.look_up(weights["position"], positions)
    elif config.position == "steps":
        x = x + positions[..., None].astype(x.dtype) * weights["position"]
    if "segment" in weights:  # which text of a pair each token belongs to
        x = x + weights["segment"][0 if segments is None else segments]
    return normalise(x, weights["embedding_norm"], config) if "embedding_norm" in weights else x


def block(
    x: Array,
    weights: Weights,
    config: Config,
    positions: Array,
    present: Array | None = None,
    past: Memory | None = None,
    last_only: bool = False,
) -> Block:
    """Attention, then the FFN. Each adds its result to what it was given."""

    def norm(x: Array, name: str, place: NormPlace) -> Array:
        return normalise(x, weights[name], config) if config.norm_place == place else x

    def add(x: Array, update: Array) -> Array:
        return x + update if config.residual else update

    seen = norm(x, "attention_norm", "before")
    queries, keys, values = project(seen, weights, config, positions, past, last_only)
    looked = attend(queries, keys, values, config, present)
    attended = linear(join_heads(looked.context), weights["out"])
    mixed = norm(add(x[..., -1:, :] if last_only else x, attended), "attention_norm", "after")

    seen = norm(mixed, "ffn_norm", "before")
    ffn = layers.feed_forward(seen, weights["ffn"], config.activation, config.gated)
    output = norm(add(mixed, ffn.output), "ffn_norm", "after")
    return Block(queries, keys, values, looked, attended, mixed, ffn, output)


def project(
    x: Array,
    weights: Weights,
    config: Config,
    positions: Array,
    past: Memory | None,
    last_only: bool,
) -> tuple[Array, Array, Array]:
    """Queries, keys and values, split into heads."""
    size = weights["query"]["weight"].shape[1] // config.heads
    queries = split_heads(linear(x[..., -1:, :] if last_only else x, weights["query"]), size)
    keys, values = (split_heads(linear(x, weights[name]), size) for name in ("key", "value"))
    if config.position == "rotary":
        places = positions[..., None, :]  # the same for every head
        queries = layers.rotate(queries, places[..., -queries.shape[-2] :], config.rotary_base)
        keys = layers.rotate(keys, places, config.rotary_base)
    if past:
        keys = anp.concatenate([past[0], keys], axis=-2)
        values = anp.concatenate([past[1], values], axis=-2)
    return queries, keys, values


def attend(
    queries: Array, keys: Array, values: Array, config: Config, present: Array | None
) -> Attention:
    if (group := config.heads // keys.shape[-3]) > 1:  # several heads share one set of keys
        keys, values = (anp.repeat(part, group, axis=part.ndim - 3) for part in (keys, values))
    by_head = None if present is None else present[..., None, :]
    temperature = config.attention_temperature
    return layers.attention(
        queries, keys, values, config.causal, temperature, by_head, config.softmax
    )


def split_heads(x: Array, size: int) -> Array:
    """(..., tokens, heads * size) -> (..., heads, tokens, size)"""
    return anp.swapaxes(anp.reshape(x, (*x.shape[:-1], -1, size)), -2, -3)


def join_heads(x: Array) -> Array:
    """(..., heads, tokens, size) -> (..., tokens, heads * size)"""
    return anp.reshape(anp.swapaxes(x, -2, -3), (*x.shape[:-3], x.shape[-2], -1))


def normalise(x: Array, weights: Weights, config: Config) -> Array:
    """The configured norm, then the learned gain and bias if the model has them."""
    if config.norm == "none":
        return x
    x = (layers.layer_norm if config.norm == "layer" else layers.rms_norm)(x, config.eps)
    if "gain" in weights:
        x = x * weights["gain"]
    return x + weights["bias"] if "bias" in weights else x


def output_shares(weights: Weights, config: Config, hidden: Array) -> Array:
    """The head's softmax, at the output temperature."""
    return softmax(linear(hidden, weights["head"]), config.output_temperature)
