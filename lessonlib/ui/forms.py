"""Two controls that ipywidgets cannot give: an upload of any size, and a form sent in one piece."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from anywidget import AnyWidget
from traitlets import Bool, Dict, Int, Unicode

from lessonlib.data.sheets import MOST_BYTES, SUFFIXES


class _Form(AnyWidget):
    _esm = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")

    def __init__(self, then: Callable[..., None], **state: Any) -> None:
        super().__init__(**state)
        self.then = then
        self.on_msg(self._answer)

    def _answer(self, _: Any, message: dict[str, Any], buffers: list[memoryview]) -> None:
        try:
            self.receive(message, buffers)
        finally:
            self.send({})

    def receive(self, message: dict[str, Any], buffers: list[memoryview]) -> None:
        raise NotImplementedError


class Picker(_Form):
    """Calls `then(name, size, content)`. The content of a file over the limit is not sent."""

    kind = Unicode("picker").tag(sync=True)
    label = Unicode("Upload a spreadsheet").tag(sync=True)
    multiple = Bool(False).tag(sync=True)
    when_more_follow: Callable[..., None]  # in place of `then`, for all but the last of several
    accept = Unicode(",".join(SUFFIXES)).tag(sync=True)
    most_bytes = Int(MOST_BYTES).tag(sync=True)
    _pieces: tuple[bytes, ...] = ()

    def receive(self, message: dict[str, Any], buffers: list[memoryview]) -> None:
        if "start" in message:
            self._pieces = (*(self._pieces if message["start"] else ()), bytes(buffers[0]))
        else:
            content, self._pieces = b"".join(self._pieces), ()
            then = self.when_more_follow if message.get("more") else self.then
            then(message["name"], message["size"], content)


class MemoForm(_Form):
    """Calls `then()` when Save is pressed. The Decision box is filled anew for each `subject`."""

    kind = Unicode("memo").tag(sync=True)
    subject = Unicode().tag(sync=True)
    title = Unicode().tag(sync=True)
    decision = Unicode().tag(sync=True)
    note = Unicode().tag(sync=True)
    # The browser sends both texts with their subject, which may have changed when they arrive.
    typed = Dict().tag(sync=True)
    # It holds a draft, under the name `place`, until that is reported as `kept`.
    place = Unicode().tag(sync=True)
    kept = Dict().tag(sync=True)

    def receive(self, message: dict[str, Any], buffers: list[memoryview]) -> None:
        self.typed = message
        self.then()
