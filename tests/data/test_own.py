import csv
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lessonlib.data import own, read_questions, spreadsheets

ROWS = [
    ["Où est ma fiche de paie, s’il vous plaît?", "Paie"],
    ['He said "no"; why?\nSecond line', "NA"],
    ["Agent, or not?", "007"],
    ["Nothing", "None"],
    ["More pay, please", "Paie"],
]
CLEAN = [list(column) for column in zip(*ROWS, strict=True)]


def saved(rows, separator=",", encoding="utf-8", newline="\r\n"):
    csv.writer(file := io.StringIO(), delimiter=separator, lineterminator=newline).writerows(rows)
    return io.BytesIO(file.getvalue().encode(encoding))


def read(content, **options):
    return read_questions(io.BytesIO(content.encode()), **options)


@given(
    st.sampled_from([",", ";", "\t", "|", "xlsx"]),
    st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "utf-16"]),
    st.sampled_from(
        [[], [["Staff questions, by department"], []], [["Exported", "today"], ["", ""]]]
    ),
    st.sampled_from(
        [
            ["question", "label"],
            [" QUESTION ", "Department"],
            ["Customer message", "Assigned team"],
            ["Text", "Wer?"],
        ]
    ),
    st.booleans(),
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(
    separator, encoding, title, header, messy
):
    rows = (
        [*ROWS[:2], [], ["", ""], header, *ROWS[2:4], [f" {ROWS[4][0]} ", " pAIE ", ""]]
        if messy
        else ROWS
    )
    rows = [*title, header, *rows]
    file = (
        io.BytesIO(spreadsheets.xlsx_bytes(rows))
        if separator == "xlsx"
        else saved(rows, separator, encoding)
    )
    if (
        title[:1] == [["Staff questions, by department"]]
        and header[0] == "Customer message"
        and separator in ";\t|"
    ):
        with pytest.raises(
            ValueError, match=r"could both be|each of"
        ):  # split at its comma, it is a header
            read_questions(file)
    else:
        questions = read_questions(file)
        assert [questions.texts, questions.labels] == CLEAN


def test_other_scripts_and_named_columns():
    questions = read(
        "编号,问题,部门\n1,年假有几天,人事\n2,Где мой ноутбук?,ИТ\n", text="问题", label="部门"
    )
    assert (questions.texts, questions.labels) == (
        ["年假有几天", "Где мой ноутбук?"],
        ["人事", "ИТ"],
    )


def test_excel_cells_read_as_they_show(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Just some notes"])
    sheet = book.create_sheet("Data")
    for row in [["Question", "Label"], ["a", 7], ["b", 7.0], ["c", True], ["d", 1.5]]:
        sheet.append(row)
    sheet["B2"].number_format = "000"
    book.save(tmp_path / "q.XLSX")
    assert read_questions(tmp_path / "q.XLSX").labels == ["007", "7", "TRUE", "1.5"]
    book.copy_worksheet(sheet)
    book.save(tmp_path / "two.xlsx")
    with pytest.raises(ValueError, match="Name one with sheet="):
        read_questions(tmp_path / "two.xlsx")
    assert len(read_questions(tmp_path / "two.xlsx", sheet="data").texts) == 4


@pytest.mark.parametrize(
    ("cells", "labels", "head"),
    [
        (["yes", "no", "YES."], ["yes", "no", "yes"], "Two classes"),
        (["a", "b", "c"], ["a", "b", "c"], "One of many"),
        (["a; b", "A", "c|b;"], [["a", "b"], ["a"], ["c", "b"]], "Several at once"),
        (["Legal, Risk", "IT", "HR"], ["Legal, Risk", "IT", "HR"], "One of many"),
    ],
)
def test_the_head_that_the_labels_call_for(cells, labels, head):
    questions = read_questions(saved([["text", "label"], *zip("xyz", cells, strict=True)]))
    assert questions.labels == labels and questions.head.startswith(head)


def test_flaws_are_reported_by_row():
    questions = read("text,label\nPay?,HR\nwho,\npay,IT\n,HR\nVPN,IT\nvpn!,IT\n")
    assert questions.unlabelled == {3: "who"} and questions.without_text == [5]
    assert questions.conflicts == [[2, 4]] and questions.distinct == [2]
    assert len(questions.warnings) == 5 and "IT (1)" in questions.warnings[-1]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "empty"),
        ("id,label\n1,HR\n", '"id" has no words'),
        ("text,label\n", "No row under the header in row 1"),
        ("How much leave?,HR\nMy laptop broke,IT\n", "No header row.*Row 1 has"),
        (
            "question,department,tags\na,b,c\n",
            "Row 1: the label column could be 'department' or 'tags'",
        ),
        ("text,label\nfine,HR\nHello, who pays?,IT\n", "Row 3 has 3 cells"),
        ('text,label\nfine,HR\n"open,IT\nnext,HR\n', "Row 3 .*unclosed"),
        (
            'text,label\na,"Sales, EU"\nb,"Sales, US"\n',
            "Row 2: 'Sales, EU' could be one label or several",
        ),
        ("PK\x03\x04 cut off", "damaged"),
        ("\x00\x01\x02", "not text"),
    ],
)
def test_what_is_ambiguous_names_the_cause_and_the_row(text, words):
    with pytest.raises(ValueError, match=words):
        read(text)


def test_the_limits(monkeypatch):
    monkeypatch.setattr(spreadsheets, "MOST_ROWS", 10)
    rows = [["text", "label"]] + [["a", "b"]] * 100
    for file in (saved(rows), io.BytesIO(spreadsheets.xlsx_bytes(rows))):
        with pytest.raises(ValueError, match="The limit is 10"):
            read_questions(file)
    monkeypatch.setattr(own, "MOST_BYTES", 10)
    with pytest.raises(ValueError, match="the limit"):
        read_questions(saved(rows))
