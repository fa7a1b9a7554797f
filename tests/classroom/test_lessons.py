import pytest

from lessonlib.classroom.lessons import copy_missing, lessons
from lessonlib.cli import main


def test_only_missing_lessons_are_copied(tmp_path):
    folder = tmp_path / "my lessons"
    first, second, *_ = copy_missing(folder)
    first.write_text("my answers")
    second.unlink()
    assert copy_missing(folder) == [second]
    assert first.read_text() == "my answers"
    assert second.read_bytes() == lessons()[1].read_bytes()


def test_a_file_in_place_of_the_folder_is_explained(tmp_path, capsys):
    (tmp_path / "notes").write_text("keep")
    with pytest.raises(SystemExit):
        main(["start", str(tmp_path / "notes")])
    assert "is a file" in capsys.readouterr().err
