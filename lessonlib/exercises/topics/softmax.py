"""Softmax, temperature and the losses built on them."""

import math
from typing import Any

import numpy as np

from lessonlib.exercises.exercise import Exercise, Mistake
from lessonlib.exercises.question import Prediction, Question
from lessonlib.nn import activations as nn
from lessonlib.nn import losses
from lessonlib.nn.arrays import Array


def softmax(logits: Array) -> Array:
    shifted = logits - np.max(logits, axis=-1, keepdims=True)
    weights = np.exp(shifted)
    return weights / np.sum(weights, axis=-1, keepdims=True)


def softmax_temperature(logits: Array, temperature: float) -> Array:
    return softmax(logits / temperature)


def log_softmax(logits: Array) -> Array:
    shifted = logits - np.max(logits, axis=-1, keepdims=True)
    return shifted - np.log(np.sum(np.exp(shifted), axis=-1, keepdims=True))


def cross_entropy(logits: Array, targets: Array) -> float:
    rows = np.arange(len(targets))
    return float(-np.mean(log_softmax(logits)[rows, targets]))


def binary_cross_entropy(logits: Array, labels: Array) -> float:
    loss_if_yes = np.logaddexp(0, -logits)  # -log(sigmoid(z))
    loss_if_no = np.logaddexp(0, logits)  # -log(1 - sigmoid(z))
    return np.mean(labels * loss_if_yes + (1 - labels) * loss_if_no)


ROWS: dict[str, Any] = {"axis": -1, "keepdims": True}
SCORES = [
    [1.0, 2.0],
    [2.0, 1.0, 0.0],
    [-1.5, -0.5, -3.0],
    [[1.0, 2.0], [0.5, 4.0]],
    [[1.0, 2.0, 4.0], [3.0, 0.5, -1.0]],
]
EXTREMES = [[1000.0, 1001.0], [0.0, 1000.0], [-1000.0, -1001.0], [0, 1], [3.0, 3.0]]
FAR_ROWS = [[1000.0, 1001.0], [-1000.0, -1002.0]]
SCORE_INPUTS: dict[str, Any] = {
    "cases": [(scores,) for scores in SCORES],
    "edge_cases": [(scores,) for scores in [*EXTREMES, FAR_ROWS]],
    "random_case": lambda generator: (generator.normal(0, 2, (3, 4)).round(1),),
}
NO_SHIFT = (
    "Right on small scores, but an exponential overflows or rounds to 0 on extreme ones. "
    "Only the gaps between scores matter, so move them somewhere safe first."
)


def _written_with(top: dict[str, Any] | None, total: dict[str, Any]) -> Any:
    """Softmax with these arguments to `max` (None: no shift) and to `sum`."""

    def attempt(logits: Array) -> Array:
        weights = np.exp(logits if top is None else logits - logits.max(**top))
        return weights / weights.sum(**total)

    return attempt


def _picked(table: Array, targets: Array) -> Array:
    return table[np.arange(len(targets)), targets]


def _from_chances(chances: Array, labels: Array) -> Array:
    return -np.mean(labels * np.log(chances) + (1 - labels) * np.log(1 - chances))


def _capped(got: Array, expected: Array) -> Any:
    return 0 < got < expected


FLOORED = (
    "Your loss stops growing once the model is very wrong, and a flat loss has no slope to learn "
    "from. A floor or a small added number hides the trouble. Work from the logits instead."
)

