"""Values and gradients beside PyTorch's."""

import numpy as np
import pytest
from autograd import grad
from numpy.testing import assert_allclose

from lessonlib.nn import layers
from lessonlib.nn.training import train
from lessonlib.nn.variants import VARIANTS, ffn_settings


def assert_agree(torch, ours, theirs, *shapes):
    generator = np.random.default_rng(0)
    arrays = [generator.normal(size=shape) for shape in shapes]
    tensors = [torch.tensor(array, requires_grad=True) for array in arrays]
    expected = theirs(*tensors)
    assert_allclose(ours(*arrays), expected.detach(), atol=1e-10)
    mix = generator.normal(size=expected.shape)
    expected.backward(torch.tensor(mix))
    gradients = grad(lambda parts: (ours(*parts) * mix).sum())(arrays)
    for gradient, tensor in zip(gradients, tensors, strict=True):
        assert_allclose(gradient, tensor.grad, atol=1e-10)


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("padded", [False, True])
def test_attention(torch, causal, padded):
    present = np.array([[[1, 1, 1, 1, 1]], [[1, 1, 1, 0, 0]]], bool) if padded else None
    mask = np.tri(5, dtype=bool) if causal else np.ones((5, 5), bool)
    mask = torch.tensor(mask & present[..., None, :] if padded else mask)
    assert_agree(
        torch,
        lambda q, k, v: layers.attention(q, k, v, causal, 0.7, present).context,
        lambda *qkv: torch.nn.functional.scaled_dot_product_attention(*qkv, mask, scale=1 / 1.4),
        (2, 3, 5, 4), (2, 3, 5, 4), (2, 3, 5, 6),
    )  # fmt: skip


@pytest.mark.parametrize("name", ["layer_norm", "rms_norm"])
def test_norms(torch, name):
    ours, theirs = getattr(layers, name), getattr(torch.nn.functional, name)
    assert_agree(torch, lambda x: ours(x, 0.01), lambda x: theirs(x, [5], eps=0.01), (2, 3, 5))


@pytest.mark.parametrize("variant", VARIANTS)
def test_ffn(torch, variant):
    gated = {"glu": "sigmoid", "geglu": "gelu", "swiglu": "silu"}
    bend = getattr(torch.nn.functional, gated.get(variant, variant))

    def ours(x, up, bias, down, gate=None):
        weights = {"up": {"weight": up, "bias": bias}, "down": {"weight": down}}
        return layers.feed_forward(
            x, weights | {"gate": {"weight": gate}}, **ffn_settings(variant)
        ).output

    def theirs(x, up, bias, down, gate=None):
        return (bend(x @ up + bias) if gate is None else bend(x @ gate) * (x @ up + bias)) @ down

    shapes = [(2, 3, 4), (4, 6), (6,), (6, 4), (4, 6)]
    assert_agree(torch, ours, theirs, *shapes[: 5 if variant in gated else 4])


def test_adam(torch):
    start = np.array([1.0, -2.0, 0.5])
    ours = train(lambda w: (w["x"] ** 4).sum(), {"x": start}, [()] * 20, 0.1).weights["x"]
    theirs = torch.tensor(start, requires_grad=True)
    optimiser = torch.optim.Adam([theirs], 0.1)
    for _ in range(20):
        optimiser.zero_grad()
        (theirs**4).sum().backward()
        optimiser.step()
    assert_allclose(ours, theirs.detach(), atol=1e-10)
