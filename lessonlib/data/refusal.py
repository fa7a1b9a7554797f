"""The error for a fault in a learner's file, where a traceback would explain nothing."""

from lessonlib.markup import card


class Refusal(ValueError):
    _is_shown = False

    def _render_traceback_(self) -> list[str]:
        """IPython calls this in place of printing a traceback, and then again for its log."""
        from IPython.display import display

        if not self._is_shown:
            display(card("That file cannot be used yet", str(self), "bad"))
        self._is_shown = True
        return ["The cell stopped here."]
