"""Right answers to lesson 16's exercises, written unlike their solutions."""

import bisect
import itertools
from collections import Counter

import numpy as np
from scipy import special


def merge_by_place(tokens, first, second, new):
    merged, place = [], 0
    while place < len(tokens):
        is_pair = list(tokens[place : place + 2]) == [first, second]
        merged.append(new if is_pair else tokens[place])
        place += 1 + is_pair
    return np.array(merged)


def merge_as_text(tokens, first, second, new):
    return list(map(ord, "".join(map(chr, tokens)).replace(chr(first) + chr(second), chr(new))))


def batch_of_lists(tokens, starts, length):
    return [[list(tokens[s + shift : s + shift + length]) for s in starts] for shift in (0, 1)]


def batch_of_spans(tokens, starts, length):
    spans = np.stack([tokens[start : start + length + 1] for start in starts])
    return spans[:, :-1], spans[:, 1:]


def loss_by_loops(logits, targets):
    total = 0
    for window, answers in zip(logits, targets, strict=True):
        for row, answer in zip(window, answers, strict=True):
            total += np.logaddexp.reduce(row) - row[answer]
    return float(total / targets.size)


def gradient_by_loops(logits, targets):
    slopes = special.softmax(logits, -1)
    for window, place in np.ndindex(targets.shape):
        slopes[window, place, targets[window, place]] -= 1
    return slopes / (len(targets) * len(targets[0]))


def shares_by_counter(tokens, vocabulary, extra):
    pairs = Counter(itertools.pairwise(tokens))
    rows = [[pairs[a, b] + extra for b in range(vocabulary)] for a in range(vocabulary)]
    return [[count / sum(row) for count in row] for row in rows]


def shares_at_once(tokens, vocabulary, extra):
    counts = np.full((vocabulary, vocabulary), extra)
    np.add.at(counts, (tokens[:-1], tokens[1:]), 1)
    return counts / counts.sum(1)[:, None]


def draw_by_walking(logits, temperature, dart):
    for token, share in enumerate(special.softmax(logits / temperature)):
        if (dart := dart - share) < 0:
            return token


STYLES = {
    "merge_pair": [merge_by_place, merge_as_text],
    "make_batch": [batch_of_lists, batch_of_spans],
    "sequence_loss": [
        loss_by_loops,
        lambda z, y: -np.take_along_axis(special.log_softmax(z, -1), y[..., None], -1).mean(),
    ],
    "sequence_gradient": [
        gradient_by_loops,
        lambda z, y: (special.softmax(z, -1) - np.eye(z.shape[-1])[y]) / y.size,
    ],
    "bigram_shares": [shares_by_counter, shares_at_once],
    "draw_token": [
        draw_by_walking,
        lambda z, t, dart: bisect.bisect(special.softmax(z / t).cumsum(), dart),
    ],
}
