"""What a lesson shows and a learner touches. The only package that imports widgets."""

from lessonlib.markup import table
from lessonlib.ui.controls import Choice, LogSlider, Scrubber, Slider, Switch, TextBox
from lessonlib.ui.explorer import explore
from lessonlib.ui.quiz import predict
from lessonlib.ui.source import dry_run, show_source, step_through
from lessonlib.ui.training import live_loss

__all__ = [
    "Choice",
    "LogSlider",
    "Scrubber",
    "Slider",
    "Switch",
    "TextBox",
    "dry_run",
    "explore",
    "live_loss",
    "predict",
    "show_source",
    "step_through",
    "table",
]
