"""Slopes, the chain rule and dead units."""

import numpy as np

from lessonlib.exercises.exercise import Exercise, Mistake, curve_inputs
from lessonlib.exercises.question import Prediction, Question
from lessonlib.nn import activations as nn
from lessonlib.nn.activations import sigmoid
from lessonlib.nn.arrays import Array


def sigmoid_slope(z: Array) -> Array:
    output = sigmoid(z)
    return output * (1 - output)


def tanh_slope(z: Array) -> Array:
    return 1 - np.tanh(z) ** 2


def relu_slope(z: Array) -> Array:
    return np.where(z > 0, 1.0, 0.0)


def silu_slope(z: Array) -> Array:
    gate = sigmoid(z)
    return gate + z * gate * (1 - gate)


def count_dead(scores: Array) -> int:
    ever_on = np.any(scores > 0, axis=0)  # one answer per unit
    return int(np.sum(~ever_on))


def _returns_the_function(function: nn.Activation) -> Mistake:
    feedback = "This is the height of the curve. The exercise asks how steep it is."
    return Mistake("the function, not its slope", feedback, function)


TASKS = [
    Prediction(
        "confident_neuron",
        prompt="A sigmoid neuron gives 0.998 at z = 6, and that answer is wrong. We lower z by a "
        "whole unit, to 5. Roughly where does the output go?",
        options=["0.993", "0.83", "0.5"],
        answer="a",
        mistakes={
            "b": ("output proportional to input", "That would hold for a straight line through 0."),
            "c": ("slope taken as large", "Sigmoid gives 0.5 only at z = 0."),
        },
        reasoning="Far from 0 the curve is almost flat, so a large push barely moves the output.",
    ),
    Exercise(
        "sigmoid_slope",
        solution=sigmoid_slope,
        reference=nn.sigmoid_slope,
        **curve_inputs(),
        mistakes=[
            Mistake(
                "z * (1 - z) on the input",
                "Your slope goes negative, yet sigmoid only ever rises. That shortcut is written "
                "in terms of sigmoid's output, and z is its input.",
                lambda z: z * (1 - z),
            ),
            Mistake(
                "sigmoid applied twice",
                "Your slope never gets near 0, even where the curve is flat. "
                "The input goes through sigmoid once too often.",
                lambda z: nn.sigmoid_slope(sigmoid(z)),
            ),
            Mistake(
                "nan at the extremes",
                "The formula is right, but far from 0 it divides inf by inf. "
                "Build on the `sigmoid` that the lesson imported, which cannot overflow.",
                lambda z: np.exp(-z) / (1 + np.exp(-z)) ** 2,
                lambda z: np.exp(z) / (1 + np.exp(z)) ** 2,
            ),
            _returns_the_function(nn.ACTIVATIONS["sigmoid"]),
        ],
        hints=["First compute the output, `sigmoid(z)`.", "The slope needs only that output."],
        reasoning="The slope is the output times what is left to 1. One of those two is tiny "
        "whenever the neuron is sure, and their product peaks at 0.5 × 0.5 = 0.25.",
    ),
    Exercise(
        "tanh_slope",
        solution=tanh_slope,
        reference=nn.tanh_slope,
        **curve_inputs(),
        mistakes=[
            Mistake(
                "tanh applied twice",
                "Your slope stays large where tanh is flat. The input meets tanh once too often.",
                lambda z: nn.tanh_slope(np.tanh(z)),
            ),
            Mistake(
                "no square",
                "tanh is equally steep at z and −z, but your slopes differ. "
                "Something should remove the sign.",
                lambda z: 1 - np.tanh(z),
            ),
            Mistake(
                "1 - z² on the input",
                "Your slope goes negative. The shortcut uses tanh's output, and z is its input.",
                lambda z: 1 - z**2,
            ),
            _returns_the_function(nn.ACTIVATIONS["tanh"]),
        ],
        hints=["First compute `np.tanh(z)`.", "The slope is 1 at output 0, and 0 at output ±1."],
        reasoning="As the output nears 1 or -1 its square nears 1, and the slope vanishes. "
        "At z = 0 the slope is 1, four times sigmoid's best.",
    ),
    Question(
        "five_sigmoids",
        prompt="A signal passes through 5 sigmoids in a row, with every weight equal to 1. "
        "Going by sigmoid's largest slope, the chain's slope can be at most what?",
        answer=0.25**5,
        tolerance=0.03,
        mistakes={
            1.25: ("slopes added", "Each layer scales the change it receives, so they do not add."),
            0.25: ("one layer counted", "That is one sigmoid. The next one shrinks it again."),
            0.5**5: ("output for slope", "0.5 is sigmoid's output at 0. How steep is it there?"),
        },
        hints=["What is the most that one sigmoid passes on?", "Multiply one factor per layer."],
        reasoning="0.25 multiplied five times is about 0.001, and that is the best case.",
    ),
    Prediction(
        "bigger_weights",
        prompt="Gradients vanish in a deep sigmoid stack because each slope is at most 0.25. "
        "Suppose we make all the weights four times as large. What happens?",
        options=[
            "It is cured: 4 × 0.25 = 1",
            "It helps, but less than that sum suggests",
            "Nothing: weights do not affect gradients",
        ],
        answer="b",
        mistakes={
            "a": ("saturation forgotten", "0.25 is the slope at z = 0. Where do the scores go?"),
            "c": ("weights forgotten", "Each layer multiplies by a weight as well as by a slope."),
        },
        reasoning="Larger weights also make larger scores, which land where sigmoid is flatter.",
    ),
    Exercise(
        "relu_slope",
        solution=relu_slope,
        reference=nn.relu_slope,
        **curve_inputs(),
        also_right=[
            (lambda z: z >= 0, "You chose slope 1 at the corner. PyTorch chooses 0; both work.")
        ],
        mistakes=[
            Mistake(
                "slope -1 on the left",
                "ReLU is flat for negative z, but your slope says that it falls there.",
                np.sign,
            ),
            _returns_the_function(nn.ACTIVATIONS["relu"]),
        ],
        hints=["ReLU is two straight pieces. How steep is each?", "`z > 0` tells them apart."],
        reasoning="On the right the output is z itself, with slope 1. On the left it is constant, "
        "with slope 0. A change passes whole or not at all.",
    ),
    Exercise(
        "count_dead",
        solution=count_dead,
        cases=[
            ([[-1.0, 2.0]],),
            ([[-1.0, 2.0, -3.0], [-2.0, -1.0, -0.5]],),
            ([[0.0, 1.0], [-1.0, -4.0], [-2.0, 0.5]],),
            ([[0.1, 2.0], [3.0, 0.2]],),
        ],
        random_case=lambda generator: (generator.normal(-0.6, 1, (3, 5)).round(1),),
        mistakes=[
            Mistake(
                "counts examples",
                "You count rows in which every unit is off. A unit is a column.",
                lambda scores: np.sum(np.all(scores <= 0, axis=1)),
                lambda scores: np.sum(np.all(scores < 0, axis=1)),
            ),
            Mistake(
                "off once counted as dead",
                "A healthy ReLU is off for some examples. A dead one has no example left.",
                lambda scores: np.sum(np.any(scores <= 0, axis=0)),
                lambda scores: np.sum(np.any(scores < 0, axis=0)),
                lambda scores: np.sum(scores <= 0),
            ),
            Mistake(
                "a score of 0 counted as on",
                "At a score of exactly 0, ReLU gives 0, so the unit is off.",
                lambda scores: np.sum(np.all(scores < 0, axis=0)),
            ),
        ],
        hints=[
            "`scores <= 0` marks where each unit is off.",
            "`np.all(..., axis=0)` asks a question of each column. True counts as 1 in a sum.",
        ],
        reasoning="One example with a positive score is enough to give a unit a gradient, so a "
        "unit is dead only if its whole column is 0 or below.",
    ),
    Question(
        "dead_unit",
        prompt="A ReLU unit has a negative score on every training example, and its inputs are "
        "fixed. What will more steps of gradient descent do to its weights?",
        options=[
            "Slowly bring it back",
            "Bring it back if the learning rate is raised",
            "Nothing at all",
        ],
        answer="c",
        mistakes={
            "a": ("dead taken for saturated", "A saturated sigmoid has a tiny slope. Has ReLU?"),
            "b": (
                "rate revives",
                "The step is the learning rate times the gradient. What is that?",
            ),
        },
        hints=["What is ReLU's slope at a negative score?", "The chain rule multiplies by it."],
        reasoning="Every path to its weights passes through a slope of exactly 0, and no learning "
        "rate makes something of 0.",
    ),
    Exercise(
        "silu_slope",
        solution=silu_slope,
        reference=nn.silu_slope,
        **curve_inputs(),
        mistakes=[
            Mistake(
                "no product rule",
                "Moving z changes two things: the value being gated, and the gate. "
                "Your slope does not add up both effects.",
                sigmoid,
                lambda z: z * nn.sigmoid_slope(z),
                nn.sigmoid_slope,
            ),
            _returns_the_function(nn.ACTIVATIONS["silu"]),
        ],
        hints=[
            "SiLU is a product: z times sigmoid(z).",
            "The slope of z is 1, and you have already written the slope of sigmoid.",
        ],
        reasoning="The first term is z moving under a fixed gate. The second is the gate moving "
        "under a fixed z; it is negative for negative z, which makes SiLU's dip.",
    ),
]
