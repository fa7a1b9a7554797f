"""Right answers to every exercise, written unlike its solution."""

import importlib
import math
import statistics
from pathlib import Path

import numpy as np
from scipy import special, stats


def each(function):
    return lambda *arrays: [function(*values) for values in zip(*arrays, strict=True)]


def by_row(function):
    return lambda table, *rest: np.apply_along_axis(function, -1, table, *rest).tolist()


def attend(q, k, v, visible):
    weights = np.exp(np.einsum("id,jd->ij", q * k.shape[1] ** -0.5, k)) * visible
    return (weights / weights.sum(1)[:, None]).dot(v)


def nucleus(shares, p):
    floor = max(s for s in shares if sum(t for t in shares if t >= s) >= p)
    return [s / sum(shares[shares >= floor]) if s >= floor else 0 for s in shares]


def safe(top, bottom):
    return top / bottom if bottom else 0.0


expit, soft = special.expit, special.softmax
OTHER_STYLES = {
    "shares": [lambda c: [x / sum(c) for x in c], lambda c: c * (1 / c.sum())],
    "neuron": [
        lambda x, w, b: b + sum(each(lambda i, j: i * j)(x, w)),
        lambda x, w, b: np.dot(w, x) + b,
    ],
    "relu": [each(lambda v: v if v > 0 else 0), lambda z: np.clip(z, 0, None)],
    "sigmoid": [each(lambda v: 0.5 + math.tanh(v / 2) / 2), lambda z: np.exp(-np.logaddexp(0, -z))],
    "gelu": [lambda z: z * stats.norm.cdf(z), each(lambda v: v * math.erfc(-v / 2**0.5) / 2)],
    "sigmoid_slope": [lambda z: expit(z) * expit(-z), lambda z: 1 / (2 + 2 * np.cosh(z))],
    "tanh_slope": [
        each(lambda v: 1 - math.tanh(v) ** 2),
        lambda z: 4 * expit(2 * z) * expit(-2 * z),
    ],
    "relu_slope": [lambda z: np.heaviside(z, 1), each(lambda v: int(v > 0))],
    "count_dead": [lambda s: sum(max(unit) <= 0 for unit in s.T), lambda s: (s.max(0) <= 0).sum()],
    "silu_slope": [
        lambda z: expit(z) * (1 + z * expit(-z)),
        lambda z: z * expit(z) + expit(z) * (1 - z * expit(z)),
    ],
    "softmax": [by_row(soft), lambda z: np.exp(z - special.logsumexp(z, -1, keepdims=True))],
    "softmax_temperature": [by_row(lambda z, t: soft(z / t)), lambda z, t: soft(z * (1 / t), -1)],
    "log_softmax": [by_row(special.log_softmax), lambda z: (z.T - np.logaddexp.reduce(z.T)).T],
    "cross_entropy": [
        lambda z, y: statistics.fmean(each(lambda row, t: special.logsumexp(row) - row[t])(z, y)),
        lambda z, y: -(np.eye(z.shape[1])[y] * special.log_softmax(z, 1)).sum() / len(y),
    ],
    "binary_cross_entropy": [
        lambda z, y: np.mean(np.maximum(z, 0) - z * y + np.log1p(np.exp(-abs(z)))),
        lambda z, y: -special.log_expit(np.where(y == 1, z, -z)).mean(),
    ],
    "scaled_scores": [
        lambda q, k: [[a.dot(b) / len(a) ** 0.5 for b in k] for a in q],
        lambda q, k: np.inner(q / q.shape[1] ** 0.5, k),
    ],
    "attention": [
        lambda q, k, v: attend(q, k, v, 1),
        lambda q, k, v: [soft(k @ row / len(row) ** 0.5) @ v for row in q],
    ],
    "causal_attention": [
        lambda q, k, v: attend(q, k, v, np.tri(len(q))),
        lambda q, k, v: soft(q @ k.T / k.shape[1] ** 0.5 - 1e4 * (1 - np.tri(len(q))), 1) @ v,
    ],
    "padded_weights": [
        lambda s, real: soft(s - 1e9 * ~real, 1),
        by_row(lambda s, real: np.exp(s) * real / np.exp(s[real]).sum()),
    ],
    "embed": [
        lambda t, e, s: [e[w] + i * s for i, w in enumerate(t)],
        lambda t, e, s: e.take(t, 0) + np.outer(range(len(t)), s),
    ],
    "layer_norm": [
        by_row(lambda x, eps: (x - x.mean()) / math.sqrt(statistics.pvariance(x.tolist()) + eps)),
        lambda x, eps: ((x.T - x.mean(1)) * (x.std(1) ** 2 + eps) ** -0.5).T,
    ],
    "ffn_with_residual": [
        by_row(lambda x, u, d: x + x.dot(u).clip(0).dot(d)),
        lambda x, u, d: np.maximum(0, x @ u) @ d + x,
    ],
    "next_word_shares": [
        lambda h, w: soft(h @ w, 1)[-1],
        lambda h, w: list(soft(w.T @ h[len(h) - 1])),
    ],
    "glu": [lambda g, u: u / (1 + np.exp(-g)), each(lambda g, u: expit(g) * u)],
    "swiglu": [lambda g, u: g * u / (1 + np.exp(-g)), each(lambda g, u: g * expit(g) * u)],
    "gated_ffn": [
        by_row(lambda x, g, u, d: (x @ g * expit(x @ g) * (x @ u)) @ d),
        lambda x, g, u, d: np.dot(x.dot(u) * x.dot(g) / (1 + np.exp(-x.dot(g))), d),
    ],
    "ffn_parameters": [
        lambda w, h, g: (2 + g) * w * h + (1 + g) * h + w,
        lambda w, h, g: sum((a + 1) * b for a, b in [(w, h)] * (1 + g) + [(h, w)]),
    ],
    "total_cost": [
        lambda p, a, y, n: sum(each(lambda s, t: 0 if s == t else y if s else n)(p, a)),
        lambda p, a, y, n: y * (p > a).sum() + n * (p < a).sum(),
    ],
    "precision_recall_f1": [
        lambda p, a: [
            safe(sum(p * a), sum(p)),
            safe(sum(p * a), sum(a)),
            safe(2 * sum(p * a), sum(p) + sum(a)),
        ],
        lambda p, a: (
            np.sum(p & a) / (np.array([p.sum(), a.sum(), (p.sum() + a.sum()) / 2]) + 1e-12)
        ),
    ],
    "multi_label": [
        lambda z, t: (z >= special.logit(t)).astype(int),
        lambda z, t: (expit(z) > t).tolist(),
    ],
    "overconfidence": [
        lambda z, y: statistics.fmean(
            each(lambda row, t: max(soft(row)) - (row.argmax() == t))(z, y)
        ),
        lambda z, y: (soft(z, 1).max(1) - (z.argmax(1) == y)).mean(),
    ],
    "recall_at_k": [
        lambda r, k: len([x for x in r if x <= k]) / len(r),
        lambda r, k: 1 - np.mean(r > k),
    ],
    "mean_reciprocal_rank": [
        lambda r: sum(1 / x for x in r) / len(r),
        lambda r: 1 / stats.hmean(r),
    ],
    "best_relevance": [lambda z: max(expit(z)), lambda z: 1 / (1 + math.exp(-sorted(z)[-1]))],
    "top_p": [nucleus, lambda s, p: (k := s * np.array([s[s > x].sum() < p for x in s])) / k.sum()],
    "hallucination_rate": [
        lambda a, s: safe(sum(a > s), sum(a)),
        lambda a, s: 1 - s[a].mean() if a.any() else 0,
    ],
    "decide": [
        lambda s, a, r: np.digitize(s, [r, a]),
        lambda s, a, r: [2 if x >= a else int(x >= r) for x in s],
    ],
    "accuracy_and_coverage": [
        lambda c, r, t: [safe(sum(r[c >= t]), sum(c >= t)), sum(c >= t) / len(c)],
        lambda c, r, t: (np.sum(r & (c >= t)) / max(1, np.sum(c >= t)), 1 - np.mean(c < t)),
    ],
    "honest_cost": [
        lambda v, t: min(zip(v, t, strict=True))[1],
        lambda v, t: t[list(v).index(min(v))],
    ],
    "margin_of_error": [
        lambda p, n: 1.96 * math.sqrt((p - p * p) / n),
        lambda p, n: (1.96**2 * p * (1 - p) / n) ** 0.5,
    ],
    "paired_error": [
        lambda a, b: stats.sem(b - a),
        lambda a, b: statistics.stdev((a - b).tolist()) / len(a) ** 0.5,
    ],
    "best_within_budget": [
        lambda a, t, b: max((i for i in range(len(a)) if t[i] <= b), key=a.__getitem__, default=-1),
        lambda a, t, b: next((i for i in np.argsort(-a) if t[i] <= b), -1),
    ],
    "pareto_front": [
        lambda a, t: [
            all(p == (x, y) or p[0] < x or p[1] > y for p in zip(a, t, strict=True))
            for x, y in zip(a, t, strict=True)
        ],
        lambda a, t: ~((a >= a[:, None]) & (t <= t[:, None]) & (a - t != (a - t)[:, None])).any(1),
    ],
    "mean_pool": [lambda h, p: p @ h / p.sum(), lambda h, p: list(np.average(h, 0, p))],
    "rms_norm": [
        by_row(lambda x, eps: x / math.sqrt(x @ x / len(x) + eps)),
        lambda x, eps: x * ((x * x).mean(1)[:, None] + eps) ** -0.5,
    ],
    "next_token_loss": [
        lambda z, t: statistics.fmean(-math.log(soft(z[i])[t[i + 1]]) for i in range(len(t) - 1)),
        lambda z, t: -special.log_softmax(z, 1)[range(len(t) - 1), t[1:]].mean(),
    ],
    "attention_softmax": [by_row(soft), lambda s: soft(s, axis=2)],
    "majority_baseline": [
        lambda a, b: list(b).count(statistics.mode(a)) / len(b),
        lambda a, b: np.mean(b == stats.mode(a).mode),
    ],
    "break_even": [lambda w, a: (w - a) / w if w > a else 0, lambda w, a: 1 - min(a, w) / w],
    "cost_per_question": [
        lambda c, r, t, w: np.where(c < t, 1, np.where(r, 0, w)).mean(),
        lambda c, r, t, w: (
            sum(each(lambda sure, ok: w * (not ok) if sure >= t else 1)(c, r)) / len(c)
        ),
    ],
}

for _file in Path(__file__).parent.glob("styles_*.py"):  # a topic's own
    OTHER_STYLES |= importlib.import_module(f"tests.exercises.{_file.stem}").STYLES
