"""A head on the learner's own questions, priced at their costs: the threshold and the evidence."""

from typing import Any

import numpy as np

from lessonlib.assistant.classifier import Classifier
from lessonlib.assistant.encoder import WORDS
from lessonlib.casework.fitting import FIFTHS, Fitted, Trial, fit_and_try
from lessonlib.casework.folder import CaseFolder
from lessonlib.casework.head import Head, is_answered
from lessonlib.casework.latest import Latest
from lessonlib.data.questions import LEAST_TO_JUDGE, Questions, shown
from lessonlib.experiments.intervals import Interval, mean_interval, share_interval
from lessonlib.nn.arrays import Array
from lessonlib.nn.decisions import abstain_threshold, answer_costs, require_costs
from lessonlib.nn.metrics import indicators

LEAST_GROUPS = 30 * len(FIFTHS)  # so that 30 are tested
DEFAULTS = {"wrong_cost": 3, "abstain_cost": 1, "encoder": WORDS}


class Study:
    """It keeps no result that could go stale: each is worked out from the questions and the
    settings as they are now, and the head is fitted again when the questions or the encoder change.
    """

    wrong_cost: float
    abstain_cost: float
    encoder: str

    def __init__(self, source: Questions | CaseFolder, settings: dict[str, Any]) -> None:
        self.source = source
        self._tries: dict[tuple[Any, ...], tuple[dict[str, Any], Trial, Trial]] = {}
        self._fitted = Latest[Fitted]()
        self._use(settings)

    def _use(self, settings: dict[str, Any]) -> None:
        costs = settings["wrong_cost"], settings["abstain_cost"]
        require_costs(*costs)
        if not any(costs):
            raise ValueError("A wrong answer or an abstention must cost something.")
        self.wrong_cost, self.abstain_cost, self.encoder = *costs, str(settings["encoder"])

    def set(self, **settings: Any) -> None:
        """Change a cost or the encoder. A case's folder remembers the change."""
        self._use({name: getattr(self, name) for name in DEFAULTS} | settings)
        if isinstance(self.source, CaseFolder):
            self.source.update(settings={name: getattr(self, name) for name in DEFAULTS})

    @property
    def questions(self) -> Questions:
        return self.source.current() if isinstance(self.source, CaseFolder) else self.source

    @property
    def name(self) -> str:
        return self.questions.name

    @property
    def fitted(self) -> Fitted:
        wanted = self.questions, self.encoder
        return self._fitted.get(wanted, lambda: self._noted(fit_and_try(*wanted)))

    def _noted(self, fitted: Fitted) -> Fitted:
        about = {
            "file": fitted.questions.name,
            "questions": fitted.groups,
            "mended": len(fitted.questions.mended),
            "encoder": self.encoder.rpartition("/")[2],
        }
        key = *about.values(), fitted.test.confidence.tobytes()
        self._tries.pop(key, None)  # the latest comes last
        self._tries[key] = about, fitted.validation, fitted.test
        return fitted

    @property
    def parts(self) -> dict[str, list[int]]:
        return self.fitted.parts

    @property
    def head(self) -> Classifier:
        return self.fitted.head

    @property
    def validation(self) -> Trial:
        return self.fitted.validation

    @property
    def test(self) -> Trial:
        return self.fitted.test

    @property
    def latency_ms(self) -> tuple[float, float]:
        return self.fitted.latency_ms

    @property
    def baseline(self) -> Interval:
        return share_of(self.fitted.commonest_is_right)

    @property
    def threshold(self) -> float:
        return self._threshold(self.validation)

    def _threshold(self, tuned: Trial) -> float:
        return abstain_threshold(tuned.confidence, tuned.right, self.wrong_cost, self.abstain_cost)

    def _costs(self, answered: Array | bool, right: Array) -> Array:
        return answer_costs(answered, right, self.wrong_cost, self.abstain_cost)

    @property
    def _most(self) -> float:
        return max(self.wrong_cost, self.abstain_cost)

    @property
    def too_thin(self) -> bool:
        return self.fitted.groups < LEAST_GROUPS

    @property
    def verdict(self) -> str:
        if self.too_thin:
            return (
                f"The data is too thin to judge: {len(self.questions.texts):,} rows hold "
                f"{self.fitted.groups} different questions, with rewordings counted as one. "
                f"Collect at least {LEAST_GROUPS}."
            )
        answered = is_answered(self.test.confidence, self.threshold)
        if not answered.any():
            return "At these costs, no answer is safe enough. Keep passing questions to people."
        ours, most = self._costs(answered, self.test.right), self._most
        cost, lazy = mean_interval(ours, 0, most), self._costs(True, self.fitted.commonest_is_right)
        if lazy.mean() < self.abstain_cost:
            gap = mean_interval(ours - lazy, -self.wrong_cost, most)
            return _against("always giving the commonest answer", lazy.mean(), cost, gap)
        return against_a_person(cost, self.abstain_cost)

    def evidence(self) -> list[dict[str, str]]:
        if self.too_thin:
            return [{"measure": "accuracy", "result": "too few test questions to say"}]
        right, answered = self.test.right, is_answered(self.test.confidence, self.threshold)
        accuracy = "accuracy (every tag right)" if self.head.multi_label else "accuracy"
        measures = {
            "baseline: the commonest answer": self.baseline,
            f"{accuracy} if it always answers": share_of(right),
            "coverage at the threshold": share_of(answered),
            f"{accuracy} of the answers given": share_of(right[answered]),
        }
        return [{"measure": name, "result (95% interval)": str(v)} for name, v in measures.items()]

    def history(self) -> list[dict[str, Any]]:
        """A row for each file, set of mends and encoder that was tried, at the present costs."""
        self.fitted  # noqa: B018  (the present one is among them)
        rows = []
        for about, tuned, test in self._tries.values():
            costs = self._costs(is_answered(test.confidence, self._threshold(tuned)), test.right)
            cost = mean_interval(costs, 0, self._most)
            scores = {"test accuracy": str(share_of(test.right)), "test cost": cost.in_units()}
            thin = about["questions"] < LEAST_GROUPS
            rows.append(about | (dict.fromkeys(scores, "too few") if thin else scores))
        return rows

    def per_class(self) -> list[dict[str, Any]]:
        """Largest class first, without abstaining."""
        counts = self.questions.counts
        classes = [name for name, _ in counts.most_common()]
        said, true = (
            indicators(side, classes).T for side in (self.test.predicted, self.test.labels)
        )
        rows, thin = [], self.too_thin
        for name, claimed, present in zip(classes, said, true, strict=True):
            scores = {"precision": share_of(present[claimed]), "recall": share_of(claimed[present])}
            judged = counts[name] >= LEAST_TO_JUDGE and not thin
            rows.append(
                {"class": name, "tested": str(present.sum())}
                | {
                    measure: str(value) if judged else "too few"
                    for measure, value in scores.items()
                }
            )
        return rows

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

    @property
    def finished_head(self) -> Head:
        return Head(self.head, self.threshold, self.questions.name)

    def answer(self, texts: list[str]) -> list[dict[str, Any]]:
        return self.finished_head.answer(texts)

    def __repr__(self) -> str:
        return f"From {self.questions.name}. {self.verdict}"


def _against(rival: str, theirs: float, cost: Interval, gap: Interval) -> str:
    outcome = "Cheaper" if gap.high < 0 else "Dearer" if gap.low > 0 else "Not clearly cheaper"
    return f"{outcome} than {rival}: {cost.in_units()} per question, against {theirs:.3g}."


def against_a_person(cost: Interval, abstain_cost: float) -> str:
    gap = Interval(*(value - abstain_cost for value in cost))
    return _against("passing every question to a person", abstain_cost, cost, gap)


def share_of(hits: Array) -> Interval:
    return share_interval(int(hits.sum()), len(hits))


def study(
    questions: Questions | CaseFolder,
    wrong_cost: float | None = None,
    abstain_cost: float | None = None,
    encoder: str | None = None,
) -> Study:
    """What is not given is as the lesson's controls last set it, or else 3, 1 and "words"."""
    given = zip(DEFAULTS, (wrong_cost, abstain_cost, encoder), strict=True)
    kept = questions["settings"] if isinstance(questions, CaseFolder) else {}
    result = Study(questions, DEFAULTS | kept | {name: v for name, v in given if v is not None})
    if isinstance(questions, Questions):
        result.fitted  # noqa: B018  (so that a fault shows here, not at the first use)
    return result
