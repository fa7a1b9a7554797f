"""Many runs of any kind: in parallel, each only once, and each variant at its own best rate."""

import json
import math
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
from platformdirs import user_cache_path

from lessonlib.nn.training import Diverged
from lessonlib.nn.variants import Variant, ffn_settings
from lessonlib.progress import with_progress

TUNING_SEED = 1000  # not among the seeds that are reported
SIZE_TOLERANCE = 0.02

Job = tuple[Variant, float, int]  # variant, learning rate, seed


class Trainer(NamedTuple):
    run: Callable[[Variant, float, int], Any]  # does one job
    record: Callable[..., Any]  # the named tuple that it returns, which has a `validation_loss`
    parameters: Callable[[Variant], int]
    setting: Any  # all else that the result depends on: data, sizes and code


class Tuned(NamedTuple):
    trials: dict[str, list[float]]  # the last validation loss at each rate that was tried
    rates: dict[str, float]
    runs: dict[str, list[Any]]  # in the order of the seeds


def _identity(variant: Variant) -> Any:
    """A learner's function is known by what it does, since it may lean on a changed global."""
    if not callable(variant):
        return variant
    probes = np.sinh(np.linspace(-8, 8, 20_001))
    with np.errstate(all="ignore"):
        return ffn_settings(variant)["activation"](probes)


def _attempt(number: int, run: Callable[..., Any], job: Job) -> tuple[int, Any]:
    try:
        return number, run(*job)
    except Diverged as error:
        return number, str(error)


def _stored(file: Path, record: Callable[..., Any]) -> Any:
    """None if the run is not in the cache, or its file is damaged."""
    try:
        outcome = json.loads(file.read_bytes())
        return outcome if isinstance(outcome, str) else record(*outcome)
    except (FileNotFoundError, ValueError, TypeError):
        return None


def run_all(trainer: Trainer, jobs: Sequence[Job], cache: str | Path | None) -> list[Any]:
    """Each job's run, or the message with which it diverged.

    This process keeps the cache, so workers on other machines need no shared disk.
    """
    cache = Path(cache or os.environ.get("LESSONLIB_RUNS") or user_cache_path("lessonlib") / "runs")
    setting = joblib.hash([trainer.setting, np.__version__])
    files = [cache / f"{joblib.hash([setting, _identity(v), *rest])}.json" for v, *rest in jobs]
    outcomes = {n: done for n, file in enumerate(files) if (done := _stored(file, trainer.record))}
    todo = [number for number in range(len(jobs)) if number not in outcomes]
    cache.mkdir(parents=True, exist_ok=True)
    if todo:
        calls = (joblib.delayed(_attempt)(n, trainer.run, jobs[n]) for n in todo)
        finished = joblib.Parallel(-1, return_as="generator_unordered", batch_size=1)(calls)
        for number, outcome in with_progress(finished, "Training", len(todo)):
            draft = files[number].with_suffix(f".{os.getpid()}")
            draft.write_text(json.dumps(outcome))
            draft.replace(files[number])  # so that an interrupt never leaves half a file
            outcomes[number] = outcome
    return [outcomes[number] for number in range(len(jobs))]


def tune_and_repeat(
    trainer: Trainer,
    variants: Sequence[Variant],
    seeds: Sequence[int],
    candidates: Sequence[float],
    known: Mapping[str, float],
    cache: str | Path | None,
) -> Tuned:
    """Train each variant with each seed, at its `known` rate or else the best on validation."""
    named = {getattr(variant, "__name__", str(variant)): variant for variant in variants}
    if not variants or not seeds or len(named) < len(variants) or len(set(seeds)) < len(seeds):
        raise ValueError("Give at least one variant and one seed, with no name or seed twice.")
    counts = [trainer.parameters(variant) for variant in variants]
    if max(counts) > (1 + SIZE_TOLERANCE) * min(counts):
        raise ValueError(f"The sizes {counts} differ by over 2%. Make hidden a multiple of 3.")

    untuned = [name for name in named if name not in known]
    jobs = [(named[name], rate, TUNING_SEED) for name in untuned for rate in candidates]
    outcomes = run_all(trainer, jobs, cache)
    losses = [math.inf if isinstance(o, str) else o.validation_loss[-1] for o in outcomes]
    trials = dict(zip(untuned, np.reshape(losses, (-1, len(candidates))).tolist(), strict=True))
    rates = {n: known[n] if n in known else candidates[int(np.argmin(trials[n]))] for n in named}

    jobs = [(variant, rates[name], seed) for name, variant in named.items() for seed in seeds]
    runs: dict[str, list[Any]] = {name: [] for name in named}
    for name, outcome in zip(
        np.repeat(list(named), len(seeds)), run_all(trainer, jobs, cache), strict=True
    ):
        if isinstance(outcome, str):
            raise Diverged(f"{name}: {outcome}")
        runs[name].append(outcome)
    return Tuned(trials, rates, runs)
