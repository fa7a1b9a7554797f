"""The assistant: understand, retrieve, generate, verify, then accept, retry or abstain."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from lessonlib.assistant.encoder import WORDS, model
from lessonlib.assistant.relevance import FirstSearch, SecondSearch
from lessonlib.assistant.verification import Verifier
from lessonlib.data.records import Corpus, Passage, Question
from lessonlib.data.text import split_words
from lessonlib.models.names import WRITER
from lessonlib.nn.activations import sigmoid
from lessonlib.nn.arrays import Array

LONGEST_QUESTION = 500  # characters
LEAST_KNOWN = 1 / 3  # of a question's words
LEAST_SUPPORT = 0.5
THRESHOLDS = np.linspace(0, 1, 51).round(2)
RETRY_FLOORS = [0.2, 0.1, 0.05, 0.02]

Writer = Callable[[str, Passage], str]


class Stage(NamedTuple):
    name: str
    activation: str
    score: float | None
    finding: str


@dataclass(frozen=True)
class Reply:
    text: str  # the answer, or the reason for giving none
    passage: Passage | None  # None when the assistant abstains
    stages: list[Stage]

    @property
    def retried(self) -> bool:
        return any(stage.name.startswith("retry") for stage in self.stages)


def quote(question: str, passage: Passage) -> str:
    return passage.text


def write_with_model(question: str, passage: Passage) -> str:
    """So small a model invents freely, unless it is asked to quote and its reply is begun."""
    request = (
        f"Handbook: {passage.text}\n\nQuestion: {question}\n\n"
        "Which sentence of the handbook answers the question?"
    )
    prompt, answer = model(WRITER).chat_prompt(request) + 'The handbook says: "', ""
    for piece in model(WRITER).stream(prompt, max_new_tokens=80):
        answer += piece
        if '"' in piece:
            break
    return answer.partition('"')[0].strip()


def should_retry(relevance: Array | float, accept: float, retry: float) -> Array:
    return np.less_equal(retry, relevance) & np.less(relevance, accept)


class Attempts(NamedTuple):
    """Both searches' top relevance for some labelled questions, and whether each was right."""

    relevance: Array  # (questions, 2); -1 where the question is turned away unread
    right: Array

    def outcomes(self, accept: float, retry: float) -> tuple[Array, Array]:
        """Which questions get an answer at these thresholds, and which of those are right."""
        used = should_retry(self.relevance[:, 0], accept, retry).astype(int)
        rows = np.arange(len(used))
        answered = self.relevance[rows, used] >= accept
        return answered, answered & self.right[rows, used]

    def cost(self, accept: float, retry: float, wrong: float, abstain: float) -> float:
        answered, right = self.outcomes(accept, retry)
        return float(np.mean(wrong * (answered & ~right) + abstain * ~answered))


class Assistant:
    """Fitted on a corpus's training questions, with its thresholds set on the validation ones.

    With the "words" encoder it quotes. With a model's name it also reranks, and writes its answers.
    """

    def __init__(
        self, corpus: Corpus, encoder: str = WORDS, wrong_cost: float = 3, abstain_cost: float = 1
    ) -> None:
        self.passages, train = corpus.passages, corpus.train
        self.first = FirstSearch(self.passages, train, encoder)
        self.second = SecondSearch(self.passages, train, encoder)
        self.verifier = Verifier([passage.text for passage in self.passages])
        self.writer: Writer = quote if encoder == WORDS else write_with_model
        tried = self.attempts(corpus.validation)
        self.accept, self.retry = min(
            product(THRESHOLDS.tolist(), RETRY_FLOORS),
            key=lambda cuts: tried.cost(cuts[0], cuts[1], wrong_cost, abstain_cost),
        )

    def attempts(self, questions: Sequence[Question]) -> Attempts:
        texts = [question.text[:LONGEST_QUESTION] for question in questions]
        found = [search(texts) for search in (self.first, self.second)]
        relevance = np.column_stack([sigmoid(each.logits[:, 0]) for each in found])
        relevance[[self._objection(question.text) is not None for question in questions]] = -1
        wanted = np.array([question.passage for question in questions])
        return Attempts(relevance, np.column_stack([f.positions[:, 0] == wanted for f in found]))

    def _objection(self, question: str) -> str | None:
        if len(question) > LONGEST_QUESTION:
            return f"That is over {LONGEST_QUESTION} characters. Please ask one short question."
        if not (words := split_words(question)):
            return "There is no question to read."
        known = self.second.router.encoder.vocabulary.words
        if sum(word in known for word in words) < LEAST_KNOWN * len(words):
            return "I know too few of these words. I can only answer in English, from the handbook."
        return None

    def ask(
        self, question: str, accept: float | None = None, writer: Writer | None = None
    ) -> Reply:
        accept = self.accept if accept is None else accept
        stages: list[Stage] = []

        def abstain(reason: str) -> Reply:
            return Reply(reason, None, [*stages, Stage("abstain", "", None, reason)])

        if objection := self._objection(question):
            return abstain(objection)
        shares = self.second.router.probabilities([question])[0]
        department = self.second.router.classes[shares.argmax()]
        stages.append(
            Stage("understand", "softmax", float(shares.max()), f"This is for {department}.")
        )

        for name, search in (("retrieve", self.first), ("retry: wider search", self.second)):
            found = search([question])
            passage, relevance = (
                self.passages[found.positions[0, 0]],
                float(sigmoid(found.logits[0, 0])),
            )
            stages.append(Stage(name, "sigmoid", relevance, f'Best passage: "{passage.title}".'))
            if not should_retry(relevance, accept, self.retry):
                break
        if relevance < accept:
            return abstain(f"I found no passage that clearly covers this. Please ask {department}.")

        for name, write in (("generate", writer or self.writer), ("retry: quote", quote)):
            answer = write(question, passage)
            stages.append(Stage(name, "softmax" if write is write_with_model else "", None, answer))
            support = self.verifier(answer, passage.text)
            verdict = "Supported" if support >= LEAST_SUPPORT else "Not supported"
            stages.append(Stage("verify", "sigmoid", support, f"{verdict} by the passage."))
            if support >= LEAST_SUPPORT:
                source = f'Source: {passage.department}, "{passage.title}".'
                return Reply(answer, passage, [*stages, Stage("accept", "", None, source)])
        return abstain("I could not write an answer that the passage supports.")
