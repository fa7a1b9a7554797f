"""The parts around attention: embedding, norm, FFN and head."""

import numpy as np

from lessonlib.exercises.exercise import Exercise, Mistake
from lessonlib.exercises.question import Prediction, Question
from lessonlib.nn import layers
from lessonlib.nn.activations import relu, softmax
from lessonlib.nn.arrays import Array


def embed(tokens: Array, embedding: Array, step: Array) -> Array:
    places = np.arange(len(tokens))[:, None]  # a column: one place per row
    return embedding[tokens] + places * step


def layer_norm(x: Array, eps: float) -> Array:
    mean = np.mean(x, axis=-1, keepdims=True)
    variance = np.var(x, axis=-1, keepdims=True)
    return (x - mean) / np.sqrt(variance + eps)


def ffn_with_residual(x: Array, up: Array, down: Array) -> Array:
    return x + relu(x @ up) @ down


def next_word_shares(hidden: Array, head: Array) -> Array:
    return softmax(hidden[-1] @ head)


def _normed(x: Array, eps: float, axis: int | None = -1, ddof: int = 0) -> Array:
    return (x - x.mean(axis, keepdims=True)) / np.sqrt(x.var(axis, ddof=ddof, keepdims=True) + eps)


def _tables(generator: np.random.Generator, *shapes: tuple[int, ...]) -> tuple[Array, ...]:
    return tuple(generator.normal(size=shape).round(1) for shape in shapes)


