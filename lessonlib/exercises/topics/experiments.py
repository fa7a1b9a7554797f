"""Noise, intervals, latency and choosing under limits."""

import numpy as np

from lessonlib.exercises.exercise import Exercise, Mistake
from lessonlib.exercises.question import Prediction, Question
from lessonlib.experiments import choosing
from lessonlib.nn.arrays import Array


def margin_of_error(accuracy: float, questions: int) -> float:
    return 1.96 * np.sqrt(accuracy * (1 - accuracy) / questions)


def paired_error(one: Array, other: Array) -> float:
    gaps = one - other
    return np.std(gaps, ddof=1) / np.sqrt(len(gaps))


def best_within_budget(accuracy: Array, latency: Array, budget: float) -> int:
    allowed = latency <= budget
    if not np.any(allowed):
        return -1
    return int(np.argmax(np.where(allowed, accuracy, -np.inf)))


def pareto_front(accuracy: Array, latency: Array) -> list[bool]:
    on_front = []
    for a, t in zip(accuracy, latency, strict=True):
        no_worse = (accuracy >= a) & (latency <= t)
        better = (accuracy > a) | (latency < t)
        on_front.append(not np.any(no_worse & better))
    return on_front


def _options(generator: np.random.Generator) -> tuple[Array, Array]:
    return generator.permutation(5) / 10 + 0.5, generator.permutation(5) * 15.0 + 10


