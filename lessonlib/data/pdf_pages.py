"""A PDF to blocks. It stores only letters and their places, so the structure is inferred."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from ctypes import create_string_buffer
from itertools import pairwise
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from lessonlib.data.questions import some_of
from lessonlib.data.refusal import Refusal
from lessonlib.data.sections import CELLS, UNMARKED, Block, looks_like_heading

MOST_PAGES = 2_000
LARGER = 1.12  # than the body text, for a heading
PARAGRAPH_GAP, CELL_GAP = 1.8, 1.6  # from line to line and from word to word, in font sizes
ROW_GAP = 3


class _Line(NamedTuple):
    text: str
    page: int
    starts: list[float]  # of its cells, from the left
    height: float  # on the page
    size: float
    bold: bool


def _style(letters: pdfium.PdfTextPage, at: int) -> tuple[float, bool]:
    scale, font = raw.FS_MATRIX(), create_string_buffer(128)
    raw.FPDFText_GetMatrix(letters, at, scale)
    raw.FPDFText_GetFontInfo(letters, at, font, len(font), None)
    size = raw.FPDFText_GetFontSize(letters, at) * math.hypot(scale.c, scale.d)
    return round(size, 1), bool(re.search(rb"Bold|Medi\b|BX", font.value))


def _lines(letters: pdfium.PdfTextPage, page: int) -> Iterator[_Line]:
    codes = (raw.FPDFText_GetUnicode(letters, at) for at in range(letters.count_chars()))
    content = "".join(chr(min(code, 0x10FFFF)) for code in codes)  # so that positions line up
    for line in re.finditer(r"\S(?:[^\r\n]*\S)?", content):
        first, last = _style(letters, line.start()), _style(letters, line.end() - 1)
        size, words, edge = min(first[0], last[0]), list[str](), math.inf
        starts: list[float] = []
        for word in re.finditer(r"\S+", line[0]):
            left = letters.get_charbox(line.start() + word.start(), loose=True)[0]
            after_bullet = len(words) == 2 and re.fullmatch(r"\W|o|\w+[.)]", words[1])
            is_new_cell = left - edge > CELL_GAP * size and not after_bullet
            starts += [left] * (is_new_cell or not words)
            words += [CELLS if is_new_cell else " ", word[0]]
            edge = letters.get_charbox(line.start() + word.end() - 1, loose=True)[2]
        text = re.sub("[\x02\ufffe]", "", "".join(words))  # where a word was hyphenated
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").strip()
        height = letters.get_charbox(line.start(), loose=True)[1]
        if text and not re.search(r"(?:\. ?){5}\s*\w+$", text):  # not a table of contents
            yield _Line(text, page, starts, height, size, first[1] and last[1])


def _without_margins(pages: list[list[_Line]]) -> list[_Line]:
    """Running heads and page numbers: outermost lines that recur in the same place."""

    def place(line: _Line) -> tuple[str, int]:
        return re.sub(rf"\b{line.page}\b|^\d+$", "#", line.text), round(line.height)

    by_height = (sorted(lines, key=lambda line: line.height) for lines in pages)
    seen = Counter(p for lines in by_height for p in set(map(place, lines[:2] + lines[-2:])))
    least = max(3, len(pages) / 2)
    return [line for lines in pages for line in lines if seen[place(line)] < least]


def _whole_rows(lines: list[_Line]) -> list[_Line]:
    """A line just under a table's row, and to the right of its start, is from a cell that wraps."""
    joined = lines[:1]
    for above, line in pairwise(lines):
        row = joined[-1]
        is_near = line.page == above.page and abs(above.height - line.height) < ROW_GAP * line.size
        if CELLS in row.text and is_near and line.starts[0] > row.starts[0] + ROW_GAP * line.size:
            glue = " " if abs(line.starts[0] - above.starts[-1]) < line.size else CELLS
            joined[-1] = row._replace(text=row.text + glue + line.text)
        else:
            joined.append(line)
    return joined


def _blocks(lines: list[_Line]) -> Iterator[Block]:
    letters: Counter[tuple[float, bool]] = Counter()
    for line in lines:
        letters[line.size, line.bold] += len(line.text)
    ((body, body_is_bold), _), *_ = letters.most_common(1)
    large = sorted({size for size, _ in letters if size > LARGER * body}, reverse=True)

    def level(line: _Line) -> int:
        if line.size in large:
            return large.index(line.size) + 1
        return UNMARKED if line.bold > body_is_bold and looks_like_heading(line.text) else 0

    groups: list[list[_Line]] = []
    for above, line in zip([None, *lines], lines, strict=False):
        is_row = CELLS in line.text
        if (
            above
            and (above.page, level(above), CELLS in above.text) == (line.page, level(line), is_row)
            and (
                is_row
                or abs(above.height - line.height) < PARAGRAPH_GAP * line.size
                or line.text[0].islower()
            )
        ):
            groups[-1].append(line)
        else:
            groups.append([line])
    for group in groups:
        first = group[0]
        glue = "\n" if CELLS in first.text and not level(first) else " "
        text = glue.join(line.text for line in group)
        yield Block(text.replace(CELLS, " ") if level(first) else text, level(first), first.page)


def pdf_blocks(content: bytes) -> tuple[list[Block], str]:
    """Also returns a remark on the pages that could not be read."""
    try:
        document = pdfium.PdfDocument(content)
    except pdfium.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise Refusal("It has a password. Save a copy without one.") from error
        raise
    with closing(document):
        if len(document) > MOST_PAGES:
            raise Refusal(f"It has {len(document):,} pages, and the limit is {MOST_PAGES:,}.")
        pages = []
        for number, page in enumerate(document, 1):
            with closing(page):
                pages.append(list(_lines(page.get_textpage(), number)))
    if not (lines := _without_margins(pages)):
        raise Refusal("It has no text, and may be a scan. Run text recognition (OCR) on it first.")
    blank = sorted(set(range(1, len(pages) + 1)) - {line.page for line in lines})
    remark = f"These pages have no text, and may be scans: {some_of(blank)}. The rest was read."
    return list(_blocks(_whole_rows(lines))), remark if blank else ""
