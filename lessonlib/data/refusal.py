"""The error for a fault in a learner's file, where a traceback would explain nothing."""

from lessonlib.markup import Html, card


class Refusal(ValueError):
    def card(self) -> Html:
        return card("No result yet", str(self), "bad")

    def _render_traceback_(self) -> list[str]:
        """IPython calls this in place of printing a traceback."""
        from IPython.display import display

        display(self.card())
        return ["The cell stopped here."]