TASKS = [
    Exercise(
        "embed",
        solution=embed,
        cases=[([1, 0], [[1.0, 2.0], [3.0, 5.0]], [0.1, 0.3])],
        random_case=lambda g: (g.integers(0, 4, 3), *_tables(g, (4, 2), (2,))),
        mistakes=[
            Mistake(
                "no position",
                "A word gets the same vector wherever it stands.",
                lambda tokens, embedding, step: embedding[tokens],
                lambda tokens, embedding, step: embedding[tokens] + step,
            ),
            Mistake(
                "token number used as position",
                "You move each word by its row in the table. Use its place in the prompt.",
                lambda tokens, embedding, step: embedding[tokens] + tokens[:, None] * step,
            ),
            Mistake(
                "positions start at 1",
                "Every row is one step too far. The first word is at place 0.",
                lambda tokens, embedding, step: embed(tokens, embedding, step) + step,
            ),
        ],
        hints=[
            "`embedding[tokens]` picks all the rows at once.",
            "`np.arange(len(tokens))[:, None]` is a column of places. A loop works too.",
        ],
        reasoning="The table says what a word is, and the multiple of the step says where it is. "
        "Adding them puts both in one vector.",
    ),
    Exercise(
        "layer_norm",
        solution=layer_norm,
        reference=layers.layer_norm,
        cases=[
            ([[1.0, 2.0, 6.0]], 1e-5),
            ([[1.0, 3.0], [10.0, 50.0]], 1e-5),
            ([[1.0, 2.0, 4.0]], 0.5),
        ],
        edge_cases=[([[3.0, 3.0]], 1e-5), ([[1, 2, 6]], 1e-5)],
        bonus_cases=[([1.0, 2.0, 6.0], 1e-5)],
        random_case=lambda generator: (generator.normal(1, 3, (2, 4)).round(1), 0.01),
        mistakes=[
            Mistake(
                "n - 1 variance",
                "Your outputs are a little too small. You are estimating from a sample, as "
                "statistics does; layer norm uses the plain mean of the squared distances.",
                lambda x, eps: _normed(x, eps, ddof=1),
            ),
            Mistake(
                "across tokens instead of features",
                "One word's result depends on the other words. Each row should be normed alone.",
                lambda x, eps: _normed(x, eps, axis=0),
                lambda x, eps: _normed(x, eps, axis=None),
            ),
            Mistake(
                "eps misplaced",
                "This is right only while eps is negligible. Check where the formula adds it.",
                lambda x, eps: _normed(x, 0),
                lambda x, eps: _normed(x, 1e-5),
                lambda x, eps: (x - x.mean(-1, keepdims=True)) / (x.std(-1, keepdims=True) + eps),
            ),
            Mistake("mean not removed", "Your rows do not average 0.", layers.rms_norm),
        ],
        hints=[
            "`np.mean` and `np.var` take an axis.",
            "As in softmax: last axis, with `keepdims`.",
        ],
        reasoning="Each row is centred and scaled by its own statistics, so words do not leak into "
        "each other. eps keeps a row of equal values from dividing 0 by 0.",
    ),
    Exercise(
        "ffn_with_residual",
        solution=ffn_with_residual,
        cases=[([[1.0, -2.0]], [[1.0, 0.5], [1.0, -1.0]], [[2.0, 1.0], [-1.0, 3.0]])],
        random_case=lambda generator: _tables(generator, (2, 2), (2, 3), (3, 2)),
        mistakes=[
            Mistake(
                "no residual",
                "The FFN's output replaces the word. It should be a correction to it.",
                lambda x, up, down: relu(x @ up) @ down,
            ),
            Mistake(
                "no activation",
                "Your two layers collapse into one, as in lesson 01.",
                lambda x, up, down: x + x @ up @ down,
            ),
            Mistake(
                "activation in the wrong place",
                "The activation belongs between the two layers.",
                lambda x, up, down: x + relu(x @ up @ down),
                lambda x, up, down: x + relu(x) @ up @ down,
                lambda x, up, down: x + relu(relu(x @ up) @ down),
            ),
        ],
        hints=["Up, ReLU, down.", "Then add the input."],
        reasoning="With the residual, an FFN that has nothing to say can "
        "output 0 and leave the word "
        "intact. The sum also gives gradients a path with slope 1.",
    ),
    Exercise(
        "next_word_shares",
        solution=next_word_shares,
        cases=[([[1.0, 0.0], [0.5, 2.0]], [[1.0, -1.0], [0.5, 1.0]])],
        random_case=lambda generator: _tables(generator, (3, 2), (2, 4)),
        mistakes=[
            Mistake(
                "reads the wrong word",
                "Under the causal mask, only one row has seen the whole prompt. Which?",
                lambda hidden, head: softmax(hidden[0] @ head),
                lambda hidden, head: softmax(hidden.mean(axis=0) @ head),
                lambda hidden, head: softmax(hidden @ head),
            ),
            Mistake(
                "no softmax",
                "These are logits: they do not add up to 1.",
                lambda hidden, head: hidden[-1] @ head,
            ),
        ],
        hints=["Pick one row of `hidden`.", "Multiply by the head, then make shares."],
        reasoning="The last word has attended to all the others, so its row stands for the prompt.",
    ),
    Question(
        "who_mixes",
        prompt='Which part lets the vector for "drink" depend on the word "cats"?',
        options=["The FFN", "Layer norm", "Attention", "The position step"],
        answer="c",
        mistakes={
            "a": ("FFN mixes words", "The FFN mixes features. It sees one row at a time."),
            "b": ("norm mixes words", "Layer norm uses each row's own mean and variance."),
            "d": ("position holds context", "Position is the same whatever word came before."),
        },
        hints=[
            'Compare "cats drink" and "dogs drink" in the explorer.',
            "Where do they first differ?",
        ],
        reasoning="Attention is the only step that reads other rows. "
        "All the rest works word by word.",
    ),
    Prediction(
        "without_position",
        prompt='We switch position off in the one-block model. How do its predictions after "cats '
        'dogs drink" and "dogs cats drink" compare?',
        options=[
            "They are identical",
            "They differ, thanks to the causal mask",
            "Both become random",
        ],
        answer="a",
        mistakes={
            "b": (
                "mask gives order",
                '"drink" is last both times, so it sees the same set of words.',
            ),
            "c": ("position carries everything", "The words themselves are still there."),
        },
        reasoning="A weighted average does not care about the order of its terms.",
    ),
    Question(
        "which_temperature",
        prompt="You want more varied wording, without changing how the model reads the prompt. "
        "What do you raise?",
        options=[
            "The attention temperature",
            "The output temperature",
            "Either: they are one setting",
        ],
        answer="b",
        mistakes={
            "a": (
                "temperatures confused",
                "That changes which words are mixed: the reading itself.",
            ),
            "c": ("one temperature", "Move each slider above, and watch the left panel."),
        },
        hints=["There are two softmaxes.", "Which one comes after all the reading is done?"],
        reasoning="The output temperature acts last. "
        "It evens out the choice and keeps the ranking.",
    ),
]
