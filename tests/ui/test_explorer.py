import gc
import tracemalloc

import pytest

from lessonlib.plots.picture import picture
from lessonlib.saving import WIDGET_VIEW, keep_fallbacks
from lessonlib.ui import Slider, explore, predict, table


@picture('A "line" of <any> height.', height=0.8)
def line(figure, seen):
    axes = figure.subplots()
    axes.set(ylim=(0, 10))

    def frame(height, tilt):
        seen.append((height, tilt))
        axes.plot([0, 1], [height, height + tilt])
        return f"<b> {1 / (height - 7):.1f}"

    return frame


def make(seen=None, presets=None):
    view = line([] if seen is None else seen)
    return explore(view, presets, height=Slider(0, 10, 5, step=1), tilt=Slider(0, 1, 0))


def test_a_frame_leaves_no_trace_on_the_next():
    explorer = make()
    first = explorer.view.image.value
    explorer.inputs["height"].value = 2
    assert explorer.view.image.value != first
    explorer.buttons["Reset"].click()
    assert explorer.view.image.value == first


def test_a_preset_draws_once_and_resets_the_other_controls():
    explorer = make(seen := [], {"Low": {"height": 1}})
    explorer.set(height=3, tilt=1)
    explorer.buttons["Low"].click()
    assert seen == [(5, 0), (3, 1), (1, 0)]


@pytest.mark.parametrize("preset", [{"hieght": 1}, {"height": 11}])
def test_a_bad_preset_is_refused(preset):
    with pytest.raises(ValueError, match="control"):
        make(presets={"Bad": preset})


def test_two_explorers_of_one_picture_and_one_control_share_nothing():
    view, controls = line([]), {"height": Slider(0, 10, 5), "tilt": Slider(0, 1, 0)}
    one, other = explore(view, **controls), explore(view, **controls)
    before = other.view.image.value
    one.set(height=1)
    assert other.values["height"] == 5
    other.set()
    assert other.view.image.value == before != one.view.image.value


def test_an_error_is_shown_and_then_clears():
    explorer = make()
    problem, first = explorer.widget.children[2], explorer.view.image.value
    explorer.inputs["height"].value = 7
    assert "ZeroDivisionError" in problem.value and problem.layout.display == "block"
    explorer.inputs["height"].value = 5
    assert problem.layout.display == "none" and explorer.view.image.value == first


def test_a_thousand_moves_leak_nothing():
    explorer = make(seen := [])

    def memory_after(moves):
        for move in range(moves):
            explorer.inputs["tilt"].value = (move % 997) / 997
        seen.clear()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        before = memory_after(50)
        assert memory_after(1000) - before < 300_000  # caches level off; a kept line is 3 kB
    finally:
        tracemalloc.stop()


def test_saving_keeps_the_picture_and_other_notebooks_widgets():
    data, metadata = make()._repr_mimebundle_()
    ours, theirs = {"data": data, "metadata": metadata}, {"data": {WIDGET_VIEW: {}}}
    assert WIDGET_VIEW in data
    download_bar = {"data": {WIDGET_VIEW: {}}}
    keep_fallbacks({"cells": [{"outputs": [ours, download_bar]}]})
    keep_fallbacks({"cells": [{"outputs": [theirs]}]})
    assert download_bar["data"] == {}
    assert set(data) == {"image/png", "text/html", "text/plain"} and WIDGET_VIEW in theirs["data"]
    assert 'alt="A &quot;line&quot; of &lt;any&gt; height."' in data["text/html"]
    assert "<b>" not in data["text/html"]


def test_a_vote_gives_feedback_on_the_option_chosen():
    vote = predict("more_layers")
    vote.buttons["c"].click()
    assert "Not c" in vote.outcome.value
    vote.buttons["a"].click()
    assert "Yes, a" in vote.outcome.value


def test_table_text_stays_text():
    shown = table([{"<i>": "<script>", "n": 0.123456}, {"n": -0.0}])
    assert shown.text == "<i> | n\n<script> | 0.1235\n | 0"
    assert "<script>" not in shown.html and "<i>" not in shown.html
