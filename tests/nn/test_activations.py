import numpy as np
import pytest
from autograd import elementwise_grad, grad
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

from lessonlib.nn import activations as nn
from lessonlib.nn.activations import ACTIVATIONS, log_softmax, softmax

ORACLES = {
    "sigmoid": special.expit,
    "tanh": lambda z: 2 * special.expit(2 * z) - 1,
    "relu": lambda z: z * (z > 0),
    "leaky_relu": lambda z: np.where(z > 0, z, z / 100),
    "gelu": lambda z: z * (1 + special.erf(z / 2**0.5)) / 2,
    "silu": lambda z: z * special.expit(z),
}
ENDS = {  # the outputs, then the slopes, at -inf and +inf
    "sigmoid": ([0, 1], [0, 0]),
    "tanh": ([-1, 1], [0, 0]),
    "relu": ([0, np.inf], [0, 1]),
    "leaky_relu": ([-np.inf, np.inf], [0.01, 1]),
    "gelu": ([0, np.inf], [0, 1]),
    "silu": ([0, np.inf], [0, 1]),
}
EVERY_FUNCTION = [f for a in ACTIVATIONS.values() for f in (a.function, a.slope)]
batches = arrays(float, array_shapes(max_dims=3), elements=st.floats(-1000, 1000))


@pytest.mark.parametrize("name", ORACLES)
@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-12), ("float32", 1e-6)])
def test_values_match_scipy(name, dtype, tolerance):
    z = np.r_[-1000, np.linspace(-12, 12, 2001), 1000].astype(dtype)
    assert_allclose(ACTIVATIONS[name](z), ORACLES[name](z.astype(float)), tolerance, tolerance)


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_slope_is_the_measured_slope_and_autograd_agrees(name):
    activation, z = ACTIVATIONS[name], np.linspace(-8, 8, 200)
    measured = (activation(z + 1e-6) - activation(z - 1e-6)) / 2e-6
    assert_allclose(activation.slope(z), measured, atol=1e-7)
    z = np.r_[z, 0]
    assert_allclose(elementwise_grad(activation.function)(z), activation.slope(z), atol=1e-14)


@pytest.mark.parametrize("name", ENDS)
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_limits(name, dtype):
    z, largest = np.array([-np.inf, np.inf], dtype), np.finfo(dtype).max
    assert_allclose(ACTIVATIONS[name](z), ENDS[name][0])
    for far in (z, z.clip(-1000, 1000), z.clip(-largest, largest)):
        assert_allclose(ACTIVATIONS[name].slope(far), ENDS[name][1])
        assert not np.isnan(ACTIVATIONS[name](far)).any()


@pytest.mark.parametrize("function", [*EVERY_FUNCTION, softmax, log_softmax])
def test_every_kind_of_input(function):
    expected = function(np.array([-2.0, 0.0, 3.0]))
    assert_array_equal(function([-2, 0, 3]), expected)
    assert_array_equal(function(np.array([-2, 0, 3], "int8")), expected)
    assert_array_equal(function(np.array([0, 3], "uint8")), function([0.0, 3.0]))
    assert function(np.ones(2, "float32")).dtype == "float32"
    assert function(2) == function([2.0])[0] and np.ndim(function(2)) == 0
    for shape in [(0,), (0, 3), (3, 0)]:
        assert function(np.zeros(shape)).shape == shape
    assert np.isnan(function([np.nan])).all()
    with pytest.raises(TypeError, match="real numbers"):
        function(["one"])


def test_values_that_the_lessons_quote():
    assert_allclose([f(-2) for f in (nn.sigmoid, nn.tanh, nn.relu)], [0.119, -0.964, 0], atol=5e-4)
    assert_allclose(nn.gelu([-3, -1, 0.5, 2]), [-0.0040, -0.1587, 0.3457, 1.9545], atol=5e-5)
    assert_allclose(nn.silu([-3, -1, 0.5, 2]), [-0.1423, -0.2689, 0.3112, 1.7616], atol=5e-5)
    assert nn.sigmoid_slope(0) == 0.25
    assert_allclose([nn.silu(-1.278), nn.silu_slope(-1.278)], [-0.278, 0], atol=5e-4)
    assert nn.sigmoid_slope(4.6) < 0.01 < nn.sigmoid_slope(4.5)
    assert nn.tanh_slope(3) < 0.01 < nn.tanh_slope(2.9)
    assert_allclose(softmax([2, 1, 0.1]), [0.659, 0.242, 0.099], atol=5e-4)
    assert_allclose(softmax([1000, 1001]), [0.269, 0.731], atol=5e-4)
    assert_allclose(softmax([3.1, 1.2, 0.4, 2.1]), [0.631, 0.094, 0.042, 0.232], atol=5e-4)
    assert_allclose(softmax([2, 1, 0], 2), [0.5065, 0.3072, 0.1863], atol=5e-5)


@given(batches, st.floats(0.01, 100), st.sampled_from([0, -1]), st.floats(-500, 500))
def test_softmax_matches_scipy_and_ignores_a_shift(logits, temperature, axis, shift):
    expected = special.log_softmax(logits / temperature, axis)
    assert_allclose(log_softmax(logits, temperature, axis), expected, atol=1e-8)
    assert_allclose(softmax(logits + shift, temperature, axis), np.exp(expected), atol=1e-8)


@pytest.mark.parametrize(
    ("logits", "shares"),
    [
        ([0, -np.inf], [1, 0]),
        ([np.inf, 0, -np.inf], [1, 0, 0]),
        ([np.inf, np.inf], [0.5, 0.5]),
        ([-np.inf, -np.inf], [0.5, 0.5]),
        ([1e308, -1e308], [1, 0]),
    ],
)
def test_softmax_at_infinity(logits, shares):
    assert_array_equal(softmax(logits, 0.5), shares)
    assert_allclose(np.exp(log_softmax(logits)), shares)


def test_a_tiny_temperature_picks_the_top_even_in_float32():
    assert_array_equal(softmax(np.array([1, 2], "float32"), 1e-300), [0, 1])


@pytest.mark.parametrize("function", [softmax, log_softmax])
@pytest.mark.parametrize("temperature", [0, -1, np.nan, np.inf])
def test_a_bad_temperature_is_refused(function, temperature):
    with pytest.raises(ValueError, match="temperature must be a finite number above 0"):
        function([1, 2], temperature)


@pytest.mark.parametrize("function", [softmax, log_softmax])
def test_softmax_gradient(function):
    logits, mix, direction = np.random.default_rng(0).normal(size=(3, 2, 4))

    def total(z):
        return (function(z, 0.7, axis=0) * mix).sum()

    measured = (total(logits + 1e-6 * direction) - total(logits - 1e-6 * direction)) / 2e-6
    assert np.sum(grad(total)(logits) * direction) == pytest.approx(measured)
