"""How often the checker names a wrong answer's mistake, and how long a check takes."""

import time
from statistics import mean, median

from benchmarks.measuring import Row
from tests.exercises.learner_answers import ANSWERS, verdict_on


def measure():
    named, milliseconds = [], []
    for answer in ANSWERS:
        started = time.perf_counter()
        verdict = verdict_on(answer)
        milliseconds.append(1000 * (time.perf_counter() - started))
        if answer["fault"]:
            named.append(bool(verdict.mistake))
    yield Row(f"checker: of {len(named)} wrong answers, named", "%", 100 * mean(named))
    yield Row("checker: median check", "ms", median(milliseconds))
    yield Row("checker: slowest check", "ms", max(milliseconds))
