"""Find a table's header row, and in it the columns of questions and of labels."""

import re
import unicodedata
from itertools import chain, islice
from typing import NamedTuple

from lessonlib.data.spreadsheets import HEADER_ROWS, Rows

TEXT_NAMES = {"question", "text", "query", "message", "utterance", "request", "sentence", "prompt"}
LABEL_NAMES = {
    "label",
    "tag",
    "category",
    "categories",
    "department",
    "class",
    "intent",
    "team",
    "topic",
    "type",
}


class Table(NamedTuple):
    reading: str  # which sheet, or which separator
    header_row: int
    header: list[str]
    text: int
    label: int
    rows: Rows


def plain(text: str) -> str:
    """Text without the differences that nobody means: letter case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _matches(cells: list[str], named: str | None, usual: set[str], loosely: bool) -> list[int]:
    """Columns with the given name or else a usual one. Loosely, "Customer question" counts too."""
    if named is not None:
        return [n for n, cell in enumerate(cells) if plain(cell) == plain(named)]
    words = [re.findall(r"[^\W_]+", plain(cell)) for cell in cells]
    last = [w[-1] if 0 < len(w) <= (3 if loosely else 1) else "" for w in words]
    return [n for n, word in enumerate(last) if word in usual or word.removesuffix("s") in usual]


def _columns(
    cells: list[str], text: str | None, label: str | None, loosely: bool
) -> list[list[int]]:
    texts, labels = (
        _matches(cells, named, usual, False) or _matches(cells, named, usual, loosely)
        for named, usual in ((text, TEXT_NAMES), (label, LABEL_NAMES))
    )
    filled = [n for n, cell in enumerate(cells) if cell]
    if loosely and len(filled) == 2:  # one column is known, and there is only one other
        if text is None and not texts and _matches(cells, label, LABEL_NAMES, False):
            texts = [n for n in filled if n not in labels]
        elif label is None and not labels and _matches(cells, text, TEXT_NAMES, False):
            labels = [n for n in filled if n not in texts]
    if text is None:
        return [[n for n in texts if n not in labels], labels]
    return [texts, [n for n in labels if n not in texts]]


def find_table(readings: dict[str, Rows], text: str | None, label: str | None) -> Table:
    starts: dict[str, list[tuple[int, list[str]]]] = {name: [] for name in readings}
    failures = {}
    for name, rows in readings.items():
        try:
            starts[name].extend(islice(rows, HEADER_ROWS))
        except (
            ValueError
        ) as error:  # expected with the wrong separator, so it counts only if chosen
            failures[name] = error

    for loosely in (False, True):
        found = {}
        for name, start in starts.items():
            headers = [(n, c) for n, c in start if all(_columns(c, text, label, loosely))]
            if loosely and len({tuple(cells) for _, cells in headers}) > 1:
                raise ValueError(
                    f"Row {headers[0][0]} and row {headers[1][0]} could both "
                    f"be the header. {_ADVICE}"
                )
            if headers:
                found[name] = headers[0]
        if len(found) > 1:
            raise ValueError(
                f'There is a table in each of: {", ".join(found)}. Name one with sheet="...".'
            )
        for name, (number, cells) in found.items():
            if name in failures:
                raise failures[name]
            columns = _columns(cells, text, label, loosely)
            for role, candidates in zip(("text", "label"), columns, strict=True):
                if len(candidates) > 1:
                    names = " or ".join(repr(cells[n]) for n in candidates)
                    raise ValueError(
                        f"Row {number}: the {role} column could be {names}. "
                        f'Name it with {role}="...".'
                    )
            rest = chain((row for row in starts[name] if row[0] > number), readings[name])
            return Table(name, number, cells, columns[0][0], columns[1][0], rest)

    def rows_with_columns(name: str) -> int:
        return sum(len(cells) > 1 for _, cells in starts[name])

    likeliest = max(starts, key=rows_with_columns)
    if not starts[likeliest]:
        raise failures.get(likeliest) or ValueError("The file is empty.")
    number, cells = max(starts[likeliest][:10], key=lambda row: min(len(row[1]), 2))
    wanted = f"{text or 'question'!r} and {label or 'label'!r}"
    raise ValueError(
        f"No header row has columns such as {wanted}. Row {number} has {cells!r:.200}. {_ADVICE}"
    )


_ADVICE = 'Add a header row if there is none, or name the columns with text="..." and label="...".'