TASKS = [
    Prediction(
        "add_a_thousand",
        prompt="softmax([0, 1]) is [0.269, 0.731]. On paper, what is softmax([1000, 1001])?",
        options=["About [0.5, 0.5]: the scores are nearly equal", "[0.269, 0.731]", "[0, 1]"],
        answer="b",
        mistakes={
            "a": ("ratios of scores", "Softmax compares exponentials. What is e¹⁰⁰¹ / e¹⁰⁰⁰?"),
            "c": ("size makes it sure", "Both exponentials are huge. What is their ratio?"),
        },
        reasoning="Only the gap matters, and it is still 1. A computer needs help to see that.",
    ),
    Exercise(
        "softmax",
        solution=softmax,
        reference=nn.softmax,
        **SCORE_INPUTS,
        mistakes=[
            Mistake("no shift", NO_SHIFT, _written_with(None, ROWS)),
            Mistake(
                "one sum for the whole batch",
                "Your whole table adds up to 1, so unrelated questions compete with each other. "
                "Each row needs its own total.",
                *(_written_with(top, {}) for top in ({}, ROWS)),
            ),
            Mistake(
                "no keepdims",
                "One row works, but in a batch the per-row results line up with the columns. "
                "Print the shape of your maximum and your total: each should be a column.",
                *(_written_with(top, {"axis": -1}) for top in ({}, ROWS, {"axis": -1})),
                _written_with({"axis": -1}, ROWS),
            ),
            Mistake(
                "wrong axis",
                "Your columns add up to 1. The choices for one question lie along a row.",
                *(_written_with(top, {"axis": 0}) for top in ({"axis": 0}, ROWS)),
            ),
            Mistake(
                "divides by the maximum",
                "Dividing by the largest value changes the result. "
                "Which operation on the scores leaves their gaps, and so the shares, as they are?",
                lambda logits: softmax(logits / logits.max(**ROWS)),
                lambda logits: softmax(logits / logits.max()),
                lambda logits: np.exp(logits - logits.max(**ROWS)),
            ),
            Mistake(
                "one maximum for the whole batch",
                "A row far below the others rounds to 0 / 0. Each row needs its own shift.",
                _written_with({}, ROWS),
            ),
        ],
        hints=[
            "Three steps: shift, exponentiate, divide by the total.",
            "Both the maximum and the total belong to one row: `axis=-1`.",
            "`keepdims=True` keeps them as a column, which lines up with the rows.",
        ],
        reasoning="After the shift each row's largest weight is exactly 1, so nothing overflows "
        "and the total is never 0. The shift cancels between top and bottom.",
    ),
    Question(
        "weak_test",
        prompt="A softmax passes the test softmax([3, 3]) = [0.5, 0.5]. "
        "Which of these faults does that rule out?",
        options=[
            "It leaves out the exponential",
            "It uses exp(−z), so the lowest score wins",
            "It overflows on large scores",
            "None of them",
        ],
        answer="d",
        mistakes={
            "a": ("equal scores hide exp", "Work out 3 / (3 + 3)."),
            "b": ("equal scores hide the sign", "With equal scores, which one is the lowest?"),
            "c": ("small scores hide overflow", "exp(3) is about 20. Nothing overflows there."),
        },
        hints=["Run each faulty version on [3, 3] in your head.", "Equal inputs, equal outputs."],
        reasoning="Any rule that treats equal scores equally and divides by the total gives "
        "[0.5, 0.5]. A useful test has unequal scores, large ones, and a batch that is not square.",
    ),
    Exercise(
        "softmax_temperature",
        solution=softmax_temperature,
        reference=nn.softmax,
        cases=[(scores, t) for t in (2.0, 0.5) for scores in SCORES],
        edge_cases=[([2.0, 1.0], 0.001), ([1000.0, 1001.0], 0.5), ([0, 1], 2), (FAR_ROWS, 3.0)],
        random_case=lambda g: (g.normal(0, 2, (2, 4)).round(1), round(g.uniform(0.2, 5), 1)),
        mistakes=[
            Mistake(
                "applied after exp",
                "A factor applied after the exponential scales all weights alike, so it cannot "
                "change who gets what. Temperature has to change the gaps between the scores.",
                lambda logits, t: softmax(logits),
                lambda logits, t: softmax(logits) / t,
            ),
            Mistake(
                "multiplied instead of divided",
                "A high temperature should even the shares out. Yours makes them sharper.",
                lambda logits, t: softmax(logits * t),
            ),
            Mistake("no shift", NO_SHIFT, lambda z, t: _written_with(None, ROWS)(z / t)),
        ],
        hints=["You may call the `softmax` that the lesson imported.", "Change the logits first."],
        reasoning="Dividing by T divides every gap by T. Below 1 the gaps widen and the leader "
        "takes more; above 1 they shrink. The order never changes.",
    ),
    Exercise(
        "log_softmax",
        solution=log_softmax,
        reference=nn.log_softmax,
        **SCORE_INPUTS,
        mistakes=[
            Mistake(
                "log(softmax(z))",
                "A tiny share rounds to 0 before the logarithm sees it. Simplify the logarithm "
                "of the fraction on paper, so that the share is never formed.",
                lambda logits: np.log(softmax(logits)),
            ),
            Mistake("no shift", NO_SHIFT, lambda z: z - np.log(np.exp(z).sum(**ROWS))),
            Mistake(
                "shift not carried through",
                "Every value is off by the largest score. If one term is shifted, both must be.",
                lambda z: log_softmax(z) + z.max(**ROWS),
            ),
        ],
        hints=["log(a / b) = log(a) − log(b), and log(exp(s)) = s.", "Shift first, as in softmax."],
        reasoning="The logarithm undoes the exponential on top. The total below is at least 1 "
        "after the shift, so its logarithm is always safe.",
    ),
    Exercise(
        "cross_entropy",
        solution=cross_entropy,
        reference=losses.cross_entropy,
        cases=[
            ([[1.0, 2.0]], [0]),
            ([[10.0, 0.0, 0.0]], [0]),
            ([[1.0, 2.0, 4.0], [3.0, 0.5, -1.0]], [2, 1]),
        ],
        edge_cases=[
            ([[0.0, 1000.0]], [0]),
            ([[0.0, 60.0]], [0]),
            ([[0, 1]], [1]),
            (FAR_ROWS, [0, 1]),
        ],
        random_case=lambda g: (g.normal(0, 1, (3, 4)).round(1), g.integers(0, 4, 3)),
        mistakes=[
            Mistake(
                "softmax twice",
                "Even a sure, right answer keeps a large loss. Shares are being treated as scores "
                "and squashed a second time.",
                lambda logits, targets: cross_entropy(softmax(logits), targets),
            ),
            Mistake(
                "logp[:, y]",
                "That index takes every target's column from every row. "
                "Each row should give up one entry: the one for its own target.",
                lambda logits, targets: -np.mean(log_softmax(logits)[:, targets]),
            ),
            Mistake(
                "sum instead of mean",
                "Your loss grows with the number of examples, so batches cannot be compared.",
                lambda logits, targets: cross_entropy(logits, targets) * len(targets),
            ),
            Mistake(
                "sign dropped",
                "The logarithm of a share is negative, and a loss should be positive.",
                lambda logits, targets: -cross_entropy(logits, targets),
            ),
            Mistake(
                "log(softmax(z))",
                "The right class's share rounds to 0, and its logarithm is -inf. "
                "The previous exercise avoids that.",
                lambda logits, targets: -np.mean(np.log(_picked(softmax(logits), targets))),
            ),
            Mistake(
                "probability floored",
                FLOORED,
                lambda z, targets: -np.mean(np.log(_picked(softmax(z), targets).clip(1e-15))),
                symptom=_capped,
            ),
        ],
        hints=[
            "Start from `log_softmax(logits)`, which the lesson imported.",
            "`table[rows, columns]`, with two arrays, picks one entry per pair.",
            "The rows are `np.arange(len(targets))`. Finish with the sign and the mean.",
        ],
        reasoning="Only the right class's log-share counts. The other classes matter through the "
        "total inside log-softmax, which stays exact however wrong the model is.",
    ),
    Question(
        "guessing_loss",
        prompt="A model gives all 4 departments the same score. What is its cross-entropy?",
        answer=math.log(4),
        mistakes={
            0.25: ("share for loss", "That is the right department's share. The loss is its −log."),
            0.75: ("error rate for loss", "That is how often a guess is wrong. Use the logarithm."),
            2: ("base 2", "That is in bits. This course uses the natural logarithm, `np.log`."),
            -math.log(4): ("sign dropped", "A loss is never negative."),
        },
        hints=["What share does the right department get?", "The loss is −log of that share."],
        reasoning="−log(1/4) = log 4 = 1.386. A model with a higher loss is worse than guessing.",
    ),
    Exercise(
        "binary_cross_entropy",
        solution=binary_cross_entropy,
        reference=losses.binary_cross_entropy,
        cases=[([2.0], [1.0]), ([2.0], [0.0]), ([-1.0, 0.5, 3.0], [1.0, 0.0, 1.0])],
        edge_cases=[
            ([40.0], [0.0]),
            ([1000.0], [0.0]),
            ([-1000.0], [1.0]),
            ([1000.0, -1000.0], [1, 0]),
            ([2, -1], [0, 1]),
        ],
        bonus_cases=[([[1.0, -2.0, 0.5], [0.0, 3.0, -1.0]], [[1, 0, 0], [0, 1, 1]])],
        random_case=lambda g: (g.normal(0, 1.5, 4).round(1), g.integers(0, 2, 4).astype(float)),
        mistakes=[
            Mistake(
                "the (1 - y) term missing",
                "When the label is 0 your loss is 0, so always saying yes would be perfect.",
                lambda logits, labels: np.mean(labels * np.logaddexp(0, -logits)),
            ),
            Mistake(
                "sum instead of mean",
                "Your loss grows with the number of examples, so batches cannot be compared.",
                lambda logits, labels: binary_cross_entropy(logits, labels) * labels.size,
            ),
            Mistake(
                "overflow in exp",
                "The formula is right, but the exponential inside the logarithm overflows. "
                "NumPy has one function that does both steps safely.",
                lambda z, labels: np.mean(np.log1p(np.exp(z)) - z * labels),
            ),
            Mistake(
                "from probabilities",
                "A large logit's sigmoid rounds to exactly 1, and then log(1 − 1) is -inf. "
                "Stay with the logit.",
                lambda logits, labels: _from_chances(nn.sigmoid(logits), labels),
            ),
            Mistake(
                "probability floored",
                FLOORED,
                lambda z, labels: _from_chances(nn.sigmoid(z).clip(1e-15, 1 - 1e-15), labels),
                symptom=_capped,
            ),
        ],
        hints=[
            "Write the loss for a yes and the loss for a no, then let the label choose.",
            "`np.logaddexp(0, z)` is log(1 + exp(z)), computed safely.",
        ],
        reasoning="−log(sigmoid(z)) simplifies to log(1 + exp(−z)), and the loss for a no is the "
        "same with z's sign flipped. Neither ever forms a probability.",
    ),
]
