"""Hand the lessons out to a learner's folder, and bring the ones there up to date."""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import nbformat
from filelock import FileLock
from nbformat import NotebookNode

from lessonlib import course, record
from lessonlib.classroom import first_release
from lessonlib.classroom.lessons import in_use
from lessonlib.classroom.matching import Handed, describe, digest, pair
from lessonlib.classroom.merging import Merge
from lessonlib.files import write_whole

FORMAT = 2
ASIDE = "Rename it to get a fresh copy."


class Left(Exception):
    """A file must stay as it is. The message says why."""


def _parse(content: bytes) -> NotebookNode:
    """A notebook of format 4.5 with valid cells. They get ids if a tool has dropped them."""
    try:
        raw = json.loads(content)
        notebook = nbformat.v4.to_notebook_json(raw)
        notebook.nbformat_minor = max(notebook.nbformat_minor, 5)
        _make_ids_unique(notebook.cells)
        cells = {"cells": notebook.cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}
        error = next(nbformat.validator.iter_validate(cells, relax_add_props=True), None)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as damage:
        raise Left("it is damaged, or is not a notebook.") from damage
    if error:
        raise Left(f"it is damaged ({error.message:.80}).")
    return notebook


def _make_ids_unique(cells: list[NotebookNode]) -> None:
    seen: set[str] = set()
    for position, cell in enumerate(cells):
        if not re.fullmatch(r"[\w-]{1,64}", cell.get("id") or "", re.ASCII) or cell.id in seen:
            cell.id = digest(f"{position} {cell.source}")
        seen.add(cell.id)


def fresh_copy(lesson: Path) -> NotebookNode:
    """The lesson with nothing of the author's runs, and with a list of its cells."""
    try:
        notebook = _parse(lesson.read_bytes())
    except Left as reason:
        raise Left(f"the course's own {lesson} cannot be used: {reason}") from reason
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
            for trace in ("execution", "collapsed", "scrolled"):
                cell.metadata.pop(trace, None)
    notebook.metadata.lessonlib = {
        "format": FORMAT,
        "lesson": lesson.stem,
        "version": digest(json.dumps(notebook.cells, sort_keys=True)),
        "cells": [describe(cell)._asdict() for cell in notebook.cells],
    }
    return notebook


def _handed(label: Any, lesson: Path) -> list[Handed]:
    """The cells that a notebook's label lists. Empty if it has none that can be read."""
    with suppress(KeyError, TypeError):
        if label["format"] > FORMAT:
            raise Left("it comes from a newer version of the course. Upgrade the package.")
        if label["lesson"] != lesson.stem:
            raise Left(f"it is a copy of {label['lesson']}. {ASIDE}")
        return [Handed(**cell) for cell in label["cells"]]
    return []


def _encode(notebook: NotebookNode) -> bytes:
    return (nbformat.v4.writes_json(notebook) + "\n").encode(errors="backslashreplace")


