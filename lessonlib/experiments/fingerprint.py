"""A hash of what the training code does, which shows when stored results have gone stale."""

import ast
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parents[1]
ALWAYS = ("nn/gradients.py", "nn/training.py")
# Fields of the syntax tree that change no result: type hints, and the wording of an error.
IGNORED = {"annotation", "returns", "type_comment", "kind", "ctx", "exc"}


def fingerprint(*files: str, data: Any = None) -> str:
    """Of these files, such as "experiments/runs.py", the parts of nn/ they use, and JSON `data`.

    Comments, docstrings, layout and the version of Python make no difference.
    """
    code: dict[str, Any] = {}
    waiting = [*ALWAYS, *files]
    while waiting:
        if (file := waiting.pop()) not in code:
            tree = ast.parse((PACKAGE / file).read_bytes())
            code[file] = _meaning(tree)
            waiting += _imported_from_nn(tree)
    return hashlib.sha256(json.dumps([code, data], sort_keys=True).encode()).hexdigest()


def _imported_from_nn(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                parts = f"{prefix}{alias.name}".split(".")
                if parts[:2] == ["lessonlib", "nn"] and len(parts) > 2:
                    yield f"nn/{parts[2]}.py"


def _meaning(node: Any) -> Any:
    """The tree as plain data. Empty fields are left out, since each Python adds new ones."""
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):  # Pythons differ in where they cut an f-string's text
        parts = (
            str(p.value) if isinstance(p, ast.Constant) else [_meaning(p)] for p in node.values
        )
        return [item for part in parts for item in part]
    if isinstance(node, ast.AST):
        fields = {name: _meaning(v) for name, v in ast.iter_fields(node) if name not in IGNORED}
        return [type(node).__name__, {n: v for n, v in fields.items() if v not in (None, [])}]
    if isinstance(node, list):
        return [_meaning(part) for part in node if not _is_docstring(part)]
    return node


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
