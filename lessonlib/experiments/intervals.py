"""How far could a result be off by luck?"""

import math
from typing import NamedTuple

import numpy as np

from lessonlib.nn.arrays import Array

Z = 1.959964  # 95% of a normal distribution lies within this many standard deviations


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
        for digits in range(5):  # enough that the ends differ, and 99.7% is not called 100%
            estimate, low, high = (f"{value:.{digits}%}" for value in self)
            if low != high and (self.estimate == 1 or not estimate.startswith("100")):
                break
        return f"{estimate} ({low} to {high})"

    def in_units(self) -> str:
        """For a mean that is not a share."""
        digits = max(2, 1 - math.floor(math.log10(self.high - self.low)))
        return f"{self.estimate:.{digits}f} ({self.low:.{digits}f} to {self.high:.{digits}f})"


def share_interval(hits: int, total: int) -> Interval:
    """Wilson's 95% interval, which stays honest for few examples and for shares near 0 or 1."""
    if not total:
        return Interval(0, 0, 1)
    middle = (hits + Z**2 / 2) / (total + Z**2)
    margin = Z * math.sqrt(hits * (total - hits) / total + Z**2 / 4) / (total + Z**2)
    return Interval(hits / total, max(0, middle - margin), min(1, middle + margin))


def mean_interval(values: Array, least: float, most: float) -> Interval:
    """A 95% interval for the mean of values that can lie from `least` to `most`.

    Two best and two worst cases are added first, as Agresti and Coull do for shares. So a sample
    in which nothing went wrong still allows for the errors that it was too small to meet.
    """
    padded = np.r_[values, least, least, most, most]
    middle, margin = padded.mean(), Z * padded.std() / math.sqrt(len(padded))
    mean = float(np.mean(values))
    low, high = max(least, middle - margin), min(most, middle + margin)
    return Interval(mean, min(low, mean), max(high, mean))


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
    # Even if the two agree on every question here, they could differ on this share of all others.
    margin = max(t * variance**0.5, share_interval(0, questions).high)
    return Interval(gaps.mean(), gaps.mean() - margin, gaps.mean() + margin)
