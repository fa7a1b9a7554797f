"""A sweep: every variant, trained on one task with several seeds."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from lessonlib.experiments.fingerprint import fingerprint
from lessonlib.experiments.results import Results
from lessonlib.experiments.runs import Run, Shape, Size, build, run
from lessonlib.experiments.tasks import Benchmark
from lessonlib.experiments.tuning import Trainer, tune_and_repeat
from lessonlib.nn.arrays import count_parameters
from lessonlib.nn.variants import Variant

RATES = (0.003, 0.01, 0.03)


def shape_of(task: Benchmark) -> Shape:
    return Shape(task.vocabulary_size, len(task.classes), task.train.tokens.shape[1])


def sweep(
    task: Benchmark,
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
    data, shape = (task.train, task.validation, task.test), shape_of(task)
    trainer = Trainer(
        partial(run, data, shape, size),
        Run,
        lambda variant: count_parameters(build(variant, size, shape, 0)[0]),
        [data, shape, size, fingerprint("experiments/runs.py")],
    )
    candidates, known = (RATES, rates) if isinstance(rates, Mapping) else (rates, {})
    found = tune_and_repeat(trainer, variants, seeds, candidates, known, cache)
    return Results(task, size, found.rates, found.runs)
