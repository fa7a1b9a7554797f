"""A model put together from a learner's parts, and from the course's where theirs fail."""

import numpy as np
import pytest

from lessonlib.exercises import get
from lessonlib.exercises.assembly import Assembly
from tests.exercises.styles_gpt import STYLES

MODEL = get("gpt_logits").random_case(np.random.default_rng(0))
RIGHT = get("gpt_logits").solution(*MODEL)


def pasted(name, parts):
    exec(get(name).revealed_code, namespace := {"np": np, "parts": parts, "__name__": "__main__"})
    return namespace[f"my_{name}"]


def test_a_part_that_passes_is_used_by_the_courses_stand_ins():
    calls = []
    parts = Assembly("gpt").update(gpt_gelu=lambda z: calls.append(z) or STYLES["gpt_gelu"][1](z))
    calls.clear()
    assert parts.gpt_logits(*MODEL) == pytest.approx(RIGHT)
    assert len(calls) == len(MODEL[1]["blocks"])
    assert "gpt_gelu | ✓ Passed | yours" in repr(parts) and repr(parts).count("the course's") == 11


def test_later_parts_pass_though_earlier_ones_fail_and_a_spoilt_part_is_taken_out():
    parts = Assembly("gpt").update(gpt_softmax=STYLES["gpt_softmax"][0])
    parts.update(gpt_softmax=lambda scores: scores, split_heads=lambda x, heads: 1 / 0)
    for name in ["multi_head_attention", "gpt_block", "gpt_logits"]:
        assert f"{name} | ✓ Passed | yours" in repr(parts.update(**{name: pasted(name, parts)}))
    assert parts.gpt_logits(*MODEL) == pytest.approx(RIGHT) and not parts.all_yours


@pytest.mark.parametrize("name", STYLES)
@pytest.mark.parametrize("style", [0, 1])
def test_any_right_answer_fits_among_the_others(name, style):
    parts = Assembly("gpt")
    with parts.swapped(**{name: STYLES[name][style]}):
        assert parts.gpt_logits(*MODEL) == pytest.approx(RIGHT)


def test_float32_stays_float32():
    parts, z = Assembly("gpt").update(gpt_gelu=STYLES["gpt_gelu"][1]), np.ones(2, np.float32)
    assert parts.gpt_gelu(z).dtype == np.float32 and parts.gpt_gelu([1.0]).dtype == np.float64


def test_an_answer_that_only_calls_its_stand_in_is_not_the_learners():
    parts = Assembly("gpt")
    for _ in range(2):
        parts.update(gpt_gelu=lambda z: parts.gpt_gelu(z))
        assert "yours" not in repr(parts) and parts.gpt_gelu([0.0]) == 0


def test_a_swap_ends_even_after_an_error_and_a_misspelt_name_is_refused():
    parts = Assembly("gpt")
    with pytest.raises(ZeroDivisionError), parts.swapped(gpt_ffn=lambda x, ffn: 1 / 0):
        parts.gpt_logits(*MODEL)
    assert parts.gpt_logits(*MODEL) == pytest.approx(RIGHT)
    with pytest.raises(AttributeError, match="gpt_gelu"), parts.swapped(gelu=np.abs):
        pass


def test_an_answer_may_not_change_the_weights():
    def adds_into_the_position_table(tokens, weights, heads):
        right = get("gpt_logits").solution(tokens, weights, heads)
        weights["position"][: len(tokens)] += weights["embedding"][tokens]
        return right

    assert get("gpt_logits").judge(adds_into_the_position_table).mistake == "edits its input"


def test_a_failing_input_shows_a_small_layers_numbers():
    message = get("gpt_linear").judge(lambda x, layer: x @ layer["weight"]).message
    assert '{"weight": [[0, 1], [4, 5]], "bias": [0.5, -1]}' in message
