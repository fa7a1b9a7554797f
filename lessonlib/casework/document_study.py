"""An assistant over documents, tried on the learner's questions and priced at their costs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from lessonlib.assistant.documents import DocumentAssistant
from lessonlib.assistant.encoder import WORDS
from lessonlib.casework.expectations import Asked, expectations
from lessonlib.casework.fitting import Trial
from lessonlib.casework.head import is_answered
from lessonlib.casework.page import memo_page, save_page
from lessonlib.casework.study import against_a_person, share_of
from lessonlib.data.spreadsheets import write_new, xlsx_bytes
from lessonlib.experiments.intervals import mean_interval
from lessonlib.markup import Html, paragraph, table
from lessonlib.nn.arrays import Array
from lessonlib.nn.decisions import abstain_threshold, answer_costs, break_even, require_costs
from lessonlib.progress import with_progress

LEAST_QUESTIONS, LEAST_UNCOVERED = 20, 3
FOLDS = 5


class DocumentStudy:
    """Asks each question once. The threshold and the evidence then follow the costs."""

    def __init__(
        self,
        assistant: DocumentAssistant,
        questions: Asked,
        wrong_cost: float = 3,
        abstain_cost: float = 1,
        sheet: str | None = None,
    ) -> None:
        require_costs(wrong_cost, abstain_cost)
        self.assistant, self.wrong_cost, self.abstain_cost = assistant, wrong_cost, abstain_cost
        self.on_change: Callable[..., None] = lambda **_: None
        self.expected = expectations(questions, assistant.documents.sections, sheet)
        listed = (
            Path(questions).name if isinstance(questions, str | Path) else "the list of questions"
        )
        self.name = f"{assistant.documents.name}, with {listed}"
        rows = []
        for question, section, _, needs in with_progress(self.expected, "Asking"):
            reply = assistant.ask(question, accept=0)
            cited = {quote.passage for quote in reply.quotes}
            scores = [stage.score or 0 for stage in reply.stages if stage.name == "retrieve"]
            right = (
                bool(needs) and all(cited & some for some in needs) and cited <= set().union(*needs)
            )
            sources = "; ".join(quote.passage.source for quote in reply.quotes)
            rows.append((question, section, sources, min(scores) if cited else 0, right))
        texts, labels, said, confidence, rights = map(list, zip(*rows, strict=True))
        self.validation = Trial(texts, labels, said, np.array(confidence), np.array(rights))
        self.covered = np.array([bool(each.needs) for each in self.expected])

    def set(self, wrong_cost: float) -> None:
        require_costs(wrong_cost)
        self.wrong_cost = wrong_cost
        self.on_change(wrong_cost=wrong_cost)

    @property
    def too_thin(self) -> bool:
        uncovered = np.sum(~self.covered)
        return (
            len(self.covered) < LEAST_QUESTIONS
            or min(uncovered, self.covered.sum()) < LEAST_UNCOVERED
        )

    def _fitted_on(self, rows: Array | slice) -> float:
        costs, tried = (self.wrong_cost, self.abstain_cost), self.validation
        if self.too_thin:
            return break_even(*costs)
        return abstain_threshold(tried.confidence[rows], tried.right[rows], *costs)

    @property
    def threshold(self) -> float:
        return self._fitted_on(slice(None))

    def _thresholds(self) -> Array:
        """Cross-validated: each question meets a threshold that was fitted without it."""
        fold = np.arange(len(self.covered)) % FOLDS
        return np.array([self._fitted_on(fold != k) for k in range(FOLDS)])[fold]

    @property
    def answered(self) -> Array:
        return is_answered(self.validation.confidence, self._thresholds())

    @property
    def verdict(self) -> str:
        if self.too_thin:
            return (
                f"The data is too thin to judge. Different questions: {len(self.covered)}. "
                f"Not covered: {np.sum(~self.covered)}. Collect at least {LEAST_QUESTIONS}, with "
                f"{LEAST_UNCOVERED} or more that the documents cover and as many that they do not."
            )
        prices = self.wrong_cost, self.abstain_cost
        costs = answer_costs(self.answered, self.validation.right, *prices)
        return against_a_person(mean_interval(costs, 0, max(prices)), self.abstain_cost)

    def evidence(self) -> list[dict[str, str]]:
        answered, right = self.answered, self.validation.right
        measures = {
            "coverage: questions answered": answered,
            "accuracy of the answers given": right[answered],
            "covered questions cited rightly": (answered & right)[self.covered],
            "uncovered questions answered": answered[~self.covered],
        }
        return [
            {"measure": name, "count": f"{hits.sum()} of {len(hits)}"}
            | {"result (95% interval)": "too few" if self.too_thin else str(share_of(hits))}
            for name, hits in measures.items()
        ]

    def per_category(self) -> list[dict[str, Any]]:
        answered, right, rows = self.answered, self.validation.right, []
        categories = np.array([each.category for each in self.expected])
        for name in dict.fromkeys(categories):
            here = categories == name
            shares = {"coverage": answered[here], "accuracy": right[here & answered]}
            rows.append(
                {"category": name, "questions": here.sum()}
                | {
                    what: "too few" if self.too_thin else str(share_of(hits))
                    for what, hits in shares.items()
                }
            )
        return rows

    def outcomes(self) -> list[dict[str, Any]]:
        """A row for each question."""
        rows, judged = [], zip(*self.validation, self._thresholds(), self.answered, strict=True)
        for text, label, said, relevance, right, threshold, answered in judged:
            silence = "missed" if label else "rightly silent"
            rows.append(
                {
                    "question": text,
                    "expected": label or "(not covered)",
                    "best found": said,
                    "relevance": round(float(relevance), 2),
                    "threshold": round(float(threshold), 2) if threshold <= 1 else "never",
                    "outcome": ("right" if right else "wrong") if answered else silence,
                }
            )
        return rows

    def failures(self) -> list[dict[str, Any]]:
        """Wrong answers and covered questions that got none, the surest first."""
        rows = [row for row in self.outcomes() if row["outcome"] in ("wrong", "missed")]
        return sorted(rows, key=lambda row: -row["relevance"])

    def memo(self, title: str, decision: str) -> Html:
        helper, threshold, failures = self.assistant, self.threshold, self.failures()[:3]
        search = (
            "matching words"
            if helper.encoder == WORDS
            else f"{helper.encoder}, matching words and a reranker"
        )
        rule = f"answers from a relevance of {threshold:.3g}" if threshold <= 1 else "never answers"
        design = (
            f"It searches the documents with {search}, and quotes the best section. A sigmoid, "
            "fitted beforehand on other questions, gives the relevance. With a wrong answer "
            f"costing {self.wrong_cost:g} and an abstention {self.abstain_cost:g}, it {rule}."
        )
        limits = (
            "Each question was judged at a threshold fitted on the other questions. Right means "
            "that the expected section was cited, not that it is true or up to date. Questions "
            "written with the documents in sight are easier than real ones. It reads English only."
        )
        sections = {
            "The assistant that was tested": paragraph(design) + helper.documents.report(),
            "Evidence": table(self.evidence()) + table(self.per_category()),
            "The surest failures": table(failures) if failures else paragraph("None."),
            "Limits": paragraph(limits),
        }
        return memo_page(title, f"From {self.name}.", decision, self.verdict, sections)

    def save_memo(self, path: str | Path, title: str, decision: str) -> Path:
        return save_page(path, title, self.memo(title, decision))

    def save_outcomes(self, path: str | Path) -> Path:
        rows = [row | {"from": self.name} for row in self.outcomes()]
        return write_new(path, xlsx_bytes([list(rows[0]), *(list(row.values()) for row in rows)]))

    def __repr__(self) -> str:
        return f"From {self.name}. {self.verdict}"
