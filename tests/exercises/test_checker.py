"""The checker on answers as learners write them, which are not the ones that it lists."""

import itertools
import math
import re
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import special

from lessonlib.exercises import Parts, get
from lessonlib.nn.activations import sigmoid, softmax


def looped_softmax(logits):
    if np.ndim(logits) == 2:
        return [looped_softmax(row) for row in logits]
    weights = [math.exp(z - max(logits)) for z in logits]
    return [weight / sum(weights) for weight in weights]


def masked_sigmoid(z):
    out, right = np.zeros_like(z), z >= 0
    out[right] = 1 / (1 + np.exp(-z[right]))
    out[~right] = np.exp(z[~right]) / (1 + np.exp(z[~right]))
    return out


def relu_in_place(z):
    z[z < 0] = 0
    return z


def masked_copy(scores, present):
    scores = scores.copy()
    scores[:, ~present] = -np.inf  # an error on whole numbers, which is fine
    return softmax(scores)


def picked(z, y):
    return softmax(z)[range(len(y)), y]


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("relu", lambda z: [max(0, v) for v in z]),
        ("relu", lambda z: z * (z > 0)),
        ("relu", lambda z: ((z + abs(z)) / 2).astype("float32")),
        ("sigmoid", special.expit),
        ("sigmoid", lambda z: (1 + np.tanh(z / 2)) / 2),
        ("gelu", lambda z: [v * (1 + math.erf(v / 2**0.5)) / 2 for v in z]),
        ("relu_slope", lambda z: z > 0),
        ("relu_slope", lambda z: [1 if v >= 0 else 0 for v in z]),
        ("relu_slope", lambda z: np.heaviside(z, 0.5)),
        ("relu_slope", lambda z: np.heaviside(z, 0.123)),
        ("relu", lambda z: [max(0, v) for v in z.ravel()]),
        ("padded_weights", masked_copy),
        ("layer_norm", lambda x, eps: [(r - r.mean()) / np.sqrt(r.var() + eps) for r in x]),
        ("tanh_slope", lambda z: 1 / np.cosh(z) ** 2),
        ("softmax", looped_softmax),
        ("log_softmax", lambda z: z - special.logsumexp(z, -1, keepdims=True)),
        ("binary_cross_entropy", lambda z, y: float((np.logaddexp(0, z) - y * z).mean())),
    ],
)
def test_other_right_ways_pass(name, answer):
    assert get(name).judge(answer).passed


@pytest.mark.parametrize(
    ("name", "answer", "mistake"),
    [
        ("sigmoid", masked_sigmoid, "integer output"),
        ("sigmoid", np.vectorize(lambda v: 1 / (1 + math.exp(-v))), "overflow at -1000"),
        ("sigmoid", lambda z: 1 - sigmoid(z), "sign dropped"),
        ("relu", relu_in_place, "edits its input"),
        ("relu", lambda z: z if z > 0 else 0, "if on an array"),
        ("gelu", lambda z: z * (1 + special.erf(z)) / 2, "no 1/sqrt(2)"),
        ("softmax", lambda z: np.exp(z) / np.exp(z).sum(), "one sum for the whole batch"),
        ("softmax", lambda z: special.softmax(z, axis=0), "wrong axis"),
        ("cross_entropy", lambda z, y: -np.log(picked(z, y) + 1e-12).mean(), "probability floored"),
        ("cross_entropy", lambda z, y: -np.log(picked(z, y) + 1e-9).mean(), "probability floored"),
        ("cross_entropy", lambda z, y: -np.log(picked(z, y) + 1e-7).mean(), "probability floored"),
        (
            "binary_cross_entropy",
            lambda z, y: -np.log(np.where(y, sigmoid(z), 1 - sigmoid(z))).mean(),
            "from probabilities",
        ),
    ],
)
def test_a_mistake_is_named_however_it_is_written(name, answer, mistake):
    assert get(name).judge(answer).mistake == mistake


def test_a_harmless_overflow_passes_and_is_mentioned():
    verdict = get("sigmoid").judge(lambda z: 1 / (1 + np.exp(-z)))
    assert verdict.passed and "overflow" in verdict.message
    assert "overflow" not in get("sigmoid").judge(sigmoid).message


