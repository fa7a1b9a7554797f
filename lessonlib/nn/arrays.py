"""What all the maths shares: float input, nested weights, and the link to autograd."""

from collections.abc import Callable, Iterator
from functools import update_wrapper
from typing import Any, TypeVar, cast

import numpy as np
from autograd import extend
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Weights = dict[str, Any]  # arrays, in nested dicts and lists
Function = TypeVar("Function", bound=Callable[..., Any])


def as_floats(values: ArrayLike) -> Array:
    """Numbers as a float array. float32 stays float32, and whole numbers become float64."""
    if isinstance(values, extend.Box):  # an array that autograd is following
        return values
    array = np.asarray(values)
    if array.dtype.kind == "f":
        return array.astype(np.float32) if array.itemsize < 4 else array
    if array.dtype.kind not in "biu":
        raise TypeError(f"Expected real numbers, but got {values!r:.60}.")
    return array.astype(np.float64)


def primitive(function: Function) -> Function:
    """Let autograd treat a plain NumPy function as one step, whose gradient we supply."""
    return cast(Function, update_wrapper(extend.primitive(function), function))


def leaves(weights: Any) -> list[Array]:
    """Every array in nested weights, in a fixed order."""
    if isinstance(weights, dict):
        weights = list(weights.values())
    return (
        [leaf for part in weights for leaf in leaves(part)]
        if isinstance(weights, list)
        else [weights]
    )


def with_leaves(weights: Any, new: Iterator[Array]) -> Any:
    """The same nesting with other arrays, taken in the order of `leaves`."""
    if isinstance(weights, dict):
        return {name: with_leaves(part, new) for name, part in weights.items()}
    return [with_leaves(part, new) for part in weights] if isinstance(weights, list) else next(new)


def count_parameters(weights: Any) -> int:
    return sum(leaf.size for leaf in leaves(weights))
