"""How far could a result be off by luck?"""

import math
from typing import NamedTuple

import numpy as np

from lessonlib.nn.arrays import Array


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float

    @property
    def verdict(self) -> str:
        """For an interval around a difference."""
        return "better" if self.low > 0 else "worse" if self.high < 0 else "no clear difference"

    def __str__(self) -> str:
        if (self.low, self.high) == (0, 1):
            return "no cases"
        return f"{self.estimate:.0%} ({self.low:.0%} to {self.high:.0%})"


def share_interval(hits: int, total: int) -> Interval:
    """Wilson's 95% interval, which stays honest for few examples and for shares near 0 or 1."""
    if not total:
        return Interval(0, 0, 1)
    z = 1.959964
    middle = (hits + z**2 / 2) / (total + z**2)
    margin = z * math.sqrt(hits * (total - hits) / total + z**2 / 4) / (total + z**2)
    return Interval(hits / total, max(0, middle - margin), min(1, middle + margin))


def paired_difference(
    one: Array, other: Array, level: float = 0.95, comparisons: int = 1
) -> Interval:
    """The difference in accuracy between two tables of right and wrong, (seeds, questions).

    It allows for the luck of the seeds and for the luck of the questions. Adding the two variances
    counts their shared noise twice, so it errs on the wide side. With several `comparisons`, the
    level holds for all of them together (Bonferroni).
    """
    from scipy.special import stdtrit  # slow to import

    gaps = np.subtract(one, other, dtype=float)
    seeds, questions = gaps.shape
    if min(seeds, questions) < 2:
        return Interval(gaps.mean(), -1, 1)  # one run says nothing about how much runs vary
    variance = gaps.mean(axis=1).var(ddof=1) / seeds + gaps.mean(axis=0).var(ddof=1) / questions
    t = stdtrit(min(seeds, questions) - 1, 1 - (1 - level) / comparisons / 2)
    return Interval(gaps.mean(), gaps.mean() - t * variance**0.5, gaps.mean() + t * variance**0.5)
