import numpy as np
import pytest
from autograd import grad
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import special, stats

from lessonlib.nn.losses import binary_cross_entropy, cross_entropy, entropy

logit_tables = arrays(float, (3, 4), elements=st.floats(-1000, 1000))


@given(logit_tables, arrays(int, 3, elements=st.integers(0, 3)))
def test_cross_entropy_matches_scipy(logits, targets):
    expected = -special.log_softmax(logits, -1)[range(3), targets].mean()
    assert cross_entropy(logits, targets) == pytest.approx(expected)


@given(logit_tables, arrays(float, (3, 4), elements=st.floats(0, 1)))
def test_binary_cross_entropy_matches_scipy(logits, labels):
    each = labels * special.log_expit(logits) + (1 - labels) * special.log_expit(-logits)
    assert binary_cross_entropy(logits, labels) == pytest.approx(-each.mean())


def test_extremes():
    assert cross_entropy([10, 0, 0], 0) == pytest.approx(9.08e-5, rel=1e-3)
    assert cross_entropy([[0, 1000]], [0]) == 1000
    assert cross_entropy([[0, -np.inf]], [0]) == 0
    assert binary_cross_entropy(40, 0) == 40
    assert binary_cross_entropy([np.inf, -np.inf], [1, 0]) == 0
    assert binary_cross_entropy([np.inf], [False]) == np.inf
    assert binary_cross_entropy(np.ones(2, "float32"), [0, 1]).dtype == "float32"


@pytest.mark.parametrize(
    ("loss", "answers"), [(cross_entropy, [2, 0]), (binary_cross_entropy, [[1, 0, 1], [0, 0, 1]])]
)
def test_gradients(loss, answers):
    logits, direction = np.random.default_rng(0).normal(size=(2, 2, 3))
    up, down = (loss(logits + step * direction, answers) for step in (1e-6, -1e-6))
    assert np.sum(grad(loss)(logits, answers) * direction) == pytest.approx((up - down) / 2e-6)


@pytest.mark.parametrize(
    ("loss", "logits", "answers", "cause"),
    [
        (cross_entropy, [[1, 2]], [-1], "from 0 to 1"),
        (cross_entropy, [[1, 2]], [2], "from 0 to 1"),
        (cross_entropy, [[1, 2]], [0.5], "whole numbers"),
        (cross_entropy, [[1, 2], [3, 4]], [[0], [1]], "shape"),
        (cross_entropy, np.zeros((0, 3)), [], "no examples"),
        (binary_cross_entropy, [1, 2], [[0], [1]], "shape"),
        (binary_cross_entropy, [1], [-1], "between 0"),
    ],
)
def test_bad_input_names_the_cause(loss, logits, answers, cause):
    with pytest.raises(ValueError, match=cause):
        loss(logits, answers)


def test_entropy_matches_scipy():
    shares = [[0.5, 0.25, 0.25], [1, 0, 0]]
    assert entropy(shares) == pytest.approx(stats.entropy(shares, axis=-1))
