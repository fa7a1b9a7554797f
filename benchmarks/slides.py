"""How long `lessonlib slides` takes for the whole course, and how large its files are."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import Row, cold


def build(out):
    from lessonlib.cli import main

    main(["slides", "--out", out])


def measure():
    with TemporaryDirectory() as out:
        yield Row("slides: every deck and page, from launch", "s", cold(build, out)["seconds"])
        largest = max(file.stat().st_size for file in Path(out).iterdir())
    yield Row("slides: the largest file", "MB", largest / 1e6)
