"""The folder that remembers which documents and test questions a learner chose."""

from pathlib import Path
from typing import Any

from lessonlib.assistant.documents import DocumentAssistant, from_documents
from lessonlib.casework.document_study import DocumentStudy
from lessonlib.casework.expectations import Asked
from lessonlib.casework.folder import CaseFolder, safe_name
from lessonlib.casework.latest import Latest
from lessonlib.data.bundled import handbook_documents
from lessonlib.data.documents import files_in, read_documents
from lessonlib.data.spreadsheets import unused_name, write_new
from lessonlib.nn.decisions import break_even

# "documents" and "questions" are paths from the notebook's folder. Empty ones mean the samples.
NEW_SHELF = {"documents": "", "questions": "", "wrong_cost": 3}


def _version(path: Path) -> list[Any]:
    files = {name: file.stat() for name, file in files_in(path).items() if file.is_file()}
    return [path, *((name, about.st_mtime_ns, about.st_size) for name, about in files.items())]


class Shelf:
    """Each result is worked out from the files as they are now, and kept until one changes."""

    def __init__(self, path: str | Path, encoder: str) -> None:
        self.folder, self.encoder = CaseFolder(path), encoder
        self._assistant, self._study = Latest[DocumentAssistant](), Latest[DocumentStudy]()

    def __getitem__(self, key: str) -> Any:
        return (NEW_SHELF | self.folder["settings"])[key]

    def set(self, **settings: Any) -> None:
        self.folder.update(settings=self.folder["settings"] | settings)

    def keep(self, kind: str, name: str, content: bytes) -> None:
        """Store an upload, and choose it. An earlier one of that name moves to "replaced"."""
        file = self.folder.path / kind / safe_name(name)
        file.parent.mkdir(parents=True, exist_ok=True)
        if file.exists() and file.read_bytes() != content:
            (replaced := self.folder.path / "replaced").mkdir(exist_ok=True)
            file.rename(unused_name(replaced / file.name))
        if not file.exists():
            write_new(file, content)
        chosen = file.parent if kind == "documents" else file
        self.set(**{kind: chosen.relative_to(self.folder.path.parent).as_posix()})

    def _path(self, kind: str) -> Path:
        return self.folder.path.parent / Path(self[kind]).expanduser()

    def assistant(self) -> DocumentAssistant:
        source = self._path("documents") if self["documents"] else handbook_documents()
        return self._assistant.get(
            _version(source), lambda: from_documents(read_documents(source), self.encoder)
        )

    def study(self, listed: Asked) -> DocumentStudy:
        """On the chosen spreadsheet, or else on the `listed` questions."""
        helper, file = self.assistant(), self._path("questions")
        asked, version = (file, _version(file)) if self["questions"] else (listed, repr(listed))
        result = self._study.get((helper, version), lambda: DocumentStudy(helper, asked))
        result.wrong_cost, result.on_change = self["wrong_cost"], self.set
        return result

    def program(self, listed: Asked) -> str:
        """The lines that make the assistant outside the notebook, as tested if there is a test."""
        self.assistant()  # documents that cannot be read are still an error
        source = self["documents"]
        try:
            result = self.study(listed)
            threshold, question, note = result.threshold, result.expected[0].question, ""
        except (ValueError, OSError):  # the test's own panel says what is wrong with the questions
            threshold, question = break_even(self["wrong_cost"], 1), "Your question?"
            note = "  # not tested yet"
        arguments = [repr(source) if source else "data.handbook_documents()"]
        arguments += ['encoder="words"'] * (self.encoder == "words")
        arguments += [f"accept={threshold:.4g}" if threshold <= 1 else 'accept=float("inf")']
        return (
            f"from lessonlib import assistant{'' if source else ', data'}\n"
            f"helper = assistant.from_documents({', '.join(arguments)}){note}\n"
            f"print(helper.ask({question!r}))"
        )
