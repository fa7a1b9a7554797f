"""The link to autograd, which records a forward pass and applies the chain rule along it."""

from collections.abc import Callable
from functools import update_wrapper
from inspect import signature
from typing import Any, TypeVar, cast

import numpy as np
from autograd import core, tracer

from lessonlib.nn.arrays import Array, Weights, leaves, with_leaves

Function = TypeVar("Function", bound=Callable[..., Any])


def primitive(function: Function) -> Function:
    """Let autograd treat a NumPy function as one step, whose gradient is in gradients.py."""
    return cast(Function, update_wrapper(tracer.primitive(function), function))


def gradient_of(function: Callable[..., Any]) -> Callable[[Function], Function]:
    """Declare a primitive's backward pass.

    It takes what it needs by name: any of the function's arguments, its `output`, and `upstream`,
    which a loss leaves out. It returns a gradient, or a tuple in the order of the arguments.
    """
    arguments = list(signature(function).parameters)

    def declare(backward: Function) -> Function:
        wanted = set(signature(backward).parameters)

        def remember(followed: tuple[int, ...], output: Array, given: Any, named: Any) -> Any:
            known = dict(zip(arguments, given, strict=False), **named, output=output)
            needed = {name: known[name] for name in known.keys() & wanted}

            def step_back(upstream: Array) -> list[Array]:
                if "upstream" not in wanted:
                    return [upstream * backward(**needed)]
                found = backward(**needed, upstream=upstream)
                return [found[n] for n in followed] if isinstance(found, tuple) else [found]

            return step_back

        core.defvjp_argnums(function, remember)
        return backward

    return declare


def loss_and_gradients(
    loss: Callable[..., Any], weights: Weights, *batch: Any
) -> tuple[float, Weights]:
    """`loss(weights, *batch)`, and its gradient for every weight, nested as the weights are."""
    arrays = leaves(weights)
    gradients: list[Array | None] = [None] * len(arrays)

    def follow(position: int, trace: int) -> Any:
        def arrive(gradient: Array) -> tuple[()]:
            gradients[position] = gradient
            return ()

        start = core.VJPNode.new_root()  # one per array: autograd's nested containers are slow
        start.vjp = arrive
        return tracer.new_box(arrays[position], trace, start)

    with tracer.trace_stack.new_trace() as trace:
        value = loss(with_leaves(weights, (follow(n, trace) for n in range(len(arrays)))), *batch)
    if not tracer.isbox(value) or value.size != 1:
        raise ValueError("The loss must be a single number that is computed from the weights.")
    core.backward_pass(np.ones_like(value._value), value._node)
    found = (np.zeros_like(a) if g is None else g for a, g in zip(arrays, gradients, strict=True))
    return value._value.item(), with_leaves(weights, found)