class Update:
    def __init__(self, folder: Path) -> None:
        self.folder, self.state = folder, folder / course.STATE
        self.backups = self.state / "backups" / time.strftime("%Y-%m-%d_%H%M%S")
        while self.backups.exists():
            self.backups = self.backups.with_name(self.backups.name + "+")
        self.copied: list[str] = []
        self.verdicts: list[tuple[float, list[record.Entry]]] = []

    def run(self) -> Iterator[str]:
        for original in [*course.lessons(), *course.sheets()]:
            try:
                yield from self._bring(original, self.folder / original.name)
            except (Left, OSError) as reason:
                yield f"Left {original.name} as it is: {reason}"
        known = {entry.get("task") for entry in record.entries(self.folder)}
        for _, news in sorted(self.verdicts, key=lambda saved: saved[0]):  # the latest work last
            record.append(self.folder, *(e for e in news if e.get("task", "") not in known))
        if self.copied:
            few = len(self.copied) <= 6
            yield f"New: {', '.join(self.copied) if few else f'{len(self.copied)} files'}"
        if self.backups.exists():
            yield f"The files as they were before are in {self.backups}"

    def _bring(self, original: Path, copy: Path) -> Iterator[str]:
        is_lesson = original.suffix == ".ipynb"
        fresh = _encode(fresh_copy(original)) if is_lesson else original.read_bytes()
        # What was last handed out: a sheet cannot say so itself, and some tools drop metadata.
        last = self.state / "handed-out" / original.name
        before = last.read_bytes() if last.exists() else b""
        if not os.path.lexists(copy):
            write_whole(copy, fresh)
            self.copied.append(copy.name)
            if before:
                yield f"{copy.name} was missing. If you renamed it: only that name gets updates."
        elif is_lesson:
            yield from self._update_lesson(original, copy, fresh, before)
        else:
            yield from self._update_sheet(copy, fresh, before)
        if before != fresh:
            last.parent.mkdir(exist_ok=True)
            write_whole(last, fresh)

    def _update_lesson(
        self, lesson: Path, copy: Path, fresh: bytes, before: bytes
    ) -> Iterator[str]:
        old, saved_at = copy.read_bytes(), copy.stat().st_mtime
        if old == fresh:
            return
        try:
            notebook, new = _parse(old), _parse(fresh)
        except Left as reason:
            raise Left(f"{reason} {ASIDE}") from reason
        label = notebook.metadata.get("lessonlib")
        if label == new.metadata.lessonlib:
            return
        handed, verdicts = _handed(label, lesson), []
        if not handed:
            first_release.upgrade(lesson.name, notebook.cells)
            handed = self._likeliest(lesson, notebook, [before, fresh])
            verdicts = first_release.verdicts(notebook.cells)
        merge = Merge(notebook.cells, handed, new.cells)
        notebook.cells, notebook.metadata.lessonlib = merge.cells, new.metadata.lessonlib
        _make_ids_unique(notebook.cells)
        self._replace(copy, old, _encode(notebook))
        if verdicts:
            self.verdicts.append((saved_at, [*verdicts, {"notebook": copy.name}]))
        counts = ", ".join(f"{count} {what}" for what, count in merge.counts.items())
        detail = f" (cells: {counts})" if counts else "" if merge.remarks else " (no text changed)"
        yield f"Updated {copy.name}{detail}"
        yield from (f"  {remark}" for remark in merge.remarks)

    def _likeliest(self, lesson: Path, notebook: NotebookNode, copies: list[bytes]) -> list[Handed]:
        """The version that a notebook with no label has most in common with."""
        versions = [first_release.handed_out(lesson.name)]
        for content in copies:
            with suppress(Left):
                versions.append([describe(cell) for cell in _parse(content).cells])
        cells = [describe(cell) for cell in notebook.cells]
        if not any(pair(cells, version) for version in versions):
            raise Left(f"it has nothing in common with that lesson. {ASIDE}")
        texts = {cell.digest for cell in cells}
        return min(versions, key=lambda version: len(texts ^ {cell.digest for cell in version}))

    def _update_sheet(self, copy: Path, fresh: bytes, before: bytes) -> Iterator[str]:
        old = copy.read_bytes()
        mine, new, last = (
            digest(text.decode("utf-8-sig", "replace")) for text in (old, fresh, before)
        )
        handed = last if before else first_release.sheet_digest(copy.name)
        if new in (mine, handed):
            return
        if mine == handed:
            self._replace(copy, old, fresh)
            yield f"Updated {copy.name}"
        else:
            beside = copy.with_stem(f"{copy.stem}-new-{new[:4]}")
            if not beside.exists():
                write_whole(beside, fresh)
            yield f"You and the course both changed {copy.name}. Yours stays, beside {beside.name}."

    def _replace(self, copy: Path, old: bytes, new: bytes) -> None:
        if in_use(copy):
            raise Left("it is open in Jupyter. Stop that server, and it is updated next time.")
        if not os.access(copy, os.W_OK):
            raise Left("it is read-only.")
        self.backups.mkdir(parents=True, exist_ok=True)
        write_whole(self.backups / copy.name, old)
        if copy.read_bytes() != old:
            raise Left("it was saved just now. It is updated next time.")
        write_whole(copy, new)


def update(folder: Path) -> list[str]:
    """Returns what changed, and what was left and why, as lines for the learner."""
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"{folder} is a file. Name a folder for your lessons.")
    if folder.resolve() == course.NOTEBOOKS.resolve():
        return ["These are the course's own files, so nothing is copied and no progress is kept."]
    try:
        (folder / course.STATE).mkdir(parents=True, exist_ok=True)
        with FileLock(folder / course.STATE / "lock"):  # a second update waits for the first
            return list(Update(folder).run())
    except OSError as error:
        if not any((folder / lesson.name).exists() for lesson in course.lessons()):
            raise
        return [f"Your lessons could not be updated, and are as you left them: {error}"]
