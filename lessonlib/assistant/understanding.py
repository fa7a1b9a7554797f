"""Before any search: can the question be read, and whose business is it?"""

from collections.abc import Container, Sequence

from lessonlib.assistant.classifier import Classifier, fit
from lessonlib.data.records import LabelledQuestion, Passage
from lessonlib.data.text import split_words

LONGEST_QUESTION = 500  # characters
LEAST_KNOWN = 1 / 3  # of a question's words


def objection(
    question: str, known_words: Container[str], source: str = "the handbook"
) -> str | None:
    """The reason for turning a question away unread, if there is one."""
    if len(question) > LONGEST_QUESTION:
        return f"That is over {LONGEST_QUESTION} characters. Please ask one short question."
    if not (words := split_words(question)):
        return "There is no question to read."
    if sum(word in known_words for word in words) < LEAST_KNOWN * len(words):
        return f"I know too few of these words. I can only answer in English, from {source}."
    return None


def fit_router(
    passages: Sequence[Passage], train: Sequence[LabelledQuestion], encoder: str
) -> Classifier | None:
    """A softmax over the departments, if there are several to choose from."""
    if len({passage.department for passage in passages}) < 2:
        return None
    examples = [(passage.searchable, passage.department) for passage in passages]
    examples += [(q.text, passages[q.passage].department) for q in train if q.passage is not None]
    return fit([text for text, _ in examples], [label for _, label in examples], encoder)