def test_an_unlisted_mistake_gets_the_smallest_input_and_both_curves():
    verdict = get("relu").judge(lambda z: z**3 / 4)
    assert verdict.mistake is None
    assert verdict.message == "Smallest failing input: `z = [-2]`\nExpected: `[0]`\nGot: `[-2]`"
    assert 'alt="The expected curve, solid' in verdict._repr_html_()


def test_the_plot_holds_the_learners_real_curve_however_wild():
    figure = Figure()
    get("sigmoid").judge(lambda z: 1 / 1 + np.exp(-z)).picture.draw(figure)
    whole, close_up = figure.axes
    z, drawn = whole.lines[-1].get_data()
    assert np.array_equal(drawn, 1 + np.exp(-z))
    assert whole.get_ylim()[1] > 149 > 3 > close_up.get_ylim()[1]


@pytest.mark.parametrize("error", [3e-5, 1e-4, 1e-3])
@pytest.mark.parametrize("name", ["shares", "cross_entropy", "ffn_parameters", "margin_of_error"])
def test_expected_and_got_differ_visibly(name, error):
    exercise = get(name)
    message = exercise.judge(lambda *case: exercise.solution(*case) * (1 + error)).message
    expected, got = re.findall(r"(?:Expected|Got): `(.*)`", message)
    assert expected != got


def test_untouched_answers_are_not_attempted():
    def dots(z):
        """Your code here."""
        ...

    def raises(z):
        raise NotImplementedError

    exec("def no_source(z): pass", namespace := {})
    for answer in (dots, raises, lambda z: ..., ..., namespace["no_source"]):
        assert get("relu").judge(answer).status == "not attempted"


def forgets_to_return(z):
    1 - z * z


def returns_none(z):
    return None


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (returns_none, "returned None"),
        (forgets_to_return, "returned None"),
        (lambda z: print(z), "instead of `print`"),
        (lambda z: 1 / 0, "ZeroDivisionError"),
        (lambda z: sys.exit(), "SystemExit"),
        (lambda: 1, "TypeError"),
        (lambda z: z[:, None], "shape (1, 1), where shape (1,)"),
        (lambda z: "<b>", "where numbers were expected"),
        (lambda z: [[1], [1, 2]], "where numbers were expected"),
        (lambda z: range(10**10), "where numbers were expected"),
        (lambda z: [range(10**10)], "where numbers were expected"),
        (lambda z: np.broadcast_to(0.0, 10**12), "where numbers were expected"),
        (lambda z: itertools.count(), "where numbers were expected"),
        (lambda z: z * 1j, "where numbers were expected"),
        (lambda z: input(), "`input` waits"),
        (np.ones(3), "the function itself"),
    ],
)
def test_accidents_get_a_plain_message(answer, words, capsys):
    verdict = get("tanh_slope").judge(answer)
    assert verdict.status == "failed" and words in verdict.message
    assert "<b>'" not in verdict._repr_html_()
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("answer", [3, 3.0, "3", np.int64(3), np.array(3.0)])
def test_a_number_may_be_of_any_type(answer):
    assert get("collapse").judge(answer).passed


@pytest.mark.parametrize(
    ("name", "near_miss"), [("fair_width", 2050), ("ready_axes", 5.04), ("guessing_loss", 1.36)]
)
def test_a_near_miss_is_a_miss(name, near_miss):
    assert get(name).judge(near_miss).status == "failed"


def test_a_mistyped_name_gets_the_nearest():
    with pytest.raises(ValueError, match="nearest names are: sigmoid"):
        get("sigmod")


def test_the_courses_part_stands_in_until_the_learners_passes():
    def mine(z):
        return z * (z > 0)

    parts = Parts(relu=mine, sigmoid=lambda z: z, gelu=lambda z: ...)
    assert parts.relu is mine and not parts.all_yours
    assert (parts.sigmoid, parts.gelu) == (get("sigmoid").solution, get("gelu").solution)
    assert "relu | ✓ Passed | yours" in repr(parts)
    assert "gelu | ○ Not attempted | the course's" in repr(parts)
