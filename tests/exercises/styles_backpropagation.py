"""Right answers to lesson 14's exercises, written unlike its solutions."""

import numpy as np
from scipy.special import softmax


def shares_less_one(logits, targets):
    gradient = softmax(logits, axis=1)
    for row, target in enumerate(targets):
        gradient[row, target] -= 1
    return gradient / len(targets)


def claim_by_claim(x, weight, upstream):
    outer = sum(np.outer(row, up) for row, up in zip(x, upstream, strict=True))
    return [weight @ up for up in upstream], outer, sum(upstream)


def in_one_piece(x, targets, w1, b1, w2, b2):
    hidden = np.clip(x.dot(w1) + b1, 0, None)
    last = shares_less_one(hidden.dot(w2) + b2, targets)
    first = np.where(hidden > 0, last.dot(w2.T), 0)
    return [x.T.dot(first), first.sum(0), hidden.T.dot(last), last.sum(0)]


def row_by_row(x, targets, *weights):
    rows = [in_one_piece(x[[n]], targets[[n]], *weights) for n in range(len(x))]
    return [np.mean(each, axis=0) for each in zip(*rows, strict=True)]


def loop_with(gradients):
    def loop(x, targets, *rest):
        *weights, rate, steps = rest
        while steps:
            found = gradients(x, targets, *weights)
            weights = [w - rate * g for w, g in zip(weights, found, strict=True)]
            steps -= 1
        return weights

    return loop


STYLES = {
    "neuron_gradients": [
        lambda x, w, b, t: 2 * (w * x + b - t) * np.array([x, 1]),
        lambda x, w, b, t: [-2 * x * (t - b - w * x), -2 * (t - b - w * x)],
    ],
    "relu_backward": [lambda z, up: np.where(z <= 0, 0, up), lambda z, up: np.heaviside(z, 1) * up],
    "linear_backward": [
        claim_by_claim,
        lambda x, w, up: (np.inner(up, w), np.einsum("ni,nj->ij", x, up), np.ones(len(x)) @ up),
    ],
    "cross_entropy_backward": [
        shares_less_one,
        lambda z, y: (softmax(z, 1) - (np.arange(z.shape[1]) == y[:, None])) / y.size,
    ],
    "network_gradients": [in_one_piece, row_by_row],
    "training_loop": [loop_with(in_one_piece), loop_with(row_by_row)],
    "momentum_step": [
        lambda w, v, g, rate: (w - rate * g - rate * 0.9 * v, g + v * 0.9),
        lambda w, v, g, rate: np.array([w, 0 * w]) + np.outer([-rate, 1], v - v / 10 + g),
    ],
}
