"""Choose a model: hard limits first, then the best of what is left."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lessonlib.experiments.costs import BUDGET_MS, Cost
from lessonlib.nn.arrays import Array


class Candidate(NamedTuple):
    name: str
    accuracies: Mapping[str, float]  # per category
    cost: Cost

    def accuracy(self, mix: Mapping[str, float]) -> float:
        if min(mix.values(), default=0) < 0 or not sum(mix.values()):
            raise ValueError("The question mix needs shares that are not negative, nor all 0.")
        return sum(self.accuracies[name] * share for name, share in mix.items()) / sum(mix.values())


class Requirements(NamedTuple):
    p95_ms: float = BUDGET_MS
    megabytes: float = np.inf
    least_accuracy: float = 0  # in every category that the mix includes

    def broken_by(self, candidate: Candidate, mix: Mapping[str, float]) -> list[str]:
        weakest = min(candidate.accuracies[name] for name, share in mix.items() if share)
        broken = {
            "too slow": candidate.cost.p95_ms > self.p95_ms,
            "too large": candidate.cost.megabytes > self.megabytes,
            "too weak in a category": weakest < self.least_accuracy,
        }
        return [reason for reason, is_broken in broken.items() if is_broken]


def pareto_front(gains: Array, costs: Array) -> Array:
    """True for each option that no other matches on both counts and beats on one."""
    no_worse = (gains >= gains[:, None]) & (costs <= costs[:, None])
    better = (gains > gains[:, None]) | (costs < costs[:, None])
    return ~np.any(no_worse & better, axis=1)


def decide(
    candidates: Sequence[Candidate], mix: Mapping[str, float], limits: Requirements
) -> tuple[Candidate | None, str]:
    """The most accurate candidate within the limits, if any, and a sentence that says why."""
    ranked = sorted(candidates, key=lambda candidate: -candidate.accuracy(mix))
    broken = [limits.broken_by(candidate, mix) for candidate in ranked]
    allowed = [candidate for candidate, reasons in zip(ranked, broken, strict=True) if not reasons]
    if not allowed:
        reasons, counts = np.unique([r for each in broken for r in each], return_counts=True)
        tally = ", ".join(
            f"{count} {reason}" for reason, count in zip(reasons, counts, strict=True)
        )
        return None, f"Nothing qualifies: {tally}. Relax a limit or build a better model."
    best, *rest = allowed
    lead = (
        f", {100 * (best.accuracy(mix) - rest[0].accuracy(mix)):.1f} points ahead of {rest[0].name}"
        if rest
        else ""
    )
    return (
        best,
        f"{len(allowed)} of {len(ranked)} qualify. Highest: {best.name}, "
        f"at {best.accuracy(mix):.1%}{lead}.",
    )
