"""A study as files to hand on: a one-page memo, and the predictions."""

from collections.abc import Mapping
from itertools import count
from pathlib import Path

from lessonlib.casework.discovery import designs_for
from lessonlib.casework.study import Study, shown
from lessonlib.data.spreadsheets import csv_bytes, write_new, xlsx_bytes
from lessonlib.markup import Html, card, heading, page, paragraph, table
from lessonlib.progress import with_progress

CLASSES_SHOWN = 6


def memo(study: Study, title: str, kinds: Mapping[str, str], decision: str) -> Html:
    """`kinds` maps example questions to their kinds; `decision` is the author's own conclusion."""
    sizes = {name: len(positions) for name, positions in study.parts.items()}
    rule = (
        "never answers"
        if study.threshold > 1
        else f"answers from a confidence of {study.threshold:.2f}"
    )
    content = (
        heading(title, 1)
        + card("Decision", decision, "note")
        + card("What the test found", study.verdict)
    )
    if kinds:
        content += heading("Question types") + table(designs_for(kinds))
    content += heading("Design") + paragraph(
        f'{study.questions.head} The encoder is "{study.head.encoder.name}". With a wrong answer '
        f"costing {study.wrong_cost:g} and an abstention {study.abstain_cost:g}, the head {rule}. "
        f"Its temperature is {study.head.temperature:.2f}."
    )
    content += heading("Evidence") + paragraph(
        f"Trained on {sizes['train']:,} questions, "
        f"calibrated and thresholded on {sizes['validation']:,}, "
        f"tested on {sizes['test']:,}. One answer takes {study.latency_ms[0]:.1f} ms "
        f"(95th percentile {study.latency_ms[1]:.1f} ms) on the machine that wrote this."
    )
    classes = study.per_class()
    content += table(study.evidence()) + table(classes[:CLASSES_SHOWN])
    if len(classes) > CLASSES_SHOWN:
        content += paragraph(f"These are the {CLASSES_SHOWN} largest of {len(classes)} classes.")
    if errors := study.worst_errors(3):
        content += paragraph("The errors that it was surest of:") + table(errors)
    limits = (
        "The test questions come from the same file as the training ones, so rewordings of one "
        "question flatter the result. Off-topic questions were not tested. The head labels "
        "questions; it does not answer them."
    )
    return content + heading("Limits") + paragraph(" ".join([limits, *study.questions.warnings]))


def save_memo(
    study: Study,
    path: str | Path,
    title: str,
    kinds: Mapping[str, str],
    decision: str,
    overwrite: bool = False,
) -> Path:
    return write_new(path, page(title, memo(study, title, kinds, decision)).encode(), overwrite)


def save_predictions(study: Study, path: str | Path, overwrite: bool = False) -> Path:
    """Every question in the file, as xlsx or CSV. Only rows used for "test" are evidence."""
    writers = {".xlsx": xlsx_bytes, ".csv": csv_bytes}
    if (suffix := Path(path).suffix.lower()) not in writers:
        raise ValueError(f"{path} must end in .xlsx or .csv.")
    questions = study.questions
    used = {questions.rows[p]: name for name, positions in study.parts.items() for p in positions}
    labels = dict(zip(questions.rows, map(shown, questions.labels), strict=True))
    texts = dict(
        sorted(
            (dict(zip(questions.rows, questions.texts, strict=True)) | questions.unlabelled).items()
        )
    )
    rows: list[list[object]] = [
        ["row", "question", "prediction", "confidence", "decision", "label", "used for"]
    ]
    for row, answer in zip(texts, study.answer(list(texts.values())), strict=True):
        rows.append([row, *answer.values(), labels.get(row, ""), used.get(row, "left out")])
    return write_new(path, writers[suffix](with_progress(rows, "Writing rows")), overwrite)


def unused_name(path: str | Path) -> Path:
    """memo.html, or else memo-2.html, and so on."""
    path = Path(path)
    names = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in count(1))
    return next(name for name in names if not name.exists())
