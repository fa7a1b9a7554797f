"""A study as files to hand on: a one-page memo, and the predictions."""

from collections.abc import Mapping
from pathlib import Path

from lessonlib.assistant.classifier import TAG_THRESHOLD
from lessonlib.assistant.encoder import WORDS
from lessonlib.casework.discovery import designs_for
from lessonlib.casework.fitting import FIFTHS
from lessonlib.casework.page import memo_page, save_page
from lessonlib.casework.study import Study
from lessonlib.data.questions import shown
from lessonlib.data.spreadsheets import csv_bytes, unused_name, write_new, xlsx_bytes
from lessonlib.markup import Html, paragraph, table
from lessonlib.progress import with_progress

__all__ = ["memo", "save_memo", "save_predictions", "unused_name"]

CLASSES_SHOWN = 6
COLUMNS = (
    "row", "question", "prediction", "confidence", "decision", "label", "used for",
    "right or wrong", "file",
)  # fmt: skip


def _design(study: Study) -> Html:
    head, threshold = study.head, study.threshold
    features = "counts of words, word pairs and word pieces"
    if head.encoder.name != WORDS:
        features += f", and the vector from {head.encoder.name}, which was not trained further"
    output = f"a softmax over {len(head.classes)} labels"
    if head.multi_label:
        output = (
            f"a sigmoid for each of {len(head.classes)} tags; "
            f"a tag is given from {TAG_THRESHOLD:g}, before calibration"
        )
    rule = "never answers"
    if threshold <= 1:
        rule = f"answers from a confidence of {threshold:.3g}, but never to gibberish"
    return paragraph(
        f"The encoder gives {features}. The head is one linear layer, then {output}. Its "
        f"temperature is {head.temperature:.2f}. With a wrong answer costing {study.wrong_cost:g} "
        f"and an abstention {study.abstain_cost:g}, it {rule}."
    )


def _counts(study: Study) -> str:
    rows, different = len(study.questions.texts), study.fitted.groups
    train, tuned, tested = (len(study.parts[name]) for name in ("train", "validation", "test"))
    shares = ""
    if different >= len(FIFTHS):  # fewer are split by row
        shares = (
            f": {different - tuned - tested:,} to train on, {tuned:,} to set the temperature and "
            f"threshold, and {tested:,} to test"
        )
    counts = (
        f"The file has {rows:,} labelled rows. With repeats and rewordings counted as one, they "
        f"hold {different:,} different questions{shares}."
    )
    if rows == different:
        return counts
    counts += (
        f" In rows, that is {train:,} for training, rewordings included, and one for each of the "
        f"{tuned + tested:,} questions held out."
    )
    if unused := rows - train - tuned - tested:
        counts += (
            f" That leaves {unused:,} unused: repeats, conflicting labels or rewordings of "
            "held-out questions."
        )
    return counts


def _evidence(study: Study) -> Html:
    content = paragraph(
        f"{_counts(study)} "
        f"One answer takes {study.latency_ms[0]:.1f} ms "
        f"(95th percentile {study.latency_ms[1]:.1f} ms) on the machine that wrote this."
    )
    classes = study.per_class()
    content += table(study.evidence()) + table(classes[:CLASSES_SHOWN])
    if len(classes) > CLASSES_SHOWN:
        content += paragraph(f"These are the {CLASSES_SHOWN} largest of {len(classes)} classes.")
    if errors := study.worst_errors(3):
        content += paragraph("The errors that it was surest of:") + table(errors)
    return content


def _limits(study: Study) -> Html:
    limits = (
        "The test questions come from the same file as the training ones. Questions that mean the "
        "same in other words can flatter the result, unless a column groups them; so can picking "
        "the best of several set-ups. Off-topic questions were not tested. The head labels "
        "questions; it does not answer them."
    )
    return paragraph(" ".join([limits, *study.questions.warnings]))


def memo(study: Study, title: str, kinds: Mapping[str, str], decision: str) -> Html:
    """`kinds` maps example questions to their kinds; `decision` is the author's own conclusion."""
    designs = "Question types, and a first design for each"
    sections = {designs: table(designs_for(kinds))} if kinds else {}
    sections |= {
        "The model that was tested": _design(study),
        "Evidence": _evidence(study),
        "Limits": _limits(study),
    }
    return memo_page(title, study.questions.source, decision, study.verdict, sections)


def save_memo(
    study: Study,
    path: str | Path,
    title: str,
    kinds: Mapping[str, str],
    decision: str,
    overwrite: bool = False,
) -> Path:
    return save_page(path, title, memo(study, title, kinds, decision), overwrite)


def save_predictions(study: Study, path: str | Path, overwrite: bool = False) -> Path:
    """Every question in the file, as xlsx or CSV. Only rows used for "test" are evidence."""
    writers = {".xlsx": xlsx_bytes, ".csv": csv_bytes}
    if (suffix := Path(path).suffix.lower()) not in writers:
        raise ValueError(f"{path} must end in .xlsx or .csv.")
    questions = study.questions
    used = {questions.rows[p]: name for name, positions in study.parts.items() for p in positions}
    labels = dict(zip(questions.rows, map(shown, questions.labels), strict=True))
    texts = questions.by_row
    numbers = sorted(texts)
    rows: list[list[object]] = [list(COLUMNS)]
    for row, answer in zip(numbers, study.answer([texts[row] for row in numbers]), strict=True):
        label, said = labels.get(row, ""), answer["prediction"]
        outcome = ("right" if said == label else "wrong") if label and said else ""
        rows.append(
            [row, *answer.values(), label, used.get(row, "left out"), outcome, questions.name]
        )
    return write_new(path, writers[suffix](with_progress(rows, "Writing rows")), overwrite)
