"""The learner's own questions, from a spreadsheet."""

import re
from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

from lessonlib.data.columns import Table, find_table, plain
from lessonlib.data.spreadsheets import MOST_BYTES, MOST_ROWS, readings
from lessonlib.markup import Html, card
from lessonlib.progress import with_progress

SAMPLE = Path(__file__).with_name("sample_questions.csv")
LEAST_TO_JUDGE = 25  # examples of a class; a fifth of them are tested
TAG_SEPARATOR = re.compile(r"[;|,]")


@dataclass(frozen=True, repr=False)
class Questions:
    """The labelled rows of a file. Each label is a string, or with tags a list of them."""

    texts: list[str]
    labels: list[Any]
    rows: list[int]
    source: str
    unlabelled: dict[int, str]  # by row; these still get a prediction
    without_text: list[int]

    @property
    def multi_label(self) -> bool:
        return isinstance(self.labels[0], list)

    @cached_property
    def _repeats(self) -> list[list[int]]:
        groups: dict[str, list[int]] = {}
        for position, text in enumerate(self.texts):
            groups.setdefault(" ".join(re.findall(r"\w+", plain(text))) or text, []).append(
                position
            )
        return list(groups.values())

    def _agree(self, group: list[int]) -> bool:
        return len({frozenset(self.tags(position)) for position in group}) == 1

    def tags(self, position: int) -> list[str]:
        return self.labels[position] if self.multi_label else [self.labels[position]]

    @cached_property
    def distinct(self) -> list[int]:
        """One position per different question, leaving out those whose labels conflict."""
        return [group[0] for group in self._repeats if self._agree(group)]

    @cached_property
    def conflicts(self) -> list[list[int]]:
        """The rows of each question that is labelled in more than one way."""
        return [[self.rows[p] for p in group] for group in self._repeats if not self._agree(group)]

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(tag for position in self.distinct for tag in self.tags(position))

    @property
    def head(self) -> str:
        """Which head the labels call for, and why."""
        if self.multi_label:
            return (
                f"Several at once: a sigmoid for each of {len(self.counts)} tags, "
                "since a row can have more than one."
            )
        if len(self.counts) == 2:
            return "Two classes: one sigmoid, since every row has one of two labels."
        if len(self.counts) < 2:
            return "None yet: a head needs at least two different labels."
        return (
            f"One of many: a softmax over {len(self.counts)} labels, "
            "since every row has exactly one."
        )

    @property
    def warnings(self) -> list[str]:
        small = [
            f"{name} ({count})" for name, count in self.counts.items() if count < LEAST_TO_JUDGE
        ]
        repeats = [self.rows[p] for group in self._repeats if self._agree(group) for p in group[1:]]
        findings: dict[str, list[Any]] = {
            "Unlabelled rows, left out of training": list(self.unlabelled),
            "Rows with no question, left out": self.without_text,
            "Rows that repeat an earlier one, counted once": sorted(repeats),
            "Duplicates with conflicting labels, left out, by row": self.conflicts,
            f"Classes too small to judge (under {LEAST_TO_JUDGE})": small,
        }
        return [f"{what}: {some_of(items)}." for what, items in findings.items() if items]

    def report(self) -> Html:
        labels = some_of([f"{name} ({count})" for name, count in self.counts.most_common()])
        lines = [
            self.source,
            f"The first is: {self.texts[0]:.120}",
            f"Labels: {labels}.",
            self.head,
        ]
        return card(
            f"Read {len(self.texts):,} labelled questions", "\n".join(lines + self.warnings), "note"
        )

    def _repr_html_(self) -> str:
        return self.report().html

    def __repr__(self) -> str:
        return self.report().text


def some_of(items: list[Any], most: int = 8) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(f"{item!s:.60}" for item in items[:most]) + more


