"""FFN variants raced on real text. The long race is too slow for a lesson, and so ships as data.

Make it again with: python -m lessonlib.experiments.race
"""

import hashlib
import json
import platform
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from lessonlib.data import prose
from lessonlib.experiments.fingerprint import fingerprint
from lessonlib.experiments.intervals import Interval, paired_difference
from lessonlib.experiments.language_runs import LanguageRun, run
from lessonlib.experiments.tuning import Trainer, tune_and_repeat
from lessonlib.models.byte_pairs import Tokenised, tokenise
from lessonlib.models.language import Plan, fresh_model
from lessonlib.nn.arrays import Array
from lessonlib.nn.variants import Variant

FILE = Path(__file__).with_suffix(".json")
RATES = (0.005, 0.007, 0.01, 0.014)
# Shazeer, "GLU Variants Improve Transformer" (2020), Table 1: held-out loss after 65,536 steps.
PUBLISHED = {
    "relu": 1.997, "gelu": 1.983, "silu": 1.994, "glu": 1.982, "geglu": 1.942, "swiglu": 1.944,
}  # fmt: skip


def squared_relu(z: Array) -> Array:
    return np.maximum(z, 0) ** 2


@dataclass(frozen=True, repr=False)
class Race:
    python: str  # the version that ran it
    text: str  # a hash of its tokens
    code: str  # the fingerprint of its training code
    plan: Plan
    candidates: list[float]  # the rates that were tried
    trials: dict[str, list[float]]  # the validation loss at each of them
    rates: dict[str, float]
    runs: dict[str, list[LanguageRun]]  # in the order of the seeds

    def losses(self, variant: str) -> Array:
        """(seeds, parts of the test text)"""
        return np.array([each.test_losses for each in self.runs[variant]])

    def difference(
        self, one: str, other: str, comparisons: int = 1, seeds: int | None = None
    ) -> Interval:
        """One's test loss minus the other's, from all the seeds or the first few."""
        if len(self.runs[one][:seeds]) < 2:
            raise ValueError("An interval needs at least two seeds.")
        # In thousandths, where the least margin, which is meant for accuracies, plays no part.
        first, second = (1000 * self.losses(variant)[:seeds] for variant in (one, other))
        gap = paired_difference(first, second, comparisons=comparisons)
        return Interval(*(float(value) / 1000 for value in gap))

    def summary(self, against: str = "relu") -> list[dict[str, Any]]:
        rows = []
        for variant, runs in self.runs.items():
            row = {"variant": variant, "parameters": runs[0].parameters}
            rows.append(
                row | {"rate": self.rates[variant], "test loss": self.losses(variant).mean()}
            )
            if variant != against:
                gap = self.difference(variant, against)
                rows[-1][f"minus {against} (95%)"] = gap.in_units()
                rows[-1]["verdict"] = verdict(gap)
        return rows

    def origin(self, corpus: Tokenised) -> str:
        """Where these results come from, for someone who is working on `corpus`."""
        same = "the very text" if self.text == _hash(corpus) else "another text than the one"
        stale = "" if self.code == _code() else " The training code has changed since then."
        return (
            f"Stored results, from the manual of Python {self.python}. "
            f"That is {same} that you are using.{stale}"
        )


def verdict(gap: Interval) -> str:
    """For a difference in loss, where lower is better."""
    return Interval(-gap.estimate, -gap.high, -gap.low).verdict


def _hash(corpus: Tokenised) -> str:
    tokens = [part.tolist() for part in corpus[1:]]
    return hashlib.sha256(json.dumps([corpus.tokenizer.merges, tokens]).encode()).hexdigest()


def _code() -> str:
    return fingerprint("experiments/language_runs.py", "models/language.py")


def race(
    corpus: Tokenised,
    variants: Sequence[Variant],
    seeds: Sequence[int] = range(3),
    rates: Sequence[float] = RATES,
    plan: Plan = Plan(),  # noqa: B008  (frozen)
    cache: str | Path | None = None,
) -> Race:
    """Choose each variant's rate on the validation text, then train it once with each seed.

    Finished runs are kept on disk, so an interrupted race carries on where it stopped.
    """
    if len(seeds) < 2 or min(map(len, corpus[1:])) <= 2 * plan.length:
        raise ValueError(f"A race needs two seeds, and over {2 * plan.length} tokens in each text.")
    text, code = _hash(corpus), _code()
    trainer = Trainer(
        partial(run, corpus, plan),
        LanguageRun,
        lambda variant: fresh_model(variant, corpus.tokenizer.vocabulary, plan, 0).parameters,
        [text, code, plan],
    )
    found = tune_and_repeat(trainer, variants, seeds, rates, {}, cache)
    return Race(platform.python_version(), text, code, plan, list(rates), *found)


def stored_race() -> Race:
    stored = json.loads(FILE.read_bytes())
    runs = {name: [LanguageRun(*each) for each in runs] for name, runs in stored["runs"].items()}
    return Race(**stored | {"plan": Plan(**stored["plan"]), "runs": runs})


def main() -> None:
    corpus = tokenise(prose.split(prose.python_manual()))
    found = race(corpus, ["linear", *PUBLISHED, squared_relu], seeds=range(4))
    FILE.write_text(json.dumps(vars(found) | {"plan": vars(found.plan)}) + "\n")


if __name__ == "__main__":
    main()
