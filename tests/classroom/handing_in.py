"""Make submissions as learners would: the shipped lesson, with some cells filled in."""

import json

from lessonlib.classroom.lessons import find_lesson

SOFTMAX = """def my_softmax(logits):
    e = np.exp(logits - logits.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)

check("softmax", my_softmax)"""
TWICE = """def my_cross_entropy(logits, targets):
    return -log_softmax(softmax(logits))[range(len(targets)), targets].mean()

check("cross_entropy", my_cross_entropy)"""


def code(source, count=None):
    return {
        "cell_type": "code",
        "source": source,
        "execution_count": count,
        "outputs": [],
        "metadata": {},
    }


def hand_in(path, lesson="03", change=lambda cells: cells, **answers):
    """`answers` replaces the cell that checks each named task. `change` may then do anything."""
    notebook = json.loads(find_lesson(lesson).read_bytes())
    for cell in notebook["cells"]:
        for name, source in answers.items():
            if f'check("{name}"' in "".join(cell["source"]):
                cell["source"] = source
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(notebook | {"cells": change(notebook["cells"])}))
