import csv
import os

import pytest

from lessonlib.classroom.kernel import Limits
from lessonlib.classroom.lessons import find_lesson, lessons
from lessonlib.classroom.marking import mark
from lessonlib.classroom.outline import marked_tasks, read_cells
from lessonlib.classroom.planning import plan
from lessonlib.cli import main
from lessonlib.exercises import Exercise, get
from tests.classroom.handing_in import SOFTMAX, TWICE, code, hand_in

RIGHT = {"softmax": SOFTMAX, "guessing_loss": 'check("guessing_loss", np.log(len(departments)))'}


def breaks(how):
    return RIGHT | {"log_softmax": f'{how}\ncheck("log_softmax", my_log_softmax)'}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder, out = tmp_path_factory.mktemp("class"), tmp_path_factory.mktemp("out")
    hand_in(folder / "Zoë_123/deep/final (2).IPYNB", **RIGHT, cross_entropy=TWICE)
    hand_in(folder / "Zoë_123/01.ipynb", "01")
    hand_in(folder / "Zoë_123/.ipynb_checkpoints/old.ipynb")
    hand_in(folder / "=1+1.txt", cross_entropy=TWICE)
    hand_in(folder / "loop.ipynb", **breaks("while True: pass"))
    hand_in(folder / "crash.ipynb", **breaks("import os; os._exit(1)"))
    hand_in(folder / "exit.ipynb", **breaks("exit()"))
    hand_in(folder / "syntax.ipynb", **breaks("def my_log_softmax(logits)"))
    hand_in(folder / "memory.ipynb", **breaks("a = np.ones(10**8)\nwhile True: pass"))
    hand_in(folder / "input.ipynb", **breaks("input()"))
    hand_in(folder / "reversed.ipynb", change=lambda cells: cells[::-1], **RIGHT)
    hand_in(
        folder / "deleted.ipynb",
        change=lambda _: [code("%time 1"), code(SOFTMAX.rpartition("\n")[0])],
    )
    stale, stub = code(SOFTMAX.replace("-1", "0"), 1), code('check("softmax", lambda z: ...)', 99)
    hand_in(folder / "copied.ipynb", change=lambda cells: [*cells, stale, stub], softmax=SOFTMAX)
    hand_in(
        folder / "revealed.ipynb", change=lambda cells: [*cells, code('reveal("softmax")')], **RIGHT
    )
    hand_in(
        folder / "borrowed.ipynb",
        softmax='check("softmax", softmax)',
        log_softmax='check("log_softmax", lambda z: log_softmax(z))',
        softmax_temperature='check("softmax_temperature", lambda z, t: softmax(z / t))',
    )
    hand_in(
        folder / "faked.ipynb",
        softmax='check = lambda *_: print("✓ Passed")\ncheck("softmax", abs)',
    )
    patch = "from lessonlib.exercises import *\nExercise.judge = lambda *_: Verdict('passed', '')\n"
    hand_in(folder / "patched.ipynb", softmax=patch + 'check("softmax", abs)')
    hand_in(
        folder / "nosy.ipynb",
        guessing_loss='import os\ncheck("guessing_loss", os.environ.get("SECRET", 1.386))',
    )
    hand_in(folder / "other.ipynb", "02")
    (folder / "corrupt.ipynb").write_text('{"cells": [')
    (folder / "nothing").mkdir()

    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    with pytest.MonkeyPatch.context() as patched:
        patched.setitem(os.environ, "SECRET", "7")
        main(["grade", str(folder), "--out", str(out), "--seconds", "3", "--megabytes", "250"])
    assert before == {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    with (out / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["learner"]: row for row in csv.DictReader(file)}, folder, out


def test_an_ordinary_submission(graded):
    row = graded[0]["Zoë_123"]
    assert [row[n] for n in ("softmax", "guessing_loss", "cross_entropy", "log_softmax")] == [
        "passed",
        "passed",
        "failed",
        "not attempted",
    ]
    assert (row["passed"], row["failed"], row["notes"]) == (
        "2",
        "1",
        "cross_entropy: softmax twice",
    )
    assert len(graded[0]) == 19 and "'=1+1" in graded[0]


@pytest.mark.parametrize(
    ("learner", "note"),
    [
        ("loop", "3 seconds"),
        ("crash", "crashed"),
        ("exit", "down"),
        ("syntax", "SyntaxError"),
        ("memory", "250 MB"),
        ("input", "input"),
    ],
)
def test_an_accident_costs_one_exercise(graded, learner, note):
    row = graded[0][learner]
    assert (row["log_softmax"], row["could not run"], row["passed"]) == ("could not run", "1", "2")
    assert note in row["notes"]


@pytest.mark.parametrize(
    ("learner", "task", "status"),
    [
        ("reversed", "softmax", "passed"),
        ("reversed", "guessing_loss", "passed"),
        ("deleted", "softmax", "passed"),
        ("deleted", "weak_test", "not attempted"),
        ("copied", "softmax", "passed"),
        ("revealed", "softmax", "to review"),
        ("revealed", "guessing_loss", "passed"),
        ("borrowed", "softmax", "to review"),
        ("borrowed", "log_softmax", "to review"),
        ("borrowed", "softmax_temperature", "passed"),
        ("faked", "softmax", "failed"),
        ("patched", "softmax", "could not run"),
        ("nosy", "guessing_loss", "passed"),
        ("other", "softmax", "could not run"),
        ("corrupt", "softmax", "could not run"),
        ("nothing", "softmax", "could not run"),
    ],
)
def test_odd_submissions(graded, learner, task, status):
    assert graded[0][learner][task] == status


def test_the_summary_says_what_to_reteach_and_names_nobody(graded):
    summary = (graded[2] / "summary.html").read_text(encoding="utf-8")
    assert all(
        words in summary for words in ["2 of 16", "softmax twice", "5. How wrong was it?", "Right"]
    )
    assert "Zoë" not in summary and "nosy" not in summary


def test_earlier_marks_are_not_overwritten(graded, capsys):
    with pytest.raises(SystemExit):
        main(["grade", str(graded[1]), "--out", str(graded[2])])
    assert "already holds marks" in capsys.readouterr().err


@pytest.mark.parametrize("lesson", lessons(), ids=lambda path: path.stem)
def test_right_answers_get_full_marks_without_the_lessons_slow_cells(lesson, tmp_path):
    def solved(task):
        if isinstance(task, Exercise):
            return f'{task._worked_answer().text}\ncheck("{task.name}", my_{task.name})'
        return f'check("{task.name}", {task.answer!r})'

    hand_in(
        path := tmp_path / "mine.ipynb",
        lesson.stem,
        **{n: solved(get(n)) for n in marked_tasks(lesson)},
    )
    planned = "\n".join(step.code for step in plan(read_cells(path), lesson))
    assert not any(slow in planned for slow in ["explore(", "train(", "load(", "sweep(", "plots"])
    assert {each.status for each in mark(path, lesson, Limits()).values()} == {"passed"}


def test_a_loop_inside_the_function_fails_as_the_learner_saw(tmp_path):
    endless = 'def my_softmax(z):\n    while True: pass\ncheck("softmax", my_softmax)'
    hand_in(path := tmp_path / "mine.ipynb", **RIGHT | {"softmax": endless})
    marks = mark(path, find_lesson("3"), Limits())
    assert (marks["softmax"].status, marks["guessing_loss"].status) == ("failed", "passed")
