"""`lessonlib grade` beside `nbconvert --execute` on each notebook, both with two workers."""

import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.measuring import Row
from tests.classroom.handing_in import SOFTMAX, TWICE, hand_in


def timed(commands):
    """Seconds, and the peak of all processes' memory together."""
    started, peak = time.perf_counter(), 0
    with ThreadPoolExecutor(2) as pool:
        jobs = [
            pool.submit(subprocess.run, [sys.executable, "-m", *c], capture_output=True, check=True)
            for c in commands
        ]
        while not all(job.done() for job in jobs):
            with suppress(psutil.Error):
                peak = max(peak, sum(p.memory_info().rss for p in psutil.Process().children(True)))
            time.sleep(0.1)
    for job in jobs:
        job.result()
    return time.perf_counter() - started, peak / 1e6


def measure():
    for count in (30, 300):
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, "class", f"{n}.ipynb") for n in range(count)]
            for path in paths:
                hand_in(
                    path, softmax=SOFTMAX, cross_entropy=TWICE, weak_test='check("weak_test", "d")'
                )
            ours = timed(
                [
                    [
                        "lessonlib",
                        "grade",
                        f"{folder}/class",
                        "--out",
                        f"{folder}/out",
                        "--workers",
                        "2",
                    ]
                ]
            )
            each = [
                ["nbconvert", "--execute", "--to", "notebook", "--stdout", path] for path in paths
            ]
            theirs = timed(each) if count == 30 else (None, None)
        for unit, mine, other in zip(("s", "MB"), ours, theirs, strict=True):
            yield Row(f"Grading {count} of lesson 03", unit, mine, other, "nbconvert")
