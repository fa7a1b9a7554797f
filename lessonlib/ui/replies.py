"""An assistant's reply, with every stage that led to it."""

from typing import TYPE_CHECKING

from lessonlib.markup import Html, card, table

if TYPE_CHECKING:
    from lessonlib.assistant.pipeline import Reply


def show_reply(reply: "Reply") -> Html:
    rows = [
        {
            "stage": name,
            "activation": activation,
            "score": "" if score is None else round(score, 2),
            "finding": finding,
        }
        for name, activation, score, finding in reply.stages
    ]
    if reply.passage is None:
        return card("No answer", reply.text) + table(rows, digits=2)
    return card(f'From "{reply.passage.title}"', reply.text, "good") + table(rows, digits=2)
