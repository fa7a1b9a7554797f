"""Attention scores, weights and masks."""

from typing import Any

import numpy as np

from lessonlib.exercises.exercise import Case, Exercise, Mistake
from lessonlib.exercises.question import Prediction, Question
from lessonlib.nn import layers
from lessonlib.nn.activations import softmax
from lessonlib.nn.arrays import Array


def scaled_scores(queries: Array, keys: Array) -> Array:
    return queries @ keys.T / np.sqrt(keys.shape[-1])


def attention(queries: Array, keys: Array, values: Array) -> Array:
    scores = queries @ keys.T / np.sqrt(keys.shape[-1])
    return softmax(scores) @ values


def causal_attention(queries: Array, keys: Array, values: Array) -> Array:
    scores = queries @ keys.T / np.sqrt(keys.shape[-1])
    visible = np.tri(len(keys), dtype=bool)
    return softmax(np.where(visible, scores, -np.inf)) @ values


def padded_weights(scores: Array, present: Array) -> Array:
    return softmax(np.where(present, scores, -np.inf))


def _random(generator: np.random.Generator, queries: int = 4) -> Case:
    shapes = [(queries, 3), (4, 3), (4, 2)]
    return tuple(generator.normal(size=shape).round(1) for shape in shapes)


SMALL = ([[1.0, 0.0], [1.0, 2.0]], [[2.0, 1.0], [0.0, -1.0]], [[1.0], [3.0]])
WHOLE = ([[1, 0], [1, 2]], [[2, 1], [0, -1]], [[1], [3]])
UNSCALED = "Your scores grow with the length of the vectors, which saturates softmax."
TRANSPOSED = "Your rows belong to the keys. Each row should hold one query's scores."
WRONG_AXIS = "Your weights add up to 1 down each column. It is each query that has 1 to share out."


def _scoring_mistakes(finish: Any) -> list[Mistake]:
    """Faults in the scores, for any exercise that goes on from them with `finish`."""

    def wrong(scores: Any) -> Any:
        return lambda q, k, *rest: finish(scores(q, k), *rest)

    return [
        Mistake("no scaling", UNSCALED, wrong(lambda q, k: q @ k.T)),
        Mistake("K @ Q.T", TRANSPOSED, wrong(lambda q, k: scaled_scores(k, q))),
        Mistake(
            "wrong scale",
            "You scale by the wrong amount. What matters is the number of features in a key, "
            "and a sum of that many terms grows more slowly than their count.",
            wrong(lambda q, k: q @ k.T / k.shape[-1]),
            wrong(lambda q, k: q @ k.T / np.sqrt(len(k))),
            wrong(lambda q, k: q @ k.T * np.sqrt(k.shape[-1])),
        ),
    ]


def _masked(weigh: Any) -> Any:
    return lambda q, k, v: weigh(scaled_scores(q, k), np.tri(len(k), dtype=bool)) @ v


ZERO_FILL = "A score of 0 is an ordinary score: exp(0) is 1, so hidden words still get weight."
ZEROED_AFTER = (
    "The hidden words took their share before you removed it, so rows sum to less than 1."
)

