"""Score an assistant's replies against labelled questions."""

from collections.abc import Sequence

import numpy as np

from lessonlib.assistant.pipeline import Assistant, Writer
from lessonlib.assistant.verification import sentences
from lessonlib.data.records import Question
from lessonlib.nn.metrics import ratio
from lessonlib.progress import with_progress


def evaluate(
    assistant: Assistant,
    questions: Sequence[Question],
    accept: float | None = None,
    writer: Writer | None = None,
) -> dict[str, float]:
    """Coverage is a share of all questions. The next three are shares of the answers given.

    Grounded means that every sentence stands word for word in the cited passage: a strict test,
    but one that does not let the verifier mark its own work. A hallucination is an answer that is
    not grounded, or that is given to a question which no passage covers.
    """
    rows = []
    for question in with_progress(questions, "Answering"):
        reply = assistant.ask(question.text, accept, writer)
        cited, covered = reply.passage, question.passage is not None
        right = question.passage is not None and cited == assistant.passages[question.passage]
        grounded = cited is not None and all(part in cited.text for part in sentences(reply.text))
        rows.append([cited is not None, right, grounded, covered, reply.retried])
    answered, right_passage, word_for_word, in_scope, retried = np.array(rows, bool).T
    return {
        "coverage": answered.mean(),
        "accuracy": ratio(right_passage.sum(), answered.sum()),
        "groundedness": ratio(word_for_word.sum(), answered.sum()),
        "hallucination rate": ratio((answered & ~(word_for_word & in_scope)).sum(), answered.sum()),
        "out-of-scope recall": ratio((~answered & ~in_scope).sum(), (~in_scope).sum()),
        "retried": retried.mean(),
    }
