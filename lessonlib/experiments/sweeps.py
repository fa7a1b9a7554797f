"""Many runs: in parallel, and each only once."""

import json
import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from platformdirs import user_cache_path

from lessonlib.experiments.results import Results
from lessonlib.experiments.runs import Run, Shape, Size, build, run
from lessonlib.experiments.tasks import Task
from lessonlib.nn.arrays import count_parameters
from lessonlib.nn.training import Diverged
from lessonlib.nn.variants import Variant, ffn_settings
from lessonlib.progress import with_progress

RATES = (0.003, 0.01, 0.03)
TUNING_SEED = 1000  # not among the seeds that are reported
SIZE_TOLERANCE = 0.02
_PACKAGE = Path(__file__).parents[1]
SOURCES = [*sorted(_PACKAGE.glob("nn/*.py")), _PACKAGE / "experiments/runs.py"]

Job = tuple[Variant, float, int]  # variant, learning rate, seed


def shape_of(task: Task) -> Shape:
    return Shape(task.vocabulary_size, len(task.classes), task.train.tokens.shape[1])


def _identity(variant: Variant) -> Any:
    """A learner's function is known by what it does, since it may lean on a changed global."""
    if not callable(variant):
        return variant
    probes = np.sinh(np.linspace(-8, 8, 20_001))
    with np.errstate(all="ignore"):
        return ffn_settings(variant)["activation"](probes)


def _attempt(number: int, *arguments: Any) -> tuple[int, Run | str]:
    try:
        return number, run(*arguments)
    except Diverged as error:
        return number, str(error)


def _stored(file: Path) -> Run | str | None:
    """None if the run is not in the cache, or its file is damaged."""
    try:
        outcome = json.loads(file.read_bytes())
        return outcome if isinstance(outcome, str) else Run(*outcome)
    except (FileNotFoundError, ValueError, TypeError):
        return None


def run_all(task: Task, size: Size, jobs: Sequence[Job], cache: Path) -> list[Run | str]:
    """Each job's run, or the message with which it diverged.

    This process keeps the cache, so workers on other machines need no shared disk.
    """
    data, shape = (task.train, task.validation, task.test), shape_of(task)
    setting = joblib.hash(
        [data, shape, size, [path.read_bytes() for path in SOURCES], np.__version__]
    )
    files = [cache / f"{joblib.hash([setting, _identity(v), *rest])}.json" for v, *rest in jobs]
    outcomes = {n: outcome for n, file in enumerate(files) if (outcome := _stored(file))}
    todo = [number for number in range(len(jobs)) if number not in outcomes]
    cache.mkdir(parents=True, exist_ok=True)
    if todo:
        calls = (joblib.delayed(_attempt)(n, data, shape, size, *jobs[n]) for n in todo)
        finished = joblib.Parallel(-1, return_as="generator_unordered", batch_size=1)(calls)
        for number, outcome in with_progress(finished, "Training", len(todo)):
            draft = files[number].with_suffix(f".{os.getpid()}")
            draft.write_text(json.dumps(outcome))
            draft.replace(files[number])  # so that an interrupt never leaves half a file
            outcomes[number] = outcome
    return [outcomes[number] for number in range(len(jobs))]


def sweep(
    task: Task,
    variants: Sequence[Variant],
    seeds: Sequence[int] = range(5),
    size: Size = Size(),  # noqa: B008  (frozen)
    rates: Sequence[float] | Mapping[str, float] = RATES,
    cache: str | Path | None = None,
) -> Results:
    """Train each variant with each seed.

    Of a list of `rates`, each variant takes the one with the lowest validation loss. A mapping
    gives rates that were chosen before. Inside `joblib.parallel_config("dask")` it runs on Dask.
    """
    folder = Path(
        cache or os.environ.get("LESSONLIB_RUNS") or user_cache_path("lessonlib") / "runs"
    )
    named = {getattr(variant, "__name__", str(variant)): variant for variant in variants}
    if not variants or not seeds or len(named) < len(variants) or len(set(seeds)) < len(seeds):
        raise ValueError("Give at least one variant and one seed, with no name or seed twice.")
    counts = [count_parameters(build(v, size, shape_of(task), 0)[0]) for v in variants]
    if max(counts) > (1 + SIZE_TOLERANCE) * min(counts):
        raise ValueError(f"The sizes {counts} differ by over 2%. Make hidden a multiple of 3.")

    chosen = (
        {name: rates[name] for name in named if name in rates} if isinstance(rates, Mapping) else {}
    )
    candidates = RATES if isinstance(rates, Mapping) else rates
    untuned = [name for name in named if name not in chosen]
    trials = [(named[name], rate, TUNING_SEED) for name in untuned for rate in candidates]
    outcomes = run_all(task, size, trials, folder)
    losses = [math.inf if isinstance(o, str) else o.validation_loss[-1] for o in outcomes]
    for name, row in zip(untuned, np.reshape(losses, (-1, len(candidates))), strict=True):
        chosen[name] = candidates[int(row.argmin())]

    jobs = [(variant, chosen[name], seed) for name, variant in named.items() for seed in seeds]
    runs: dict[str, list[Run]] = {name: [] for name in named}
    for name, outcome in zip(
        np.repeat(list(named), len(seeds)), run_all(task, size, jobs, folder), strict=True
    ):
        if isinstance(outcome, str):
            raise Diverged(f"{name}: {outcome}")
        runs[name].append(outcome)
    return Results(task, size, chosen, runs)
