"""Two ways to find a question's passage, each with a sigmoid head that says "is this the one?"."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lessonlib.assistant.classifier import fit
from lessonlib.assistant.encoder import WORDS
from lessonlib.assistant.retrieval import RERANKED, Index, combine, index
from lessonlib.data.records import Passage, Question
from lessonlib.models.names import RERANKER
from lessonlib.nn.arrays import Array
from lessonlib.nn.heads import SigmoidHead

FOLDS = 3


class Found(NamedTuple):
    """The best few passages for each question, most relevant first: (questions, candidates)."""

    positions: Array
    logits: Array


def _candidates(search: Index, questions: Sequence[str]) -> tuple[Array, Array]:
    """The top passages' positions, and for each its evidence and its lead over the best rival."""
    evidence = search.evidence(questions)
    scores = combine(evidence)
    positions = np.argsort(-scores, axis=-1, kind="stable")[:, :RERANKED]
    rows = np.arange(len(questions))[:, None]
    ranked_by = [scores[rows, positions]]
    if search.reranker:
        ranked_by.append(search.second_opinions(questions, positions))
    leads = []
    for score in ranked_by:
        runner_up, best = np.sort(score, axis=-1)[:, -2:].T[..., None]
        leads.append(score - np.where(score == best, runner_up, best))
    return positions, np.dstack([evidence[rows, positions], *ranked_by, *leads])


def _fit_head(positions: Array, features: Array, questions: Sequence[Question]) -> SigmoidHead:
    right = positions == np.array([q.passage for q in questions])[:, None]
    return SigmoidHead(features.reshape(right.size, -1), right.ravel())


def _judged(head: SigmoidHead, positions: Array, features: Array) -> Found:
    logits = head.logits(features)
    order = np.argsort(-logits, axis=-1, kind="stable")
    return Found(*(np.take_along_axis(table, order, axis=-1) for table in (positions, logits)))


class FirstSearch:
    """Match the question against the passages themselves. A pretrained encoder brings reranking."""

    def __init__(
        self, passages: Sequence[Passage], train: Sequence[Question], encoder: str
    ) -> None:
        reranker = None if encoder == WORDS else RERANKER
        self.index = index([passage.searchable for passage in passages], encoder, reranker)
        self.head = _fit_head(*_candidates(self.index, [q.text for q in train]), train)

    def __call__(self, questions: Sequence[str]) -> Found:
        return _judged(self.head, *_candidates(self.index, questions))


class _Experience:
    """What answered questions add: other words for each passage, and a router."""

    def __init__(
        self, passages: Sequence[Passage], answered: Sequence[Question], encoder: str
    ) -> None:
        texts = [passage.searchable for passage in passages]
        covered = [question for question in answered if question.passage is not None]
        self.router = fit(
            texts + [q.text for q in covered],
            [p.department for p in passages] + [q.department for q in covered],
            encoder,
        )
        for question in covered:
            texts[question.passage] += f" {question.text}"  # type: ignore[index]
        self.index = index(texts, encoder)
        self._departments = np.array([self.router.classes.index(p.department) for p in passages])

    def candidates(self, questions: Sequence[str]) -> tuple[Array, Array]:
        positions, features = _candidates(self.index, questions)
        shares = self.router.probabilities(questions)
        return positions, np.dstack(
            [features, np.take_along_axis(shares, self._departments[positions], -1)]
        )


class SecondSearch:
    """The retry: also match earlier questions about each passage, and weigh its department."""

    def __init__(
        self, passages: Sequence[Passage], train: Sequence[Question], encoder: str
    ) -> None:
        # The head must learn from questions that the search has not seen, as it will meet them.
        parts, order = [], []
        for fold in range(FOLDS):
            held_out = [q for q in train if q.family % FOLDS == fold]
            rest = _Experience(passages, [q for q in train if q.family % FOLDS != fold], encoder)
            parts.append(rest.candidates([q.text for q in held_out]))
            order += held_out
        positions, features = (np.concatenate(side) for side in zip(*parts, strict=True))
        self.head = _fit_head(positions, features, order)
        self._experience = _Experience(passages, train, encoder)
        self.router = self._experience.router

    def __call__(self, questions: Sequence[str]) -> Found:
        return _judged(self.head, *self._experience.candidates(questions))
