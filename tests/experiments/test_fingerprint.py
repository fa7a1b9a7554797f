import shutil

import pytest

from lessonlib.experiments import fingerprint as module
from lessonlib.experiments.fingerprint import fingerprint

SAMPLE = '''
"""A module."""
from lessonlib.nn import sampling

class Step:
    rate: float = 0.1

    def take(self, x: int, *, name=None) -> str:
        """A method."""
        if x < 0:
            raise ValueError("Too small.")
        return f"é {x:.{x}f} " "and" f" {name!r}", x[..., -1:] * (2 + x), {**x, 1: b"a"}
'''


@pytest.fixture
def edit(tmp_path, monkeypatch):
    """Says whether an edit to a copy of the code changes the fingerprint."""
    shutil.copytree(module.PACKAGE / "nn", tmp_path / "nn")
    (tmp_path / "sample.py").write_text(SAMPLE, encoding="utf-8")
    monkeypatch.setattr(module, "PACKAGE", tmp_path)

    def changes(file, old, new):
        before, text = fingerprint("sample.py"), (tmp_path / file).read_text(encoding="utf-8")
        assert old in text
        (tmp_path / file).write_bytes(text.replace(old, new).encode())
        return fingerprint("sample.py") != before

    return changes


@pytest.mark.parametrize(
    ("file", "old", "new", "matters"),
    [
        ("sample.py", "0.1", "0.2", True),
        ("sample.py", "(2 + x)", "2 + x", True),
        ("sample.py", "name=None", "name=0", True),
        ("nn/training.py", "0.999", "0.99", True),
        ("nn/gradients.py", "z > 0", "z >= 0", True),
        ("nn/activations.py", "LEAK = 0.01", "LEAK = 0.02", True),  # imported by what trains
        ("nn/sampling.py", "import numpy", "import math, numpy", True),  # imported by the sample
        ("nn/metrics.py", "import numpy", "import math, numpy", False),
        ("sample.py", "0.1", "(\n1e-1  # a comment\n)", False),
        ("sample.py", '"""A method."""', "", False),
        ("sample.py", "x: int", "x: float", False),
        ("sample.py", "Too small.", "Negative.", False),
        ("sample.py", "\n", "\r\n", False),
    ],
)
def test_only_a_change_of_meaning_counts(edit, file, old, new, matters):
    assert edit(file, old, new) == matters


def test_data_counts():
    assert fingerprint(data={"steps": 1}) != fingerprint(data={"steps": 2})


def test_every_python_gives_the_same(edit, monkeypatch):
    monkeypatch.setattr(module, "ALWAYS", ())
    (module.PACKAGE / "nn/sampling.py").write_text("")
    assert fingerprint("sample.py").startswith("3269c5ffbf8a6dd1")
