"""Whether two calls came out the same, and how to say that they did not."""

import traceback
from typing import Any

import numpy as np

from lessonlib.exercises.running import SECONDS_ALLOWED, Outcome
from lessonlib.markup import as_text
from lessonlib.nn.arrays import Array


def numbers(value: Any) -> Array | None:
    """The value as a float array, or None if it is not made of real numbers."""
    try:
        array = np.asarray(value)
    except (ValueError, TypeError):
        return None
    return array.astype(float) if array.dtype.kind in "biuf" else None


def _close(got: Array, expected: Array) -> Array:
    return np.isclose(got, expected, rtol=1e-5, atol=2e-7)  # float32 arithmetic is close enough


def is_right(outcome: Outcome, expected: Outcome) -> bool:
    got, wanted = numbers(outcome.value), np.asarray(expected.value, float)
    if got is None or outcome.edited_input or got.shape != wanted.shape:
        return False
    return bool(_close(got, wanted).all())


def fail_alike(one: Outcome, other: Outcome) -> bool:
    """The same kind of error, or the same numbers. All of nan, inf and -inf count as one."""
    if one.error or other.error:
        return type(one.error) is type(other.error)
    a, b = numbers(one.value), numbers(other.value)
    if a is None or b is None or a.shape != b.shape:
        return False
    return bool(np.all(_close(a, b) | ~(np.isfinite(a) | np.isfinite(b))))


def describe(outcome: Outcome, expected: Outcome) -> str:
    """What went wrong in one call, in plain words."""
    if outcome.timed_out:
        return f"It was stopped after {SECONDS_ALLOWED:g} seconds. Look for a loop that never ends."
    if outcome.error:
        cause = traceback.format_exception_only(outcome.error)[-1].strip()
        return f"It raised an error: `{cause:.300}`"
    if outcome.value is None:
        if outcome.printed:
            return "It prints its result, so the caller gets None. Use `return` instead of `print`."
        return "It returned None. Does every path end in a `return`?"
    got, wanted = numbers(outcome.value), np.asarray(expected.value, float)
    if got is None:
        return f"It returned `{outcome.value!r:.80}`, where numbers were expected."
    if got.shape != wanted.shape:
        return f"It returned {_shape(got)}, where {_shape(wanted)} was expected."
    digits = 4 if as_text(got) != as_text(wanted) else 8
    return f"Expected: `{as_text(wanted, digits):.400}`\nGot: `{as_text(got, digits):.400}`"


def _shape(array: Array) -> str:
    return f"shape {array.shape}" if array.ndim else "a single number"
