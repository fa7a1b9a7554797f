"""Gates, and fair sizes for FFN variants."""

from typing import Any

from lessonlib.exercises.exercise import Exercise, Mistake
from lessonlib.exercises.question import Prediction, Question
from lessonlib.nn import variants
from lessonlib.nn.activations import sigmoid, silu
from lessonlib.nn.arrays import Array


def glu(gate: Array, up: Array) -> Array:
    return sigmoid(gate) * up


def swiglu(gate: Array, up: Array) -> Array:
    return silu(gate) * up


def gated_ffn(x: Array, w_gate: Array, w_up: Array, w_down: Array) -> Array:
    hidden = silu(x @ w_gate) * (x @ w_up)
    return hidden @ w_down


def ffn_parameters(width: int, hidden: int, gated: bool) -> int:
    one_layer_up = width * hidden + hidden
    down = hidden * width + width
    return (2 if gated else 1) * one_layer_up + down


PAIRS: dict[str, Any] = {
    "cases": [([-1.0], [2.0]), ([2.0], [-3.0]), ([0.5, -2.0, 0.0], [1.5, -1.0, 4.0])],
    "edge_cases": [([-1000.0, 1000.0], [2.0, 2.0]), ([-1, 2], [2, 3])],
    "bonus_cases": [([[1.0, -2.0, 0.5], [0.0, 3.0, -1.0]], [[2.0, 1.0, -1.0], [1.0, 0.5, 3.0]])],
    "random_case": lambda generator: tuple(generator.normal(0, 2, (2, 4)).round(1)),
}
SWAPPED = "The activation is on the wrong branch. The finding should pass unbent."

TASKS = [
    Question(
        "untrained_losses",
        prompt='On "cats drink", ReLU has a lower loss than GELU. What does that show?',
        options=[
            "ReLU is the better activation",
            "ReLU is better for short prompts",
            "Nothing about which one learns better",
        ],
        answer="c",
        mistakes={
            "a": ("untrained losses rank", "Compare both losses with that of blind guessing."),
            "b": ("one example ranks", "Have these weights learned anything about any prompt?"),
        },
        hints=["Where did these weights come from?", "Guessing among 4 words has a loss of 1.386."],
        reasoning="Neither model has been trained, and both are far worse than guessing. "
        "The gap is "
        "an accident of the starting weights.",
    ),
    Prediction(
        "negative_finding",
        prompt="In a gated unit, the gate is wide open and the other branch finds −2. "
        "What comes out?",
        options=["0, as with ReLU", "A large negative number", "A large positive number"],
        answer="b",
        mistakes={
            "a": ("activation on both branches", "Only the gate goes through an activation."),
            "c": ("gate sets the sign", "An open gate is positive, and it multiplies the finding."),
        },
        reasoning="The finding passes with its sign. "
        "A gated unit can argue against as well as for.",
    ),
    Exercise(
        "glu",
        solution=glu,
        **PAIRS,
        mistakes=[
            Mistake("branches swapped", SWAPPED, lambda gate, up: glu(up, gate)),
            Mistake(
                "gate added",
                "A shut gate should block the finding, whatever its size. Adding cannot do that.",
                lambda gate, up: sigmoid(gate) + up,
            ),
            Mistake(
                "no activation", "Your gate is not held between 0 and 1.", lambda g, up: g * up
            ),
        ],
        hints=["Turn the gate score into a number from 0 to 1.", "Use it as a share of `up`."],
        reasoning="Sigmoid gives a share from 0 to 1, so a GLU gate can only turn a finding down.",
    ),
    Exercise(
        "swiglu",
        solution=swiglu,
        **PAIRS,
        mistakes=[
            Mistake("branches swapped", SWAPPED, lambda gate, up: swiglu(up, gate)),
            Mistake(
                "SiLU of the product",
                "You multiply first and bend afterwards, so the gate never decides on its own.",
                lambda gate, up: silu(gate * up),
            ),
            Mistake("sigmoid gate", "This is GLU: your gate never exceeds 1. SwiGLU's can.", glu),
        ],
        hints=["It has the same shape as GLU.", 'The "Swi" is Swish, another name for SiLU.'],
        reasoning="SiLU has no ceiling, so this gate can amplify a finding as well as block it.",
    ),
    Exercise(
        "gated_ffn",
        solution=gated_ffn,
        cases=[([[2.0]], [[-0.5]], [[1.0]], [[3.0]])],
        random_case=lambda g: tuple(
            g.normal(size=s).round(1) for s in [(2, 2), (2, 3), (2, 3), (3, 2)]
        ),
        mistakes=[
            Mistake("branches swapped", SWAPPED, lambda x, g, u, d: gated_ffn(x, u, g, d)),
            Mistake(
                "no layer down",
                "These are the hidden units. They must return to the width of x.",
                lambda x, g, u, d: swiglu(x @ g, x @ u),
            ),
            Mistake(
                "brackets missing",
                "`*` and `@` are worked left to right, so the gate multiplies x before x has been "
                "through its own layer. Add brackets.",
                lambda x, g, u, d: silu(x @ g) * x @ u @ d,
            ),
        ],
        hints=[
            "x goes up twice, through two matrices.",
            "Combine the two with SwiGLU, then go down.",
        ],
        reasoning="Both branches read the same x through their own weights. That is how one can "
        "look for a word while the other judges the context.",
    ),
    Exercise(
        "ffn_parameters",
        solution=ffn_parameters,
        reference=variants.ffn_parameters,
        cases=[(4, 6, False), (4, 6, True)],
        random_case=lambda g: (int(g.integers(2, 9)), int(g.integers(9, 30)), bool(g.integers(2))),
        mistakes=[
            Mistake(
                "biases forgotten",
                "You count the matrices only. Every neuron also has a bias.",
                lambda width, hidden, gated: (3 if gated else 2) * width * hidden,
            ),
            Mistake(
                "gate not counted",
                "Your gated FFN is no larger than the plain one, but its gate has its own layer.",
                lambda width, hidden, gated: ffn_parameters(width, hidden, False),
            ),
        ],
        hints=[
            "A layer from a inputs to b neurons has a × b + b.",
            "Gated: two layers up, one down.",
        ],
        reasoning="Three layers instead of two make a gated FFN about half as large again.",
    ),
    Question(
        "fair_width",
        prompt="A plain FFN has 3,072 hidden units. Ignoring biases, "
        "how many give a SwiGLU FFN the "
        "same number of parameters?",
        answer=2048,
        mistakes={
            3072: ("equal width taken as equal size", "Count the matrices in each design."),
            1536: ("gate doubles everything", "The gate adds one matrix to two, not two to two."),
            4608: ("ratio upside down", "More matrices call for fewer units."),
        },
        hints=["Plain has two matrices and gated has three.", "Solve 3 × h = 2 × 3,072."],
        reasoning="Two thirds of the units, in three matrices, cost the same: 2,048.",
    ),
]
