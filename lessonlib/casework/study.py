"""Fit, calibrate, set the abstain threshold and test, on the learner's own questions."""

import time
from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lessonlib.assistant.classifier import Classifier, fit
from lessonlib.assistant.encoder import WORDS, forget
from lessonlib.data.own import LEAST_TO_JUDGE, Questions
from lessonlib.data.records import Labelled
from lessonlib.experiments.intervals import Interval, share_interval
from lessonlib.nn.arrays import Array
from lessonlib.nn.decisions import abstain_threshold
from lessonlib.nn.metrics import indicators

LEAST_TESTED = 30
PARTS = ["train", "test", "train", "validation", "train"]
TIMED_QUESTIONS = 50


class Trial(NamedTuple):
    """The head's answers to some questions. With tags, right means every tag right."""

    texts: list[str]
    labels: list[Any]
    predicted: list[Any]
    confidence: Array
    right: Array


def split(questions: Questions) -> dict[str, list[int]]:
    """Deal each class's different questions out in turn: three to train, one to each other part."""
    shuffled = np.random.default_rng(0).permutation(questions.distinct).tolist()
    by_class = sorted(shuffled, key=lambda position: sorted(questions.tags(position)))
    parts: dict[str, list[int]] = {name: [] for name in PARTS}
    for turn, position in enumerate(by_class):
        parts[PARTS[turn % len(PARTS)]].append(position)
    return parts


def _right(head: Classifier, predicted: list[Any], labels: list[Any]) -> Array:
    as_compared = set if head.multi_label else str
    return np.array(
        [as_compared(a) == as_compared(b) for a, b in zip(predicted, labels, strict=True)]
    )


def shown(label: Any) -> str:
    return ("; ".join(label) or "(no tag)") if isinstance(label, list) else label


