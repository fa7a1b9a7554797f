"""From a cold start to a trained model of lesson 10, beside the same model in PyTorch."""

import tempfile
import time
from dataclasses import replace

from benchmarks.measuring import Row, cold, side_by_side
from lessonlib.experiments.runs import Size


def train(library, settings):
    import time

    from lessonlib.experiments.runs import Shape, Size, answer_logits, build
    from lessonlib.experiments.tasks import policy_task
    from lessonlib.nn import training
    from lessonlib.nn.arrays import leaves, with_leaves
    from lessonlib.nn.losses import cross_entropy

    task, size = policy_task(), Size(**settings)
    tokens, targets = task.train
    shape = Shape(task.vocabulary_size, len(task.classes), tokens.shape[1])
    weights, config = build("swiglu", size, shape, seed=0)
    batches = training.shuffled_batches(len(targets), size.batch, size.steps, seed=0)

    if library == "ours":

        def loss(weights, rows):
            return cross_entropy(answer_logits(weights, config, tokens[rows]), targets[rows])

        started = time.perf_counter()
        losses = training.train(loss, weights, zip(batches), 0.01, decay_over=size.steps).losses
    else:  # the same weights, batches and shortcut for the last block, on PyTorch's fused kernels
        import torch
        from torch.nn import functional as F

        tensors = [torch.tensor(leaf, requires_grad=True) for leaf in leaves(weights)]
        weights = with_leaves(weights, iter(tensors))
        optimiser = torch.optim.Adam(tensors, 0.01, fused=True)

        def linear(x, layer):
            return F.linear(x, layer["weight"].T, layer["bias"])

        def heads(x):
            return x.unflatten(-1, (size.heads, -1)).transpose(1, 2)

        started, losses = time.perf_counter(), []
        for step, rows in enumerate(batches):
            batch = torch.from_numpy(tokens[rows][:, tokens[rows].any(axis=0)])
            places = ((batch > 0).cumsum(-1) - 1).clamp(min=0)
            x = F.embedding(batch, weights["embedding"]) + F.embedding(places, weights["position"])
            for block in weights["blocks"]:
                asking = x[:, -1:] if block is weights["blocks"][-1] else x
                q, k, v = (
                    heads(linear(s, block[n]))
                    for s, n in [(asking, "query"), (x, "key"), (x, "value")]
                )
                context = F.scaled_dot_product_attention(q, k, v, (batch > 0)[:, None, None])
                x = F.layer_norm(
                    asking + linear(context.transpose(1, 2).flatten(2), block["out"]), [size.width]
                )
                hidden = F.silu(linear(x, block["ffn"]["gate"])) * linear(x, block["ffn"]["up"])
                x = F.layer_norm(x + linear(hidden, block["ffn"]["down"]), [size.width])
            value = F.cross_entropy(
                linear(x[:, -1], weights["head"]), torch.from_numpy(targets[rows])
            )
            optimiser.param_groups[0]["lr"] = 0.01 * (1 - step / size.steps)
            optimiser.zero_grad()
            value.backward()
            optimiser.step()
            losses.append(value.item())
    return {
        "per_step": 1000 * (time.perf_counter() - started) / size.steps,
        "tenth_loss": losses[9],
    }


def measure():
    from lessonlib.experiments import sweeps, tasks

    for label, size in {
        "lesson size": Size(),
        "two blocks, 300 steps": replace(Size(), depth=2, steps=300),
    }.items():
        ours, theirs = (cold(train, library, vars(size)) for library in ("ours", "torch"))
        assert abs(ours["tenth_loss"] - theirs["tenth_loss"]) < 1e-3, "the two models differ"
        yield from side_by_side(
            f"Training, {label}",
            ours,
            theirs,
            "PyTorch",
            seconds="s",
            per_step="ms",
            megabytes="MB",
        )

    variants, task, started = (
        ["relu", "gelu", "silu", "swiglu"],
        tasks.policy_task(),
        time.perf_counter(),
    )
    with tempfile.TemporaryDirectory() as empty:
        sweeps.sweep(task, variants, rates=dict.fromkeys(variants, 0.01), cache=empty)
    yield Row(
        "Live sweep, 4 variants by 5 seeds, nothing cached", "s", time.perf_counter() - started
    )
