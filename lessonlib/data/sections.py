"""A document's blocks to sections that can be quoted, and those to chunks that can be ranked."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, zip_longest
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from lessonlib.data.records import Passage
from lessonlib.data.text import sentences
from lessonlib.nn.arrays import Array

SECTION_WORDS = 400
LONGEST_HEADING = 200  # characters
UNMARKED = 99  # the level of a line that only looks like a heading: below all marked ones
CELLS = " | "  # between the cells of a table's row
LONG_WORD = 10  # characters; text without spaces is measured in these


class Block(NamedTuple):
    """A heading, a paragraph, or a table with one row on each line."""

    text: str
    level: int = 0  # of a heading, from 1
    page: int = 0  # from 1, where there are pages


@dataclass(frozen=True)
class Section(Passage):
    """`department` holds the file's name, and `title` the headings and the page."""

    headings: tuple[str, ...] = ()

    @property
    def file(self) -> str:
        return self.department

    @property
    def subject(self) -> str:
        """The nearest headings. They lead each chunk, whose sentences may never name it."""
        return "".join(f"{heading}. " for heading in self.headings[-2:])

    def chunks(self, words: int) -> list[str]:
        blocks = map(Block, self.text.split("\n\n"))
        return [self.subject + _joined(part) for part in _pack(blocks, words)]


def size(text: str) -> int:
    return max(len(text.split()), len(text) // LONG_WORD)


def looks_like_heading(line: str) -> bool:
    """A few words, with a letter among them, in which no sentence ends."""
    pattern = r"(?=.*[^\W\d])(?!.*[^\W\d]{4}[.!] )\w[^|\n]*[^.,;!\s]"
    return size(line) <= 10 and bool(re.fullmatch(pattern, line))


def _joined(blocks: list[Block]) -> str:
    return "\n\n".join(block.text for block in blocks)


def _cut(text: str, most: int) -> Iterator[str]:
    """Into parts of about equal size, between sentences or rows. A table's top row is repeated."""
    top, _, rows = text.partition("\n")
    is_table = bool(rows) and CELLS in top
    top = f"{top}\n" if is_table and size(top) < most / 2 else ""
    units = [
        piece
        for unit in (text[len(top) :].split("\n") if is_table else sentences(text))
        for piece in (textwrap.wrap(unit, SECTION_WORDS) if size(unit) > SECTION_WORDS else [unit])
    ]
    total, room = sum(map(size, units)), most - size(top)
    even, glue = total / max(1, -(-total // room)), "\n" if is_table else " "
    part: list[str] = []
    filled = 0
    for unit in units:
        if part and (filled >= even or filled + size(unit) > room):
            yield top + glue.join(part)
            part, filled = [], 0
        part.append(unit)
        filled += size(unit)
    yield top + glue.join(part)


def number_chunks(lengths: Iterable[int], most: int) -> Array:
    """Neighbours share a number for as long as their lengths add up to at most `most`."""
    numbers, chunk, filled = [], 0, 0
    for length in lengths:
        if filled and filled + length > most:
            chunk, filled = chunk + 1, 0
        filled += length
        numbers.append(chunk)
    return np.array(numbers)


def _pack(blocks: Iterable[Block], most: int) -> list[list[Block]]:
    """Neighbours, for as long as they fit. Only a block that is too long by itself is cut."""
    fitting = [
        block._replace(text=text)
        for block in blocks
        for text in (_cut(block.text, most) if size(block.text) > most else [block.text])
    ]
    numbered = zip(number_chunks((size(b.text) for b in fitting), most), fitting, strict=True)
    return [[block for _, block in group] for _, group in groupby(numbered, itemgetter(0))]


def _under_headings(blocks: list[Block]) -> Iterator[tuple[tuple[str, ...], list[Block]]]:
    above: list[Block] = []
    body: list[Block] = []
    for block, following in zip_longest(blocks, blocks[1:]):
        # A heading with nothing under it is kept as text, so that no words are lost.
        heads = following and not 0 < following.level <= block.level
        is_heading = block.level and heads and len(block.text) <= LONGEST_HEADING
        new_page = body and not above and block.page > body[-1].page and body[-1].text[-1] in ".!?"
        if body and (is_heading or new_page):
            yield tuple(heading.text for heading in above), body
            body = []
        if is_heading:
            above = [*(heading for heading in above if heading.level < block.level), block]
        else:
            body.append(block)
    yield tuple(heading.text for heading in above), body


def sections_of(file: str, blocks: list[Block]) -> Iterator[Section]:
    for headings, body in _under_headings(blocks):
        parts = _pack(body, SECTION_WORDS)
        for number, part in enumerate(parts, 1):
            first, last = part[0].page, part[-1].page
            place = f"page {first}" if first == last else f"pages {first} to {last}"
            if not first:
                place = f"part {number}" if len(parts) > 1 or not headings else ""
            title = ", ".join(filter(None, [" > ".join(headings), place]))
            yield Section(file, title, _joined(part), headings)