@dataclass(frozen=True, repr=False)
class Study:
    questions: Questions
    parts: dict[str, list[int]]
    head: Classifier
    wrong_cost: float
    abstain_cost: float
    threshold: float
    validation: Trial
    test: Trial
    baseline: Interval  # on the test questions, of always giving the commonest training answer
    latency_ms: tuple[float, float]  # median and 95th percentile

    @property
    def too_thin(self) -> bool:
        return len(self.questions.distinct) < len(PARTS) * LEAST_TESTED

    @property
    def verdict(self) -> str:
        if self.too_thin:
            return (
                "The data is too thin to judge: "
                f"{len(self.questions.distinct)} different questions "
                f"leave {len(self.test.texts)} to test on. "
                f"Collect at least {len(PARTS) * LEAST_TESTED}."
            )
        answered = self.test.confidence >= self.threshold
        if not answered.any():
            return (
                "At these costs, no answer is safe enough to give. "
                "Keep passing questions to people."
            )
        costs = np.where(answered, self.wrong_cost * ~self.test.right, self.abstain_cost)
        mean, margin = costs.mean(), 1.96 * costs.std(ddof=1) / len(costs) ** 0.5
        rivals = {
            "passing every question to a person": self.abstain_cost,
            "always giving the commonest answer": self.wrong_cost * (1 - self.baseline.estimate),
        }
        rival = min(rivals, key=rivals.__getitem__)
        gap = mean - rivals[rival]
        if abs(gap) <= margin:
            outcome = "Not clearly cheaper than"
        else:
            outcome = "Cheaper than" if gap < 0 else "Dearer than"
        return (
            f"{outcome} {rival}: {mean:.2f} ± {margin:.2f} per question, "
            f"against {rivals[rival]:.2f}."
        )

    def evidence(self) -> list[dict[str, str]]:
        if self.too_thin:
            return [{"measure": "accuracy", "result": "too few test questions to say"}]
        right, answered = self.test.right, self.test.confidence >= self.threshold
        accuracy = "accuracy (every tag right)" if self.head.multi_label else "accuracy"
        measures = {
            "baseline: the commonest answer": self.baseline,
            f"{accuracy} if it always answers": share_interval(right.sum(), len(right)),
            "coverage at the threshold": share_interval(answered.sum(), len(right)),
            f"{accuracy} of the answers given": share_interval(
                right[answered].sum(), answered.sum()
            ),
        }
        return [{"measure": name, "result (95% interval)": str(v)} for name, v in measures.items()]

    def per_class(self) -> list[dict[str, Any]]:
        """Largest class first, without abstaining."""
        classes = [name for name, _ in self.questions.counts.most_common()]
        said, true = (indicators(side, classes) for side in (self.test.predicted, self.test.labels))
        rows = []
        for name, hits, claimed, present in zip(
            classes, (said & true).sum(0), said.sum(0), true.sum(0), strict=True
        ):
            judged = self.questions.counts[name] >= LEAST_TO_JUDGE and not self.too_thin
            precision, recall = (
                share_interval(hits, n) if judged else "too few" for n in (claimed, present)
            )
            rows.append(
                {"class": name, "tested": present, "precision": precision, "recall": recall}
            )
        return [{key: str(value) for key, value in row.items()} for row in rows]

    def worst_errors(self, count: int = 5) -> list[dict[str, Any]]:
        """The wrong test answers that the head was surest of."""
        texts, labels, predicted, confidence, right = self.test
        surest_first = np.argsort(-confidence, kind="stable")
        return [
            {
                "question": f"{texts[i]:.150}",
                "labelled": shown(labels[i]),
                "predicted": shown(predicted[i]),
                "confidence": f"{confidence[i]:.2f}",
            }
            for i in surest_first[~right[surest_first]][:count]
        ]

    def answer(self, texts: list[str]) -> list[dict[str, Any]]:
        """What the head says to new questions, and whether it would say it."""
        results = zip(
            texts, self.head.predict(texts), self.head.confidence(texts).tolist(), strict=True
        )
        return [
            {
                "question": text,
                "prediction": shown(label),
                "confidence": round(sure, 3),
                "decision": "answer" if sure >= self.threshold and text.strip() else "abstain",
            }
            for text, label, sure in results
        ]

    def __repr__(self) -> str:
        return self.verdict


def study(
    questions: Questions, wrong_cost: float, abstain_cost: float, encoder: str = WORDS
) -> Study:
    if len(questions.distinct) < len(PARTS):
        raise ValueError(
            f"The data is too thin: only {len(questions.distinct)} different questions."
        )
    parts = split(questions)
    train, validation, test = (
        Labelled(
            [questions.texts[p] for p in parts[name]], [questions.labels[p] for p in parts[name]]
        )
        for name in ("train", "validation", "test")
    )
    head = fit(*train, encoder).calibrated(*validation)

    def trial(part: Labelled) -> Trial:
        predicted = head.predict(part.texts)
        return Trial(
            *part, predicted, head.confidence(part.texts), _right(head, predicted, part.labels)
        )

    tuned, tested = trial(validation), trial(test)
    threshold = abstain_threshold(tuned.confidence, tuned.right, wrong_cost, abstain_cost)
    (commonest, _), *_ = Counter(frozenset(questions.tags(p)) for p in parts["train"]).most_common(
        1
    )
    hits = sum(frozenset(questions.tags(p)) == commonest for p in parts["test"])

    times = []
    for text in test.texts[:TIMED_QUESTIONS]:
        forget(encoder, text)  # a new question would not be in the encoder's memory
        started = time.perf_counter()
        head.confidence([text])
        times.append(1000 * (time.perf_counter() - started))
    median, p95 = np.percentile(times, [50, 95])
    baseline = share_interval(hits, len(test.texts))
    return Study(
        questions,
        parts,
        head,
        wrong_cost,
        abstain_cost,
        threshold,
        tuned,
        tested,
        baseline,
        (median, p95),
    )