def _holds_tags(cells: dict[int, str], heading: str) -> bool:
    """Is "a, b" two tags, or one label with a comma in it?"""
    parts = {
        cell: {p for p in map(plain, TAG_SEPARATOR.split(cell)) if p}
        for cell in set(cells.values())
    }
    combinations = {frozenset(found) for found in parts.values()}
    several = {found for found in combinations if len(found) > 1}
    if not several:
        return False
    used = Counter(part for found in several for part in found)
    if plain(heading).endswith(("tags", "labels")) or any(
        frozenset([p]) in combinations for p in used
    ):
        return True
    if max(used.values()) == 1 and not any(re.search(r"[;|]", cell) for cell in parts):
        return False
    row, cell = next((row, cell) for row, cell in cells.items() if len(parts[cell]) > 1)
    raise ValueError(
        f"Row {row}: {cell!r:.60} could be one label or several. Pass multi_label=True or False."
    )


def _labels(cells: dict[int, str], multi_label: bool) -> dict[int, Any]:
    """Each label in its commonest spelling."""
    split = {
        row: [
            " ".join(p.split())
            for p in (TAG_SEPARATOR.split(cell) if multi_label else [cell])
            if p.strip()
        ]
        for row, cell in cells.items()
    }
    usual: dict[str, str] = {}
    uses = Counter(part for parts in split.values() for part in parts)
    spelling = {
        part: usual.setdefault(plain(part).rstrip("."), part) for part, _ in uses.most_common()
    }
    tidied = {
        row: list(dict.fromkeys(spelling[p] for p in parts))
        for row, parts in split.items()
        if parts
    }
    return tidied if multi_label else {row: parts[0] for row, parts in tidied.items()}


def _cells(table: Table) -> tuple[dict[int, str], dict[int, str]]:
    texts, labels = {}, {}
    for number, cells in with_progress(table.rows, "Reading rows"):
        if len(cells) > len(table.header) and table.reading.startswith("separated"):
            raise ValueError(
                f"Row {number} has {len(cells)} cells, but the header has {len(table.header)}. "
                "Put quotation marks round text that contains the separator, or name every column."
            )
        if cells != table.header:  # pasted-together files repeat their header
            cells += [""] * (len(table.header) - len(cells))
            texts[number], labels[number] = cells[table.text], cells[table.label]
    if len(texts) > MOST_ROWS:
        raise ValueError(f"The table has {len(texts):,} rows. The limit is {MOST_ROWS:,}.")
    return texts, labels


def read_questions(
    path: str | Path | BinaryIO,
    text: str | None = None,
    label: str | None = None,
    *,
    sheet: str | None = None,
    multi_label: bool | None = None,
) -> Questions:
    """Read CSV, TSV or xlsx. Name the `text` and `label` columns if their headers are unusual."""
    with (
        Path(path).expanduser().open("rb")
        if isinstance(path, str | Path)
        else nullcontext(path) as file
    ):
        content, name = file.read(MOST_BYTES + 1), Path(getattr(file, "name", "the file")).name
    if len(content) > MOST_BYTES:
        raise ValueError(f"{name} is over {MOST_BYTES // 10**6} MB, the limit. Take a sample.")
    ways = readings(content)
    if sheet is not None and not (
        ways := {k: v for k, v in ways.items() if plain(k) == plain(f'sheet "{sheet}"')}
    ):
        raise ValueError(f"{name} has no sheet named {sheet!r}.")
    table = find_table(ways, text, label)

    texts, cells = _cells(table)
    if any(texts.values()) and not any(c.isalpha() for text in texts.values() for c in text):
        raise ValueError(
            f'The column "{table.header[table.text]}" has no words. '
            'Name the right one with text="...".'
        )
    filled = {row: cell for row, cell in cells.items() if cell and texts[row]}
    several = _holds_tags(filled, table.header[table.label]) if multi_label is None else multi_label
    if not (labels := _labels(filled, several)):
        raise ValueError(
            f"No row under the header in row {table.header_row} has both a question and a label."
        )
    return Questions(
        texts=[texts[row] for row in labels],
        labels=list(labels.values()),
        rows=list(labels),
        source=f'From {name}, {table.reading}: columns "{table.header[table.text]}" and '
        f'"{table.header[table.label]}", under the header in row {table.header_row}.',
        unlabelled={row: text for row, text in texts.items() if text and row not in labels},
        without_text=[row for row, text in texts.items() if not text],
    )
