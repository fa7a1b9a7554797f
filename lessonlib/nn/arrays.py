"""What all the maths shares: float input, and the link to autograd."""

from collections.abc import Callable
from functools import update_wrapper
from typing import Any, TypeVar, cast

import numpy as np
from autograd import extend
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])


def as_floats(values: ArrayLike) -> Array:
    """Numbers as a float array. float32 stays float32, and whole numbers become float64."""
    array = np.asarray(values)
    if array.dtype.kind == "f":
        return array.astype(np.float32) if array.itemsize < 4 else array
    if array.dtype.kind not in "biu":
        raise TypeError(f"Expected real numbers, but got {values!r:.60}.")
    return array.astype(np.float64)


def primitive(function: Function) -> Function:
    """Let autograd treat a plain NumPy function as one step, whose gradient we supply."""
    return cast(Function, update_wrapper(extend.primitive(function), function))
