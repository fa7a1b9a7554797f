"""Slides and reading pages, made from the notebooks by nbconvert. Each file stands alone."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

import nbformat
from latex2mathml.converter import convert
from nbconvert import HTMLExporter
from nbformat.v4 import new_markdown_cell, new_notebook
from pygments.formatters import HtmlFormatter

from lessonlib.classroom.decks import for_class
from lessonlib.course import lessons, sheets

ASSETS = Path(__file__).with_name("assets")
MADE_BY = '<meta name="generator" content="lessonlib">'
SEAL = re.compile(rb"<!-- sha256 (\w{64}) -->\s*")
FORMULA = re.compile(r"\$\$(.+?)\$\$|\$(.+?)\$", re.DOTALL)
LINK = re.compile(r'<a href="([\w-]+)\.(?:ipynb|md)(?:#[^"]*)?">(.*?)</a>')


def _body(cells: Iterable[nbformat.NotebookNode], published: set[str]) -> str:
    """Formulas become MathML, which browsers draw without any script."""
    formulas: list[str] = []

    def set_aside(found: re.Match[str]) -> str:  # Markdown would mangle the MathML
        latex = (found[1] or found[2]).replace(r"\log ", r"\log\, ")  # MathML adds no space itself
        formulas.append(convert(latex, display="block" if found[1] else "inline"))
        return f"FORMULA{len(formulas) - 1}X"

    def relink(found: re.Match[str]) -> str:
        return f'<a href="{found[1]}.html">{found[2]}</a>' if found[1] in published else found[2]

    notebook = new_notebook(metadata={"language_info": {"name": "python"}})
    notebook.cells = [
        new_markdown_cell(FORMULA.sub(set_aside, cell.source))
        if cell.cell_type == "markdown"
        else cell
        for cell in cells
    ]
    exporter = HTMLExporter(template_file=str(ASSETS / "cells.html.j2"), exclude_anchor_links=True)
    html = LINK.sub(relink, exporter.from_notebook_node(notebook)[0])
    return re.sub(r"FORMULA(\d+)X", lambda found: formulas[int(found[1])], html)


def _document(title: str, body: str, deck: bool = False) -> str:
    def asset(name: str) -> str:
        return (ASSETS / name).read_text(encoding="utf-8")

    style = HtmlFormatter().get_style_defs(".highlight") + asset("page.css")
    extra = f"<style>{asset('deck.css')}</style><script>{asset('deck.js')}</script>" if deck else ""
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8">{MADE_BY}'
        f'<meta name="viewport" content="width=device-width"><title>{escape(title)}</title>'
        f"<style>{style}</style>{extra}</head><body><main>{body}</main></body></html>"
    )


def _seal(content: bytes) -> bytes:
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest().encode()


def _is_as_written(content: bytes) -> bool:
    found = SEAL.search(content)
    return bool(found and found[1] == _seal(SEAL.sub(b"", content)))


def _write(files: dict[str, str], out: Path) -> list[Path]:
    """Each file ends with its own checksum. Returns those that were edited, and so are kept."""
    there = {name: (out / name).read_bytes() for name in files if (out / name).exists()}
    if "index.html" in there and not any(MADE_BY.encode() in each for each in there.values()):
        raise FileExistsError(f"{out / 'index.html'} is not one of ours. Choose another --out.")
    out.mkdir(parents=True, exist_ok=True)
    kept = []
    for name, html in files.items():
        content = html.encode()
        if there.get(name, content) == content or _is_as_written(there[name]):
            (out / name).write_bytes(content + b"<!-- sha256 %s -->\n" % _seal(content))
        else:
            kept.append(out / name)
    return kept


def publish(chosen: Sequence[Path], out: Path) -> str:
    """Write a deck and a page for each lesson, and say what was done."""
    present = [each for each in lessons() if each in chosen or (out / f"{each.stem}.html").exists()]
    names, files = {path.stem for path in [*present, *sheets()]}, {}
    contents = "# The course\n\n| Read | Present |\n| :-- | :-- |\n"
    for lesson in present:
        cells = nbformat.read(lesson, as_version=4).cells
        title = cells[0].source.splitlines()[0].lstrip("# ")
        contents += f"| [{title}]({lesson.name}) | [slides]({lesson.stem}.slides.html) |\n"
        if lesson in chosen:
            files[f"{lesson.stem}.html"] = _document(title, _body(cells, names))
            files[f"{lesson.stem}.slides.html"] = _document(
                title, _body(for_class(cells), set()), deck=True
            )
    for sheet in sheets():
        text = sheet.read_text(encoding="utf-8")
        title = text.splitlines()[0].lstrip("# ")
        contents += f"| [{title}]({sheet.name}) | |\n"
        files[f"{sheet.stem}.html"] = _document(title, _body([new_markdown_cell(text)], names))
    files["index.html"] = _document("The course", _body([new_markdown_cell(contents)], names))

    kept = [
        f"Kept {path}, which may hold your edits. Rename or delete it to get today's."
        for path in _write(files, out)
    ]
    return "\n".join([*kept, f"Open {out / 'index.html'}"])
