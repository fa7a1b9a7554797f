"""From a key press on a slider to the new picture on screen: `explore` beside `interact`.

Every picture explorer of every lesson runs in JupyterLab in Chromium, followed by a twin made with
`interact` and inline matplotlib from the same drawing code, at the same size and resolution.
"""

import copy
import re
import statistics
import tempfile
from itertools import pairwise
from pathlib import Path

import nbformat

from benchmarks.measuring import Row
from lessonlib.classroom.lessons import lessons
from tests.lab import browser_page, open_notebook, run_all, running_lab
from tests.lesson_runner import code_cells

MOVES = 12
# Chromium's Element Timing reports when an image's pixels are presented on screen.
TIME_NEXT_PICTURE = """cell => { window.timing = new Promise(resolve => {
    let pressed;
    document.addEventListener('keydown', e => pressed = e.timeStamp, {capture: true, once: true});
    const mark = () => cell.querySelectorAll('img').forEach(img => img.elementTiming = 'frame');
    const newImages = new MutationObserver(mark);
    const painted = new PerformanceObserver(l => finish(l.getEntries()[0].renderTime - pressed));
    const finish = time => { newImages.disconnect(); painted.disconnect(); resolve(time); };
    mark();
    newImages.observe(cell, {childList: true, subtree: true});
    painted.observe({type: 'element'});
    setTimeout(finish, 20000);
}) }"""


def twin(explorer):
    """Runs in the kernel. Puts the explorer where one step changes its picture, and copies it."""
    import ipywidgets as widgets
    from matplotlib import pyplot

    from lessonlib.plots.picture import DPI
    from lessonlib.plots.style import STYLE
    from lessonlib.ui import Scrubber, Slider

    def picture_at(value):
        explorer.inputs[name].value = value
        return explorer.view.image.value

    name, control = next(
        c for c in explorer.controls.items() if isinstance(c[1], Slider | Scrubber)
    )
    if isinstance(control, Scrubber):
        downwards = control.options[: control.options.index(control.start) + 2][::-1]
    else:
        downwards = [control.start - n * control.step for n in range(-1, 30)]
    steps = pairwise(value for value in downwards if control.accepts(value))
    next((low for high, low in steps if picture_at(high) != picture_at(low)), None)
    slider, picture = control.build(name), explorer.view.canvas.picture
    slider.value = explorer.values[name]

    def draw(value):
        with pyplot.rc_context(STYLE):
            figure = pyplot.figure(figsize=picture.inches, dpi=DPI, layout="constrained")
            print(picture.draw(figure)(**explorer.values | {name: value}))
            pyplot.show()

    widgets.interact(draw, value=slider)


def with_twins(lesson):
    """The lesson's code cells with the twins added, and each explorer's name and position."""
    root = str(Path(__file__).parents[1])
    setup = f"import sys; sys.path.append({root!r}); from benchmarks.sliders import twin"
    cells, explorers = [nbformat.v4.new_code_cell(setup)], {}
    for cell in code_cells(lesson):
        cells.append(copy.deepcopy(cell) | {"outputs": []})
        has_picture = any("image/png" in output.get("data", {}) for output in cell.outputs)
        if has_picture and (found := re.search(r"explore\(\s*(?:\w+\.)?(\w+)", cell.source)):
            explorers[len(cells) - 1] = found[1]
            cells.append(nbformat.v4.new_code_cell("twin(Out[max(Out)])"))
    metadata = nbformat.read(lesson, as_version=4).metadata
    return nbformat.from_dict(
        nbformat.v4.new_notebook(metadata=metadata) | {"cells": cells}
    ), explorers


def median_milliseconds(page, cell):
    cell.scroll_into_view_if_needed()
    cell.locator("img").first.scroll_into_view_if_needed()
    cell.locator(".noUi-handle").first.focus()
    times = []
    for move in range(MOVES + 2):
        page.wait_for_timeout(100 + 3 * move)  # varied, to land at all points of a screen refresh
        cell.evaluate(TIME_NEXT_PICTURE)
        page.keyboard.press("ArrowLeft" if move % 2 else "ArrowRight")
        times.append(page.evaluate("window.timing"))
        assert times[-1], "no new picture arrived"
    return statistics.median(times[2:])


def measure(chosen=()):
    with tempfile.TemporaryDirectory() as folder, running_lab(Path(folder)) as address:
        for lesson in lessons():
            if chosen and lesson.name[:2] not in chosen:
                continue
            notebook, explorers = with_twins(lesson)
            nbformat.write(notebook, Path(folder, lesson.name))
            with browser_page() as page:
                open_notebook(page, address, lesson.name)
                run_all(page)
                cells = page.locator(".jp-CodeCell")
                for position, name in explorers.items():
                    ours, theirs = (
                        median_milliseconds(page, cells.nth(position + i)) for i in (0, 1)
                    )
                    yield Row(f"Slider {lesson.name[:2]} {name}", "ms", ours, theirs, "interact")