TASKS = [
    Prediction(
        "another_seed",
        prompt="We repeat the experiment with a new seed, which changes only the starting weights "
        "and the order of the data. How far will one variant's accuracy move?",
        options=[
            "Not at all",
            "Far less than the gaps between variants",
            "As much as those gaps, or more",
        ],
        answer="c",
        mistakes={
            "a": ("training is deterministic", "Another start leads to other final weights."),
            "b": ("one seed is enough", "That is the usual hope. It has to be measured."),
        },
        reasoning="In small models, the luck of the run is often as large "
        "as the effect under test.",
    ),
    Exercise(
        "margin_of_error",
        solution=margin_of_error,
        cases=[(0.8, 150), (0.5, 100)],
        edge_cases=[(1.0, 10)],
        random_case=lambda g: (round(g.uniform(0.1, 0.9), 2), int(g.integers(20, 2000))),
        mistakes=[
            Mistake(
                "no square root",
                "Your margin shrinks too fast. Four times the questions should halve it.",
                lambda p, n: 1.96 * p * (1 - p) / n,
                lambda p, n: 1.96 * np.sqrt(p * (1 - p)) / n,
            ),
            Mistake(
                "one standard error",
                "That range holds the truth only about two times in three.",
                lambda p, n: margin_of_error(p, n) / 1.96,
            ),
        ],
        hints=["Work out the standard error first.", "Everything but the 1.96 is under the root."],
        reasoning="For 80% on 150 questions it is 0.064: more than most gaps between variants.",
    ),
    Question(
        "four_points",
        prompt="One model scores 80% and another 84%, on 150 questions. What can you say?",
        options=["The second is better", "They are equally good", "This alone cannot tell"],
        answer="c",
        mistakes={
            "a": ("gap within noise taken as a win", "Work out the margin of error of each score."),
            "b": (
                "no evidence taken as no difference",
                "A real gap of 4 points fits the data too.",
            ),
        },
        hints=["The margin is about 6 points.", "Unclear is not the same as equal."],
        reasoning="The gap is six questions, well within what another sample would change.",
    ),
    Exercise(
        "paired_error",
        solution=paired_error,
        cases=[([0.8, 0.9], [0.7, 0.6]), ([0.5, 0.7, 0.9], [0.4, 0.6, 0.8])],
        random_case=lambda generator: tuple(generator.uniform(0.6, 0.9, (2, 5)).round(2)),
        mistakes=[
            Mistake(
                "pairing ignored",
                "You treat the two lists as unrelated, so luck that they share is counted twice.",
                lambda a, b: np.sqrt((a.var(ddof=1) + b.var(ddof=1)) / len(a)),
            ),
            Mistake(
                "spread for standard error",
                "That is how much one gap varies. Their mean varies less.",
                lambda a, b: np.std(a - b, ddof=1),
            ),
            Mistake(
                "n for n - 1",
                "Here you are estimating from a sample, so the spread needs `ddof=1`.",
                lambda a, b: np.std(a - b) / np.sqrt(len(a)),
            ),
        ],
        hints=["Subtract first, seed by seed.", "Then divide the gaps' spread by a square root."],
        reasoning="Subtracting first cancels whatever a seed does to both variants alike.",
    ),
    Question(
        "many_looks",
        prompt="Two identical designs are compared in 40 ways, each with a 95% interval. "
        "About how many comparisons will show a difference?",
        answer=2,
        mistakes={
            0: ("intervals never err", "95% is not 100%."),
            38: ("level read backwards", "That is how many will rightly show none."),
        },
        hints=["How often does a 95% interval miss?", "Take that share of 40."],
        reasoning="5% of 40 is 2. Look in enough places and you will find something.",
    ),
    Exercise(
        "best_within_budget",
        solution=best_within_budget,
        cases=[([0.9, 0.8], [60.0, 30.0], 45), ([0.7, 0.9, 0.8], [10.0, 50.0, 40.0], 45)],
        edge_cases=[([0.8, 0.9], [60.0, 50.0], 45), ([0.8, 0.9], [10.0, 45.0], 45)],
        random_case=lambda generator: (*_options(generator), 45),
        mistakes=[
            Mistake("budget ignored", "Your choice is too slow.", lambda a, t, budget: a.argmax()),
            Mistake(
                "position after filtering",
                "That is a position in the shortened list, not in the one you were given.",
                lambda a, t, budget: a[t <= budget].argmax(),
            ),
            Mistake(
                "a winner when nothing qualifies",
                "`argmax` always names something. Check first whether anything fits.",
                lambda a, t, budget: np.argmax(a * (t <= budget)),
            ),
        ],
        hints=[
            "Deal with the case where nothing fits.",
            "Give slow models a score that cannot win.",
        ],
        reasoning="A limit is not traded against accuracy: it rules options out, possibly all.",
    ),
    Exercise(
        "pareto_front",
        solution=pareto_front,
        reference=choosing.pareto_front,
        cases=[([0.8, 0.9], [10.0, 20.0]), ([0.8, 0.9, 0.7], [10.0, 20.0, 15.0])],
        edge_cases=[
            ([0.8, 0.8], [10.0, 20.0]),
            ([0.8, 0.9], [10.0, 10.0]),
            ([0.8, 0.8], [10.0, 10.0]),
        ],
        random_case=_options,
        mistakes=[
            Mistake(
                "latency counted as a gain",
                "Your front prefers slow models. Lower latency is better.",
                lambda accuracy, latency: pareto_front(accuracy, -latency),
            ),
            Mistake(
                "ties kept",
                "An equally accurate model that is slower has still been beaten.",
                lambda a, t: ~np.any((a > a[:, None]) & (t < t[:, None]), axis=1),
            ),
            Mistake(
                "beaten by itself",
                "Every model is as good as itself. A rival must also be better in some way.",
                lambda a, t: ~np.any((a >= a[:, None]) & (t <= t[:, None]), axis=1),
            ),
        ],
        hints=["Take one model at a time.", "Is any other no worse on both, and better on one?"],
        reasoning="Whatever your priorities, the best choice is on the front.",
    ),
    Question(
        "published_gap",
        prompt="In the short runs, GEGLU has 1.942 (spread 0.004), SwiGLU 1.944 (0.010) and ReLU "
        "1.997 (0.005). Which claim do these support?",
        options=[
            "GEGLU beats SwiGLU",
            "Both beat ReLU, in this setting",
            "SwiGLU suits exceptions",
        ],
        answer="b",
        mistakes={
            "a": ("gap within noise taken as a win", "Compare 0.002 with the spreads."),
            "c": (
                "claim beyond the measurement",
                "Does the table split anything by question type?",
            ),
        },
        hints=["Set each gap beside the spreads.", "What was measured, and on what?"],
        reasoning="A gap of 0.05 is many times the spread. A gap of 0.002 is less than it.",
    ),
]
