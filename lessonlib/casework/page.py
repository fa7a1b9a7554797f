"""The shape of every decision memo, whatever was measured."""

from collections.abc import Mapping
from pathlib import Path

from lessonlib.data.spreadsheets import write_new
from lessonlib.markup import Html, card, heading, page, paragraph


def memo_page(
    title: str, source: str, decision: str, finding: str, sections: Mapping[str, Html]
) -> Html:
    """`source` names what was measured, and `decision` is the author's own conclusion."""
    content = heading(title, 1) + paragraph(source)
    content += card("Decision", decision.strip() or "None has been written yet.", "note")
    content += card("What the test found", finding)
    for name, section in sections.items():
        content += heading(name) + section
    return content


def save_page(path: str | Path, title: str, content: Html, overwrite: bool = False) -> Path:
    return write_new(path, page(title, content).encode(errors="replace"), overwrite)
