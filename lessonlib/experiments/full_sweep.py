"""The full sweep, which is too slow for a lesson and so ships as data.

Make it again with: python -m lessonlib.experiments.full_sweep
"""

import gzip
import hashlib
import json
from pathlib import Path

from lessonlib.experiments.results import Results
from lessonlib.experiments.runs import Run, Size
from lessonlib.experiments.sweeps import sweep
from lessonlib.experiments.tasks import Benchmark, policy_task
from lessonlib.nn.variants import VARIANTS

FILE = Path(__file__).with_suffix(".json.gz")
SIZES = {
    "small": Size(width=16, hidden=48, heads=4),
    "lesson": Size(),
    "large": Size(width=48, hidden=144, steps=4000),
}
SEEDS = range(100, 108)  # not the seeds of the lesson's live sweep
RATES = (0.002, 0.005, 0.01, 0.02)


def _fingerprint(task: Benchmark) -> str:
    return hashlib.sha256(json.dumps(task.splits).encode()).hexdigest()


def load(task: Benchmark) -> dict[str, Results]:
    """The stored results for each size. `task` must be `policy_task()`."""
    stored = json.loads(gzip.decompress(FILE.read_bytes()))
    if stored["questions"] != _fingerprint(task):
        raise ValueError("The stored sweep was run on other questions than this task's.")
    return {
        name: Results(
            task, Size(**size), rates, {v: [Run(*r) for r in rs] for v, rs in runs.items()}
        )
        for name, (size, rates, runs) in stored["sweeps"].items()
    }


def main() -> None:
    task = policy_task()
    found = {
        name: sweep(task, ["linear", *VARIANTS], SEEDS, size, RATES) for name, size in SIZES.items()
    }
    stored = {
        "made by": "python -m lessonlib.experiments.full_sweep",
        "questions": _fingerprint(task),
        "sweeps": {name: [vars(r.size), r.rates, r.runs] for name, r in found.items()},
    }
    FILE.write_bytes(gzip.compress(json.dumps(stored).encode(), mtime=0))


if __name__ == "__main__":
    main()
