"""Call a learner's function so that nothing it does by accident can harm the kernel."""

import copy
import dis
import inspect
import io
import linecache
import re
import sys
import sysconfig
import threading
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from types import FrameType
from typing import Any

import numpy as np

SECONDS_ALLOWED = 3.0
LIBRARIES = ("<frozen", sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"))


@dataclass
class Outcome:
    value: Any = None
    error: BaseException | None = None
    printed: bool = False
    edited_input: bool = False
    overflowed: bool = False
    timed_out: bool = False
    course_functions: frozenset[str] = frozenset()  # the names of ours that it ran


class _Discard(io.TextIOBase):
    """Notes that something was printed, and keeps none of it: the loop may be endless."""

    used = False

    def write(self, text: str) -> int:
        self.used = True
        return len(text)


def call(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Outcome:
    """Call trusted code on a copy of the arguments."""
    outcome, copies = Outcome(), copy.deepcopy(arguments)

    def note_overflow(*_: Any) -> None:
        outcome.overflowed = True

    with np.errstate(all="ignore", over="call", call=note_overflow):
        try:
            outcome.value = function(*copies)
        except (Exception, SystemExit) as error:
            outcome.error = error
    outcome.edited_input = any(
        isinstance(before, np.ndarray | list) and not np.array_equal(before, after)
        for before, after in zip(arguments, copies, strict=True)
    )
    return outcome


def call_guarded(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Outcome:
    """Call a learner's code in a thread of its own, and stop it when its time is up."""
    finished: list[Outcome] = []
    abandoned = threading.Event()
    may_catch, ours = False, set()

    def watch(frame: FrameType, *_: Any) -> Any:
        nonlocal may_catch
        if frame.f_globals.get("__name__", "").startswith("lessonlib."):
            ours.add(frame.f_code.co_name)
            return None
        if frame.f_code.co_filename.startswith(LIBRARIES):
            return None
        may_catch |= bool(frame.f_code.co_exceptiontable)
        if not abandoned.is_set():
            return watch
        if may_catch:  # a bare `except:` would swallow the error, so freeze the thread instead
            threading.Event().wait()
        raise TimeoutError

    def work() -> None:
        sys.settrace(watch)
        finished.append(call(function, arguments))

    worker = threading.Thread(target=work, daemon=True)
    with redirect_stdout(output := _Discard()):
        worker.start()
        try:
            worker.join(SECONDS_ALLOWED)
            outcome = finished[0] if finished else Outcome(timed_out=True)
        finally:
            abandoned.set()
            worker.join(0.05)
    outcome.printed, outcome.course_functions = output.used, frozenset(ours)
    return outcome


def has_empty_body(function: Callable[..., Any]) -> bool:
    """Is this still a `def` with only a docstring, dots or `pass` in it?"""
    if not inspect.isfunction(function) or function.__name__ == "<lambda>":
        return False
    steps = [
        step for step in dis.get_instructions(function) if step.opname not in ("RESUME", "NOP")
    ]
    if len(steps) > 2 or steps[0].argval is not None or "CONST" not in steps[0].opname:
        return False
    # `pass` and `return None` compile alike, so only the source, if there is any, tells them apart.
    last_line = max(line or 0 for *_, line in function.__code__.co_lines())
    return not re.search(
        r"(^|:)\s*return\b", linecache.getline(function.__code__.co_filename, last_line)
    )
