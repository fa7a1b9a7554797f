"""Right answers to lesson 13's exercises, unlike the solutions."""

import math

import numpy as np
from scipy.spatial.distance import cosine


def chunks_as_lists(lengths, most):
    chunks = [[lengths[0]]]
    for length in lengths[1:]:
        if sum(chunks[-1]) + length <= most:
            chunks[-1].append(length)
        else:
            chunks.append([length])
    return [number for number, chunk in enumerate(chunks) for _ in chunk]


def chunks_by_room(lengths, most):
    numbers, room = np.zeros(len(lengths), int), most - lengths[0]
    for at in range(1, len(lengths)):
        if lengths[at] > room:
            numbers[at:] += 1
            room = most
        room -= lengths[at]
    return numbers


def best_so_far(scores, owners):
    best = {}
    for score, owner in zip(scores, owners, strict=True):
        best[owner] = max(score, best.get(owner, -math.inf))
    return [best[owner] for owner in sorted(best)]


def counted(relevance, right, covered, threshold):
    rows = zip(relevance, right, covered, strict=True)
    hits = [score >= threshold and good for score, good, known in rows if known]
    return hits.count(True) / len(hits)


STYLES = {
    "chunk_numbers": [chunks_as_lists, chunks_by_room],
    "cosines": [
        lambda q, chunks: [1 - cosine(q, chunk) for chunk in chunks],
        lambda q, c: (c / np.linalg.norm(c, axis=1, keepdims=True)).dot(q / np.linalg.norm(q)),
    ],
    "section_scores": [
        best_so_far,
        lambda s, o: np.where(o == np.unique(o)[:, None], s, -np.inf).max(axis=1),
    ],
    "chunk_relevance": [
        lambda f, w, b: [1 / (1 + math.exp(-sum(row * w) - b)) for row in f],
        lambda f, w, b: (1 + np.tanh(((f * w).sum(axis=1) + b) / 2)) / 2,
    ],
    "cited_rightly": [counted, lambda s, r, c, t: np.mean(r[c] * (s[c] >= t))],
}
