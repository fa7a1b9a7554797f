"""The handbook of an imaginary workplace, and questions about it. All of it is model-labelled."""

import csv
from importlib.resources import files

from lessonlib.data.records import Corpus, Passage, Question


def _rows(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader(files(__package__).joinpath(name).read_text("utf-8").splitlines()))


def off_topic() -> list[Question]:
    """Questions that no handbook covers: general knowledge, small talk, and some too vague."""
    lines = files(__package__).joinpath("off_topic_questions.txt").read_text("utf-8").splitlines()
    return [Question(text, family, category="off topic") for family, text in enumerate(lines)]


def handbook() -> Corpus:
    corpus = Corpus([Passage(**row) for row in _rows("handbook_passages.csv")], [], [], [])
    positions = {passage.title: position for position, passage in enumerate(corpus.passages)}
    for row in _rows("handbook_questions.csv"):
        question = Question(
            text=row["text"],
            family=int(row["family"]),
            passage=positions[row["passage"]] if row["passage"] else None,
            department=row["department"] or None,
            category=row["category"],
            answer=row["answer"] or None,
            tags=tuple(filter(None, row["tags"].split(";"))),
        )
        getattr(corpus, row["split"]).append(question)
    return corpus
