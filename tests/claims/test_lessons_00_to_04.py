"""What the prose of lessons 00 to 04 says about their outputs."""

import math

import numpy as np
import pytest
from pytest import approx

from lessonlib.nn.activations import ACTIVATIONS, gelu, relu, sigmoid, silu, softmax, tanh
from lessonlib.nn.layers import attention
from tests.lesson_runner import variables


def test_01_no_single_neuron_handles_every_claim_and_one_bend_does():
    it = variables("01")
    weights = np.stack(np.meshgrid(*[np.linspace(-2, 2, 41)] * 2)).reshape(2, -1)
    scores = (it.claims @ weights)[..., None] + np.linspace(-6, 6, 61)
    assert not np.all((scores > 0) == it.mismatch[:, None, None], axis=0).any()
    assert not np.any(it.network(it.claims, 1) > 0)
    assert np.array_equal(it.network(it.claims, 0) > 0, it.mismatch)


def test_01_linear_layers_fold_into_one():
    it, x = variables("01"), np.linspace(-3, 3, 50)
    assert (it.two_claims @ it.three_neurons)[0, 0] == 3
    assert it.two_layers == approx(it.one_layer)
    assert np.diff(it.stack(x, 8, lambda z: z, 3), 2) == approx(0, abs=1e-6)
    assert np.abs(np.diff(it.stack(x, 2, relu, 3), 2)).max() > 0.01


def test_01_what_each_activation_keeps():
    assert sigmoid(3) - sigmoid(2) < (sigmoid(1) - sigmoid(0)) / 3 and tanh(3) - tanh(2) < 0.05
    for smooth in (gelu, silu):
        assert smooth(3.2) > 3 and smooth(-1.4) < 0 and abs(smooth(-2.8)) < abs(smooth(-1.4))
    with pytest.raises(OverflowError):
        math.exp(1000)
    with np.errstate(all="ignore"):
        assert 1 / (1 + np.exp(1000)) == 0 and np.isnan(np.exp(1000) / (1 + np.exp(1000)))


def test_02_where_the_curves_are_flat():
    slope = ACTIVATIONS["sigmoid"].slope
    assert slope(0) / slope(6) == approx(100, rel=0.05)
    assert slope(4.5) > 0.01 > slope(4.6)
    assert ACTIVATIONS["tanh"].slope(2.9) > 0.01 > ACTIVATIONS["tanh"].slope(3)


def test_02_the_deep_stack():
    def arrives(name, scale):
        return variables("02").gradient_sizes(ACTIVATIONS[name], 20, scale)[-1]

    assert arrives("sigmoid", 1) < 1e-10 < arrives("silu", 1) < 1e-5
    assert max(["sigmoid", "tanh", "relu", "silu"], key=lambda name: arrives(name, 1)) == "tanh"
    assert 0.5 < arrives("relu", 1.4) < 2
    assert arrives("relu", 4) == approx(arrives("silu", 4), rel=0.2) and arrives("relu", 4) > 1e6
    assert arrives("sigmoid", 4) < 1e-3


def test_02_blame_is_the_gradient_of_the_stated_loss():
    it, rate = variables("02"), 1e-4
    history, losses = it.train(ACTIVATIONS["silu"], 0.0, rate)
    inputs = np.column_stack([it.amounts, np.ones(32)])
    step = np.linalg.lstsq(inputs, history[1] - history[0])[0]
    # To first order, a step of rate * gradient lowers the loss by rate * gradient**2.
    assert losses[0] - losses[1] == approx(np.sum(step**2) / rate, rel=1e-3)


def test_02_two_ways_to_die_and_the_way_back():
    it = variables("02")

    def dead(bias, rate):
        return np.sum(np.max(it.train(ACTIVATIONS["relu"], bias, rate)[0], axis=1) <= 0, axis=1)

    assert dead(0.0, 8)[-1] == 0 and dead(-1.5, 8)[0] > 8
    assert dead(0.0, 80)[0] == 0 and dead(0.0, 80)[-1] > 8
    assert np.all(np.diff(dead(-1.5, 8)) >= 0)
    assert [row["dead units"] > 0 for row in it.rows] == [True, False, False, False]
    plain, leaky, *smooth = (row["loss"] for row in it.rows)
    assert max(smooth) < plain / 2 < 0.7 * plain < leaky < plain


def test_03_shifts_temperature_and_the_floor():
    it = variables("03")
    assert softmax(it.logits - 4) == approx(softmax(it.logits))
    with np.errstate(all="ignore"):
        for added, kind in [(87, "float32"), (710, "float64"), (-800, "float64")]:
            assert np.isnan(it.naive_softmax((it.logits + added).astype(kind))).any()
    assert {softmax(it.logits, t).argmax() for t in (0.03, 1, 30)} == {0}
    assert it.loss_with_floor(np.array([-58, 0])) == approx(34.54, abs=0.005)
    assert it.loss_from_logits(np.array([-58, 0])) == approx(58)


def test_04_where_it_looks():
    it = variables("04")
    looks = attention(it.queries, it.keys, it.values)
    assert looks.context[6, [1, 3]] == approx([0.5, 0.25], abs=0.03)
    assert looks.weights[0] == approx(1 / 9) and looks.weights[2].argmax() == 1
    assert looks.weights[6, 0] == approx(looks.weights[6, 3]) and it.shares[3] > 2 * it.shares[0]
    assert list(it.weights_by_head(False)[:, 6].argmax(-1)) == [4, 8]
    assert it.weights_by_head(True)[1, 6].max() < 0.5


def test_04_noise_wins_only_unscaled():
    totals = variables("04").running_totals
    top = [softmax(totals[:, :, d - 1]).max(-1).mean() for d in (4, 256)]
    assert top[0] < 0.6 and top[1] > 0.8
    assert all(0.9 < totals[:, :, d - 1].std() / d**0.5 < 1.1 for d in (4, 64, 256))
