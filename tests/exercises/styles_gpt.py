"""Two whole GPTs, unlike the solutions: one in loops and lists, one in einsum and float64."""

import math
from functools import reduce

import numpy as np
from scipy import special


def gelu_of_one(z):
    return z / 2 * (1 + math.tanh(math.sqrt(2 / math.pi) * (z + 0.044715 * z**3)))


def gelu(z):
    return z * special.expit(np.sqrt(8 / np.pi) * (z + 0.044715 * z**3))


def affine(x, layer):
    return np.dot(x, layer["weight"]) + layer["bias"]


def norm(x, learned):
    centred = x - x.mean(1)[:, None]
    return (
        learned["bias"] + learned["gain"] * centred * ((centred**2).mean(1)[:, None] + 1e-5) ** -0.5
    )


def attend_in_loops(queries, keys, values, heads):
    context, size = np.zeros(values.shape), queries.shape[1] // heads
    for token in range(len(queries)):
        for start in range(0, heads * size, size):
            own = slice(start, start + size)
            scores = keys[: token + 1, own] @ queries[token, own] / math.sqrt(size)
            context[token, own] = special.softmax(scores) @ values[: token + 1, own]
    return context.tolist()


def attend(queries, keys, values, heads):
    q, k, v = (x.reshape(len(x), heads, -1) for x in (queries, keys, values))
    scores = np.einsum("ihd,jhd->hij", q / np.sqrt(q.shape[2]), k)
    weights = special.softmax(scores - 1e10 * (1 - np.tri(len(q))), axis=2)
    return np.einsum("hij,jhd->ihd", weights, v).reshape(values.shape)


def look(x, block, heads):
    views = [affine(x, block[name]) for name in ["query", "key", "value"]]
    return affine(attend(*views, heads), block["out"])


def look_fused(x, block, heads):
    layers = [block[name] for name in ["query", "key", "value"]]
    fused = {name: np.hstack([layer[name] for layer in layers]) for name in ["weight", "bias"]}
    return affine(attend_in_loops(*np.hsplit(affine(x, fused), 3), heads), block["out"])


def think(x, ffn):
    return affine(gelu(affine(x, ffn["up"])), ffn["down"])


def block_in_place(x, block, heads):
    x = x.astype(float)
    x += look(norm(x, block["attention_norm"]), block, heads)
    x += think(norm(x, block["ffn_norm"]), block["ffn"])
    return x


def block_by_name(x, block, heads):
    looked = look_fused(norm(x, block["attention_norm"]), block, heads)
    return sum([x, looked, think(norm(x + looked, block["ffn_norm"]), block["ffn"])])


def logits_by_row(tokens, weights, heads):
    x = np.array([weights["embedding"][t] + weights["position"][n] for n, t in enumerate(tokens)])
    for n in range(len(weights["blocks"])):
        x = block_by_name(x, weights["blocks"][n], heads)
    return (weights["embedding"] @ norm(x, weights["final_norm"]).T).T


def logits_folded(tokens, weights, heads):
    x = weights["embedding"].take(tokens, 0) + weights["position"][np.arange(len(tokens))]
    x = reduce(lambda x, block: block_in_place(x, block, heads), weights["blocks"], x)
    return np.inner(norm(x, weights["final_norm"]), weights["embedding"])


def write_a_list(logits_of, tokens, count):
    text = list(tokens)
    while len(text) < len(tokens) + count:
        text.append(int(special.softmax(logits_of(text)[-1]).argmax()))
    return text


def write_recursively(logits_of, tokens, count):
    if count == 0:
        return tokens
    return write_recursively(logits_of, np.r_[tokens, logits_of(tokens).argmax(1)[-1]], count - 1)


STYLES = {
    "gpt_softmax": [
        lambda s: np.apply_along_axis(special.softmax, -1, s).tolist(),
        lambda s: np.exp(s - special.logsumexp(s, -1)[..., None]),
    ],
    "gpt_gelu": [np.vectorize(gelu_of_one, otypes=[float]), gelu],
    "gpt_linear": [lambda x, layer: [affine(row, layer) for row in x], affine],
    "gpt_norm": [
        lambda x, n: [
            n["gain"] * (r - r.mean()) / math.sqrt(r.var() + 1e-5) + n["bias"] for r in x
        ],
        norm,
    ],
    "split_heads": [
        lambda x, heads: np.hsplit(x, heads),
        lambda x, heads: x.T.reshape(heads, -1, len(x)).transpose(0, 2, 1),
    ],
    "join_heads": [
        lambda x: [[n for head in x for n in head[token]] for token in range(x.shape[1])],
        lambda x: np.concatenate(x, axis=1),
    ],
    "multi_head_attention": [attend_in_loops, attend],
    "self_attention": [look_fused, look],
    "gpt_ffn": [lambda x, ffn: [think(row, ffn) for row in x], think],
    "gpt_block": [block_by_name, block_in_place],
    "gpt_logits": [logits_by_row, logits_folded],
    "write_greedily": [write_a_list, write_recursively],
}