TASKS = [
    Prediction(
        "where_it_looks",
        prompt='In "The employee submitted the invoice because it was overdue", the word "it" has '
        "a vector that was looked up in a table. What does that vector know about the invoice?",
        options=["That it is the thing meant", "A little, since they are close", "Nothing"],
        answer="c",
        mistakes={
            "a": (
                "embeddings hold context",
                'The table gives "it" the same row in every sentence.',
            ),
            "b": ("position holds context", "Position says where a word is, not who is nearby."),
        },
        reasoning="A looked-up vector depends on the word and its place alone. "
        "Attention adds the rest.",
    ),
    Question(
        "dot_product",
        prompt="A query is [2, 0, 1, 1] and a key is [3, 5, −1, 1]. What is their score, after "
        "dividing by √d_k?",
        answer=3,
        mistakes={
            6: ("no scaling", "That is the dot product. One step remains."),
            1.5: ("wrong scale", "You divided by d_k itself."),
            4: ("sign dropped", "One of the four products is negative."),
        },
        hints=["Multiply pair by pair and add up.", "d_k is the number of entries in a key."],
        reasoning="6 + 0 − 1 + 1 = 6, and √4 = 2. The key's 5 is ignored: "
        "the query does not ask for it.",
    ),
    Exercise(
        "scaled_scores",
        solution=scaled_scores,
        shortcut="attention",
        reference=lambda queries, keys: layers.attention(queries, keys, keys).scores,
        cases=[([[1.0, 2.0]], [[3.0, -1.0]]), SMALL[:2], WHOLE[:2]],
        random_case=lambda generator: _random(generator, 2)[:2],
        mistakes=_scoring_mistakes(lambda scores: scores),
        hints=["`keys.T` makes each key a column, ready for `@`.", "d_k is `keys.shape[-1]`."],
        reasoning="Row i of the queries meets column j of `keys.T`, so entry (i, j) is query i's "
        "dot product with key j. The square root keeps the spread the same for any d_k.",
    ),
    Exercise(
        "attention",
        solution=attention,
        reference=lambda *arrays: layers.attention(*arrays).context,
        cases=[SMALL, WHOLE],
        random_case=lambda generator: _random(generator, int(generator.integers(2, 5))),
        mistakes=[
            *_scoring_mistakes(lambda scores, values: softmax(scores) @ values),
            Mistake(
                "softmax over the wrong axis",
                WRONG_AXIS,
                lambda q, k, v: softmax(scaled_scores(q, k), axis=0) @ v,
            ),
            Mistake(
                "no softmax",
                "You mix the values with raw scores, so the result is not an average of them.",
                lambda q, k, v: scaled_scores(q, k) @ v,
            ),
            Mistake(
                "returns the weights",
                "These are the weights. The context is what they fetch.",
                lambda q, k, v: softmax(scaled_scores(q, k)),
            ),
        ],
        hints=["Scores, then softmax, then a weighted average.", "The last step is one `@`."],
        reasoning="Softmax makes each row of scores add up to 1, "
        "so multiplying by the values gives "
        "each query its own weighted average of them.",
    ),
    Exercise(
        "causal_attention",
        solution=causal_attention,
        shortcut="attention",
        reference=lambda q, k, v: layers.attention(q, k, v, causal=True).context,
        cases=[SMALL, WHOLE],
        random_case=_random,
        mistakes=[
            Mistake(
                "hidden scores filled with 0", ZERO_FILL, _masked(lambda s, seen: softmax(s * seen))
            ),
            Mistake(
                "weights zeroed after softmax",
                ZEROED_AFTER,
                _masked(lambda s, seen: softmax(s) * seen),
            ),
            Mistake(
                "mask inverted",
                "Your words see the future instead of the past. "
                "The first word should see only itself.",
                _masked(lambda s, seen: padded_weights(s, seen.T)),
                _masked(lambda s, seen: padded_weights(s, ~seen)),
                _masked(lambda s, seen: softmax(s - 1e9 * seen)),
                _masked(lambda s, seen: np.exp(s) * ~seen / (np.exp(s) * ~seen).sum(-1)[:, None]),
            ),
            Mistake(
                "mask * -inf is nan",
                "0 times infinity is nan, so the visible scores are ruined. "
                "Choose between two values instead of multiplying.",
                _masked(lambda s, seen: softmax(s + ~seen * -np.inf)),
            ),
            Mistake("no mask", "Your first word still sees the later ones.", attention),
            Mistake(
                "softmax over the wrong axis",
                WRONG_AXIS,
                _masked(lambda s, seen: softmax(np.where(seen, s, -np.inf), axis=0)),
            ),
            *_scoring_mistakes(lambda s, v: padded_weights(s, np.tri(len(v), dtype=bool)) @ v),
        ],
        hints=[
            "Change the scores before softmax sees them.",
            "Which score has an exponential of 0?",
        ],
        reasoning="exp(-inf) is exactly 0, so hidden words get nothing and the visible ones still "
        "share a total of 1. The diagonal stays visible: a word may look at itself.",
    ),
    Question(
        "it_and_overdue",
        prompt="Someone explains a model that writes left to right: \"The word 'it' attends to "
        "'overdue', and so works out that it means the invoice.\" What is wrong?",
        options=[
            "Nothing",
            '"it" cannot see "overdue", though "overdue" can see "it"',
            "Neither word can see the other",
        ],
        answer="b",
        mistakes={
            "a": ("causal mask forgotten", "Which of the two words comes first?"),
            "c": ("mask hides both ways", "The mask hides later words only."),
        },
        hints=["Find both words' rows in the causal heat map.", "A word sees itself and the past."],
        reasoning='Under a causal mask, the clue can only be used at "overdue" or after it.',
    ),
    Exercise(
        "padded_weights",
        solution=padded_weights,
        cases=[
            ([[1.0, 2.0]], [True, False]),
            ([[1.0, 2.0, 0.5], [0.0, -1.0, 3.0], [2.0, 1.0, 1.5]], [True, True, False]),
            ([[1, 2, 4], [0, 3, 1]], [False, True, True]),
        ],
        random_case=lambda g: (g.normal(size=(2, 4)).round(1), g.permutation([True] * 3 + [False])),
        mistakes=[
            Mistake("hidden scores filled with 0", ZERO_FILL, lambda s, real: softmax(s * real)),
            Mistake(
                "weights zeroed after softmax", ZEROED_AFTER, lambda s, real: softmax(s) * real
            ),
            Mistake(
                "mask inverted",
                "All the weight goes to the padding. `present` is True for the real words.",
                lambda scores, present: padded_weights(scores, ~present),
            ),
        ],
        hints=[
            "It is the causal trick with another mask.",
            "A flat mask lines up with the columns.",
        ],
        reasoning="Padding is hidden as a key, so whole columns go to -inf. NumPy repeats the flat "
        "mask for every row.",
    ),
]
