"""Mark a class: marks.csv for the teacher, and summary.html without names."""

import os
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lessonlib.classroom.kernel import Limits
from lessonlib.classroom.marking import STATUSES, Mark, mark
from lessonlib.classroom.outline import marked_tasks
from lessonlib.classroom.submissions import Submission, collect
from lessonlib.data.spreadsheets import csv_bytes, write_new
from lessonlib.markup import Html, heading, page, paragraph, table
from lessonlib.progress import with_progress

Marked = list[tuple[Submission, dict[str, Mark]]]


def _mark_safely(
    submission: Submission, lesson: Path, limits: Limits
) -> tuple[Submission, dict[str, Mark]]:
    if not submission.problem:
        try:
            return submission, mark(submission.path, lesson, limits)
        except Exception as error:  # whatever one notebook does, the rest of the class is marked
            submission = submission._replace(problem=f"Marking failed: {error!r:.200}")
    return submission, dict.fromkeys(marked_tasks(lesson), Mark("could not run"))


def marks_rows(marked: Marked, folder: Path) -> Iterator[list[object]]:
    yield ["learner", "file", *STATUSES, *marked[0][1], "notes"]
    for submission, marks in marked:
        statuses = [each.status for each in marks.values()]
        notes = [
            f"{name}: {m.mistake or m.note}" for name, m in marks.items() if m.mistake or m.note
        ]
        file, totals = submission.path.relative_to(folder).as_posix(), map(statuses.count, STATUSES)
        yield [
            submission.learner,
            file,
            *totals,
            *statuses,
            submission.problem or " | ".join(notes),
        ]


def summary(marked: Marked, lesson: Path) -> Html:
    ran = [marks for submission, marks in marked if not submission.problem]
    places = marked_tasks(lesson)
    content = heading(f"Class summary: {lesson.stem.replace('_', ' ')}", 1) + paragraph(
        f"{len(ran)} of {len(marked)} submissions could be run. All counts below are of those."
    )
    if not ran:
        return content
    mistakes = Counter((name, m.mistake) for marks in ran for name, m in marks.items() if m.mistake)
    reteach = [
        {
            "how many": f"{count} of {len(ran)}",
            "misconception": mistake,
            "exercise": name,
            "section to reteach": places[name].section,
            "preset to show": places[name].preset,
        }
        for (name, mistake), count in mistakes.most_common()
    ]
    content += heading("Commonest misconceptions")
    content += table(reteach) if reteach else paragraph("No known misconception came up.")
    rates = []
    for name, place in places.items():
        counts = Counter(marks[name].status for marks in ran)
        rate = f"{counts['passed'] / len(ran):.0%}"
        rates.append(
            {"exercise": name, "pass rate": rate}
            | {s: counts[s] for s in STATUSES}
            | {"section": place.section}
        )
    return content + heading("Each exercise") + table(rates)


def grade(
    folder: Path, out: Path, lesson: Path | None, limits: Limits, workers: int | None = None
) -> str:
    """Write the two files, and say what was done."""
    marks_file, summary_file = out / "marks.csv", out / "summary.html"
    if marks_file.exists() or summary_file.exists():
        raise FileExistsError(
            f"{out} already holds marks, which you may have edited. Choose another --out."
        )
    chosen, submissions = collect(folder, lesson, ignore=out)
    if not submissions:
        raise ValueError(f"{folder} is empty.")
    out.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(workers or os.cpu_count()) as pool:
        results = pool.map(lambda each: _mark_safely(each, chosen, limits), submissions)
        marked = list(with_progress(results, "Marking", len(submissions)))
    write_new(marks_file, csv_bytes(marks_rows(marked, folder)))
    write_new(summary_file, page("Class summary", summary(marked, chosen)).encode())
    skipped = sum(bool(submission.problem) for submission, _ in marked)
    return (
        f"Marked {len(marked) - skipped} of {len(marked)} submissions of {chosen.stem}: "
        f"see {marks_file} and {summary_file}."
    )
