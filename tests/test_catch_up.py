"""Running one cell of a reopened lesson."""

import builtins

import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell
from nbformat.v4 import new_code_cell, new_notebook
from traitlets.config import Config

from lessonlib import catch_up, course, record
from lessonlib.names import names_in, providers
from tests.editing import editing
from tests.lesson_runner import code_cells


@pytest.fixture
def reopen(tmp_path, monkeypatch):
    """Saves cells as a notebook, and returns a way to run one in a new shell."""
    (tmp_path / course.STATE).mkdir()
    monkeypatch.delenv("LESSONLIB_PROGRESS")
    monkeypatch.setenv("JPY_SESSION_NAME", str(tmp_path / "lesson.ipynb"))
    monkeypatch.setattr(record, "unsaved", [])
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    shell.user_ns["log"] = []

    def reopen(*sources):
        cells = [new_code_cell(s, id=f"c{n}", execution_count=1) for n, s in enumerate(sources)]
        nbformat.write(new_notebook(cells=cells), tmp_path / "lesson.ipynb")
        catch_up.load_ipython_extension(shell)

        def run(n, edited=None):
            return shell.run_cell(edited or sources[n], cell_id=f"c{n}")

        run.variables = shell.user_ns
        return run

    yield reopen
    shell.restore_sys_module_state()
    InteractiveShell.clear_instance()


def test_only_the_cells_that_are_needed_run_once_and_unseen(reopen, capsys, tmp_path):
    run = reopen(
        "import math\nrows = []\nprint('noise')",
        "unrelated = 1",
        "%%time\nrows.append(math.floor(2.5))",
        "total = sum(rows)\ncheck('shares', total)",
        "total",
        "rows",
    )
    assert run(4).result == 2 and run(5).result == [2]
    assert "unrelated" not in run.variables and "noise" not in capsys.readouterr().out
    assert record.last_notebook(tmp_path) == "lesson.ipynb"


def test_a_name_that_the_lesson_reuses_has_the_value_for_that_place(reopen):
    run = reopen("x = 1", "x", "x = 2", "x")
    assert [run(1).result, run(3).result] == [1, 2]


def test_what_the_learner_has_run_is_not_overwritten(reopen):
    run = reopen("x, y = 1, 2", "x = 3", "x + y")
    run(1, edited="x = 10")
    assert run(2).result == 12


def test_a_cell_that_just_failed_is_not_replaced_by_its_saved_text(reopen):
    run = reopen("x = 1", "x")
    run(0, edited="x = 1 / 0")
    assert isinstance(run(1).error_in_exec, NameError)


def test_an_outdated_cell_that_an_update_kept_does_not_stand_in_the_way(reopen, tmp_path):
    run = reopen("x, y = 1, 2", "x = 10\nfrom math import gone, y", "x + y")
    with editing(tmp_path / "lesson.ipynb") as cells:
        cells[1].metadata.tags = [course.MAY_FAIL]
    assert run(2).result == 12


def test_a_cell_that_is_not_saved_yet_catches_up_too(reopen):
    assert reopen("x = 1")(9, edited="x + 1").result == 2


def test_a_notebook_that_was_renamed_while_open_is_found(reopen, tmp_path):
    run = reopen("x = 1", "x")
    (tmp_path / "lesson.ipynb").rename(tmp_path / "mine.ipynb")
    assert run(1).result == 1


@pytest.mark.parametrize(
    "fault, said",
    [("1 / 0", "begins `x = 1`, which gave Zero"), ("raise KeyboardInterrupt", "Stop")],
)
def test_a_fault_or_the_stop_button_while_catching_up_stops_the_cell(reopen, fault, said):
    run = reopen(f"x = 1\n{fault}", "log.append(x)", "2")
    for _ in range(2):
        assert said in str(run(1).error_before_exec)
    assert run.variables["log"] == [] and run(2).result == 2


def test_a_name_that_no_saved_cell_gives_gets_the_one_click(reopen, capsys):
    assert isinstance(reopen("typo")(0).error_in_exec, NameError)
    assert "Run All Above Selected Cell" in capsys.readouterr().out


def test_other_notebooks_are_left_alone(reopen, tmp_path, monkeypatch):
    (tmp_path / course.STATE).rmdir()
    monkeypatch.chdir(tmp_path)
    assert isinstance(reopen("x = 1", "x")(1).error_in_exec, NameError)


@pytest.mark.parametrize(
    "code, needs, gives",
    [
        ("x = x + 1", "x", "x"),
        ("n += 1", "n", "n"),
        ("ys = [f(x) for x in xs]", "f xs", "ys"),
        ("ys = [x for x in x]", "x", "ys"),
        ("def f(a, b=c):\n    d = a\n    return g(d)", "c g", "f"),
        ("def f(x=x):\n    return x", "x", "f"),
        ("for x in x:\n    y = x", "x", "x y"),
        ("%time y = f(x)\n!ls", "f x", "y"),
        ("import a.b, c as d", "", "a d"),
        ("def broken(", "", ""),
    ],
)
def test_the_names_that_code_needs_and_gives(code, needs, gives):
    assert names_in(code)[:2] == (set(needs.split()), set(gives.split()))


@pytest.mark.parametrize("lesson", course.lessons(), ids=lambda path: path.stem)
def test_every_cell_of_a_lesson_can_be_the_first_to_run(lesson):
    cells = [names_in(cell.source) for cell in code_cells(lesson)]
    for n, cell in enumerate(cells):
        known = {*vars(builtins), "display"}
        for earlier in [*(cells[p] for p in providers(cells[:n], cell.needs)), cell]:
            assert earlier.needs <= known | earlier.gives
            known |= earlier.gives
