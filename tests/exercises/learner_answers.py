"""Model-written and model-labelled answers, made from the lessons with no sight of the checker."""

import json
import math
from pathlib import Path

import numpy as np
import scipy.special

from lessonlib.exercises import get
from lessonlib.nn import activations, layers, losses
from tests.lesson_runner import run_cell

LINES = Path(__file__).with_suffix(".jsonl").read_text(encoding="utf-8").splitlines()
ANSWERS = [json.loads(line) for line in LINES]  # the task, the code, and its fault or null
NAMES = vars(activations) | vars(layers) | vars(losses)
NAMES |= {"__name__": "__main__", "np": np, "math": math, "scipy": scipy, "erf": scipy.special.erf}


def verdict_on(answer):
    code = f"{answer['code']}\nf" if "def " in answer["code"] else answer["code"]
    return get(answer["task"]).judge(run_cell(code, dict(NAMES), "answer.py"))
