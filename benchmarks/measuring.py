"""What all benchmarks share: a row of results, and a fresh process to measure in."""

import inspect
import json
import subprocess
import sys
import time
from statistics import median
from typing import NamedTuple

HIGHER_IS_BETTER = {"tokens/s", "texts/s"}


class Row(NamedTuple):
    what: str
    unit: str
    ours: float
    theirs: float | None = None
    baseline: str = ""

    def __str__(self):
        """A Markdown table row. The last column is above 1 when we are ahead."""
        cells = [self.what, f"{self.ours:.4g} {self.unit}", "", ""]
        if self.theirs is not None:
            cells[2] = f"{self.theirs:.4g} {self.unit} ({self.baseline})"
            if self.unit != "%":
                lead = self.theirs / self.ours
                cells[3] = f"{1 / lead if self.unit in HIGHER_IS_BETTER else lead:.1f}x"
        return "| " + " | ".join(cells) + " |"


def peak_megabytes():
    """Linux's high-water mark for this process. Unlike ru_maxrss, it is not inherited."""
    with open("/proc/self/status") as status:  # noqa: PTH123
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1000


def cold(function, *arguments, repeats=3):
    """Call a function in a new Python. Returns the median of each number in the dict it returns,
    plus "seconds" from launch to its return and "megabytes" of peak memory."""
    script = (
        f"import json, time\n{inspect.getsource(peak_megabytes)}\n{inspect.getsource(function)}\n"
        f"result = {function.__name__}(*{arguments!r}) or {{}}\n"
        "print(json.dumps(result | {'ended': time.time(), 'megabytes': peak_megabytes()}))"
    )
    runs = []
    for _ in range(repeats):
        started = time.time()
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        runs.append(json.loads(done.stdout.splitlines()[-1]))
        runs[-1]["seconds"] = runs[-1]["ended"] - started
    return {name: median(run[name] for run in runs) for name in runs[0]}


def side_by_side(what, ours, theirs, baseline, **measures):
    """A row for each measure, given as key="unit"."""
    for key, unit in measures.items():
        yield Row(f"{what}: {key.replace('_', ' ')}", unit, ours[key], theirs[key], baseline)
