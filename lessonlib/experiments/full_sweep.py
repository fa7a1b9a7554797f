"""The full sweep, which is too slow for a lesson and so ships as data.

Make it again with: python -m lessonlib.experiments.full_sweep
"""

import gzip
import hashlib
import json
from pathlib import Path

from lessonlib.experiments.fingerprint import fingerprint
from lessonlib.experiments.results import Results
from lessonlib.experiments.runs import Run, Size
from lessonlib.experiments.sweeps import sweep
from lessonlib.experiments.tasks import Benchmark, policy_task
from lessonlib.nn.variants import VARIANTS

COMMAND = "python -m lessonlib.experiments.full_sweep"
FILE = Path(__file__).with_suffix(".json.gz")
SIZES = {
    "small": Size(width=16, hidden=48, heads=4),
    "lesson": Size(),
    "large": Size(width=48, hidden=144, steps=4000),
}
RACED = ["linear", *VARIANTS]
SEEDS = range(100, 108)  # not the seeds of the lesson's live sweep
RATES = (0.002, 0.005, 0.01, 0.02)


def _questions(task: Benchmark) -> str:
    """As the models see them, so that a change in how words are split counts too."""
    tables = [table for part in (task.train, task.validation, task.test) for table in part]
    return hashlib.sha256(b"".join(table.astype("<i4").tobytes() for table in tables)).hexdigest()


def _training() -> str:
    plan = [{name: vars(size) for name, size in SIZES.items()}, RACED, list(SEEDS), RATES]
    return fingerprint("experiments/runs.py", data=plan)


def load(task: Benchmark) -> dict[str, Results]:
    """The stored results for each size. `task` must be `policy_task()`."""
    stored = json.loads(gzip.decompress(FILE.read_bytes()))
    if stored["questions"] != _questions(task):
        raise ValueError("The stored sweep was run on other questions than this task's.")
    if stored["training"] != _training():
        raise ValueError(
            "The training code has changed since the stored sweep was run. "
            f"Undo the change, or run the sweep again with: {COMMAND}"
        )
    return {
        name: Results(
            task, Size(**size), rates, {v: [Run(*r) for r in rs] for v, rs in runs.items()}
        )
        for name, (size, rates, runs) in stored["sweeps"].items()
    }


def main() -> None:
    task = policy_task()
    stamp = {"made by": COMMAND, "questions": _questions(task), "training": _training()}
    found = {name: sweep(task, RACED, SEEDS, size, RATES) for name, size in SIZES.items()}
    stored = stamp | {
        "sweeps": {name: [vars(r.size), r.rates, r.runs] for name, r in found.items()},
    }
    FILE.write_bytes(gzip.compress(json.dumps(stored).encode(), mtime=0))


if __name__ == "__main__":
    main()
