"""Spreadsheet files to rows of text, and back."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

MOST_ROWS = 200_000
HEADER_ROWS = 50  # titles and the header must lie within this many filled rows
MOST_BYTES = 100_000_000  # also for an xlsx file once unpacked
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}

Rows = Iterator[tuple[int, list[str]]]  # each with its row number as a spreadsheet shows it


def _too_many_rows(count: str) -> ValueError:
    return ValueError(f"The table has {count} rows. The limit is {MOST_ROWS:,}: take a sample.")


def _tidy(rows: Iterable[Iterable[str]]) -> Rows:
    """Without stray spaces, empty rows, or empty cells at the end of a row."""
    kept = 0
    for number, row in enumerate(rows, 1):
        cells = [cell.replace("\xa0", " ").strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            if (kept := kept + 1) > MOST_ROWS + HEADER_ROWS:
                raise _too_many_rows(f"over {MOST_ROWS:,}")
            yield number, cells


def _separated(text: str, separator: str) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    reader, done = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), 0
    try:
        for done, row in enumerate(reader, 1):  # noqa: B007
            yield row
    except csv.Error as error:
        raise ValueError(
            f"Row {done + 1} cannot be read ({error}). Is a quotation mark unclosed?"
        ) from error


def _as_shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and value == int(value):
        padded = re.fullmatch("0+", cell.number_format)  # 7 in the format 000 shows as 007
        return str(int(value)).zfill(len(padded[0]) if padded else 0)
    return "" if value is None else str(value).removesuffix(" 00:00:00")


def _sheet_rows(sheet: Any) -> Iterator[Iterable[str]]:
    if (sheet.max_row or 0) > MOST_ROWS + HEADER_ROWS:
        raise _too_many_rows(f"{sheet.max_row:,} (counting empty, formatted)")
    sheet.reset_dimensions()  # some programs record too small a size
    for row in sheet.iter_rows():
        yield map(_as_shown, row)


def readings(content: bytes) -> dict[str, Rows]:
    """Each way to read a file as a table: its sheets, or its text split at each separator."""
    if content.startswith(b"PK\x03\x04"):
        from openpyxl import load_workbook

        try:
            if (
                sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
                > MOST_BYTES
            ):
                raise ValueError(f"Unpacked, the file is over {MOST_BYTES // 10**6} MB, the limit.")
            book = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        except (zipfile.BadZipFile, KeyError, OSError, SyntaxError) as error:
            raise ValueError(
                "The file is damaged, or is not xlsx. Save it again as xlsx or CSV."
            ) from error
        return {
            f'sheet "{s.title}"': _tidy(_sheet_rows(s))
            for s in book.worksheets
            if s.sheet_state == "visible"
        }

    from bs4 import UnicodeDammit

    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if "\0" in text:
        raise ValueError("The file is not text, or is an old .xls. Save it as xlsx or CSV.")
    return {
        f"separated by {name}": _tidy(_separated(text, mark)) for mark, name in SEPARATORS.items()
    }


def write_new(path: str | Path, content: bytes, overwrite: bool = False) -> Path:
    path = Path(path).expanduser()
    try:
        with path.open("wb" if overwrite else "xb") as file:
            file.write(content)
    except FileExistsError:
        raise FileExistsError(
            f"{path} exists and was left as it is. Choose another name."
        ) from None
    return path


def csv_bytes(rows: Iterable[Sequence[Any]]) -> bytes:
    """For Excel: a byte-order mark, and an apostrophe before text that it would run or alter."""

    def inert(value: Any) -> Any:
        risky = isinstance(value, str) and re.match(r"\s*[=+\-@]|[\t\r]|\d[\d.,:/eE +-]*$", value)
        return f"'{value}" if risky else value

    csv.writer(file := io.StringIO()).writerows(map(inert, row) for row in rows)
    return file.getvalue().encode("utf-8-sig", "replace")


def xlsx_bytes(rows: Iterable[Sequence[Any]]) -> bytes:
    """Text is stored as text, so that =1+1 and 007 stay as typed."""
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    def as_text(value: str) -> Any:
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value))
        cell.data_type = "s"
        return cell

    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in rows:
        sheet.append([as_text(value) if isinstance(value, str) else value for value in row])
    book.save(file := io.BytesIO())
    return file.getvalue()
