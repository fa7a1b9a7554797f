"""The folder that remembers a learner's case: the file, how to read it, and what they set."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from lessonlib.data.columns import Layout
from lessonlib.data.own import LARGER_SAMPLE, SAMPLE, Mends, questions_in
from lessonlib.data.questions import Questions
from lessonlib.data.refusal import Refusal
from lessonlib.data.sheets import SUFFIXES, Sheet, read_sheets
from lessonlib.data.spreadsheets import unused_name, write_new
from lessonlib.files import write_whole

FORMAT = 1
SAMPLES = {"The sample": SAMPLE, "The larger sample": LARGER_SAMPLE}
NEW_CASE: dict[str, Any] = {
    "format": FORMAT,
    "file": "The sample",  # or a path from the notebook's folder
    "refused": "",  # why the latest upload did not arrive
    "layouts": {},  # by file
    "mends": {},  # by file
    "mended": {},  # mends that belong to no file
    "settings": {},
    "title": "",
    "decisions": {},  # by file
    "decision": "",  # one that belongs to no file yet
}


class CaseFolder:
    """Stands in for the `Questions` of whichever file is chosen now.

    Everything is read from disk when asked for, so a new kernel sees the same, and so does an
    object left over from an earlier run of a cell. Nothing is written until something is chosen.
    """

    def __init__(self, path: str | Path = "my_case") -> None:
        self.path = Path(path).absolute()

    def __getitem__(self, key: str) -> Any:
        return self._notes()[key]

    def _notes(self) -> dict[str, Any]:
        file = self.path / "case.json"
        try:
            notes = NEW_CASE | json.loads(file.read_bytes())
        except FileNotFoundError:
            return NEW_CASE
        except (ValueError, TypeError) as error:
            raise Refusal(f"{file} is damaged. Mend it, or rename it to start afresh.") from error
        if notes["format"] != FORMAT:
            raise Refusal(f"{file} is from a newer version of the course. Upgrade to open it.")
        return notes

    def update(self, **changes: Any) -> None:
        notes = json.dumps(self._notes() | changes, indent=1)
        self.path.mkdir(exist_ok=True)
        write_whole(self.path / "case.json", notes.encode())

    def files(self) -> list[str]:
        """The samples, the uploads, and the spreadsheets beside the notebook."""
        found = [*sorted(self.path.glob("*")), *sorted(self.path.parent.glob("*"))]
        names = [
            path.relative_to(self.path.parent).as_posix()
            for path in found
            if path.suffix.lower() in SUFFIXES and not path.name.startswith(("~$", "."))
        ]
        return list(dict.fromkeys([*SAMPLES, *names, self["file"]]))

    def choose(self, file: str) -> None:
        self.update(file=file, refused="")

    def keep(self, name: str, content: bytes) -> None:
        """Store an upload and choose it. An earlier one of that name stays as it is."""
        self.path.mkdir(exist_ok=True)
        wanted = self.path / safe_name(name)
        copies = (p for p in self.path.iterdir() if p.name.startswith(wanted.stem) and p.is_file())
        pattern = rf"{re.escape(wanted.stem)}(-\d+)?{re.escape(wanted.suffix)}"
        same = [p for p in copies if re.fullmatch(pattern, p.name) and p.read_bytes() == content]
        kept = same[0] if same else write_new(unused_name(wanted), content)
        self.choose(f"{self.path.name}/{kept.name}")

    @property
    def file(self) -> Path:
        return SAMPLES.get(self["file"]) or self.path.parent / self["file"]

    @property
    def choices(self) -> dict[str, Any]:
        """The fields of a `Layout` that were picked for this file, and its "tag_separator"."""
        return self["layouts"].get(self["file"], {})

    def pick(self, choices: Mapping[str, Any]) -> None:
        self.update(layouts=self["layouts"] | {self["file"]: dict(choices)})

    @property
    def mends(self) -> Mends:
        """This file's own. Until it has any it borrows all, so that adding rows loses no work."""
        notes = self._notes()
        if notes["file"] in notes["mends"]:
            return notes["mends"][notes["file"]]
        borrowed: dict[str, Any] = {}
        for mends in [notes["mended"], *notes["mends"].values()]:
            borrowed |= {text: borrowed.get(text, {}) | new for text, new in mends.items()}
        return borrowed

    def set_mends(self, mends: Mends) -> None:
        self.update(mends=self["mends"] | {self["file"]: mends})

    def decide(self, subject: str, title: str, decision: str) -> None:
        """With no `subject`, the decision waits for the next one that has none."""
        if subject:
            self.update(title=title, decisions=self["decisions"] | {subject: decision})
        else:
            self.update(title=title, decision=decision)

    def decision_on(self, subject: str) -> str:
        if subject and (waiting := self["decision"]) and not self["decisions"].get(subject):
            self.update(decision="", decisions=self["decisions"] | {subject: waiting})
        return self["decisions"].get(subject, "") if subject else self["decision"]

    def _version(self) -> tuple[Path, int, int]:
        if self["refused"]:
            raise Refusal(self["refused"])
        if not (file := self.file).is_file():
            raise Refusal(f"{self['file']} is no longer there. Choose a file again.")
        return file, file.stat().st_mtime_ns, file.stat().st_size

    def sheets(self) -> dict[str, Sheet]:
        return _or_raise(_sheets(self._version()))

    def current(self) -> Questions:
        """The same object for as long as the file, its layout and the mends stay the same."""
        return _or_raise(_questions(self._version(), json.dumps([self.choices, self.mends])))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.current(), name)

    def __repr__(self) -> str:
        return repr(self.current())


def safe_name(name: str) -> str:
    return re.sub(r'[\\/:*?"<>|\0]|^\.+|^(?=case\.json)', "_", name) or "_"


def layout_of(choices: Mapping[str, Any]) -> Layout:
    return Layout(*map(choices.get, Layout._fields))


def _or_raise(outcome: Any) -> Any:
    """Refusals are cached like results, or every view would read a large, faulty file again."""
    if isinstance(outcome, str):
        raise Refusal(outcome)
    return outcome


@lru_cache(1)
def _sheets(version: tuple[Path, int, int]) -> dict[str, Sheet] | str:
    try:
        return read_sheets(version[0])
    except Refusal as refusal:
        return f"{version[0].name}: {refusal}"


@lru_cache(1)
def _questions(version: tuple[Path, int, int], how: str) -> Questions | str:
    (choices, mended), name, sheets = json.loads(how), version[0].name, _or_raise(_sheets(version))
    try:
        separator = choices.get("tag_separator")
        return questions_in(sheets, name, layout_of(choices), None, separator, mended)
    except Refusal as refusal:
        problem, _, in_code = str(refusal).partition("\n")
        return f"{name}: {problem}" + (" Choose with the file's menus." if in_code else "")
