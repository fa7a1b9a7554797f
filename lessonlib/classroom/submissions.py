"""Find who handed in what, in a folder as a learning platform exports it."""

from collections import Counter
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from lessonlib.classroom.lessons import lessons
from lessonlib.classroom.outline import marked_tasks, names_in, read_cells


class Submission(NamedTuple):
    learner: str
    path: Path
    lesson: Path | None = None
    worked_on: bool = False
    problem: str = ""  # why it cannot be run


def _identify(learner: str, path: Path, shipped: set[str]) -> Submission:
    try:
        code = [cell.source for cell in read_cells(path) if cell.kind == "code"]
    except (OSError, ValueError) as error:
        return Submission(learner, path, problem=f"Cannot be read: {error}.")
    names = set(names_in("\n".join(code)))
    lesson = max(lessons(), key=lambda lesson: len(names & set(marked_tasks(lesson))))
    if not names & set(marked_tasks(lesson)):
        return Submission(learner, path, problem="It has none of the course's exercises.")
    return Submission(learner, path, lesson, any(names_in(c) and c not in shipped for c in code))


def _visible(path: Path) -> bool:
    return not any(part.startswith(".") or part == "__MACOSX" for part in path.parts)


def collect(folder: Path, lesson: Path | None, ignore: Path) -> tuple[Path, list[Submission]]:
    """The lesson being marked, and at least one entry for every file or folder in `folder`."""
    if not folder.is_dir():
        raise NotADirectoryError(f"{folder} is not a folder. If it is a zip file, unpack it first.")
    shipped = {cell.source for each in lessons() for cell in read_cells(each)}
    entries = [
        e
        for e in sorted(folder.iterdir())
        if _visible(Path(e.name)) and e.resolve() != ignore.resolve()
    ]
    found = []
    for entry in entries:
        if entry.is_dir():
            files = [
                f
                for f in sorted(entry.rglob("*"))
                if f.is_file() and _visible(f.relative_to(entry))
            ]
            empty = Submission(entry.name, entry, problem="The folder is empty.")
            found += [_identify(entry.name, file, shipped) for file in files] or [empty]
        else:
            found.append(_identify(entry.stem, entry, shipped))

    if lesson is None:
        votes = Counter((each.worked_on, each.lesson) for each in found if each.lesson)
        if not votes:
            raise ValueError(f"{folder} holds no notebook of this course.")
        ranked = sorted(votes, key=lambda vote: (vote[0], votes[vote]), reverse=True)
        if (
            len(ranked) > 1
            and ranked[0][0] == ranked[1][0]
            and votes[ranked[0]] == votes[ranked[1]]
        ):
            tied = " and ".join(vote[1].stem for vote in ranked[:2])
            raise ValueError(f"{tied} were handed in equally often. Choose one with --lesson.")
        lesson = ranked[0][1]

    kept = []
    for _, group in groupby(found, key=lambda each: each.path.relative_to(folder).parts[0]):
        theirs = list(group)
        matching = [each for each in theirs if each.lesson == lesson]
        if not matching:
            first = max(theirs, key=lambda each: (bool(each.lesson), each.path.suffix == ".ipynb"))
            wrong = (
                f"This is another lesson: {first.lesson.stem}." if first.lesson else first.problem
            )
            matching = [first._replace(problem=wrong)]
        kept += [each for each in matching if each.worked_on] or matching[:1]
    return lesson, kept
