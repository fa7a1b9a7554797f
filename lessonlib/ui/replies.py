"""An assistant's reply, with every stage that led to it."""

from html import escape
from typing import TYPE_CHECKING

from lessonlib.markup import Html, card, table

if TYPE_CHECKING:
    from lessonlib.assistant.pipeline import Quote, Reply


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
    answer = card(f'From "{reply.passage.title}"', reply.text, "good")
    first, *others = map(_quoted, reply.quotes) if reply.quotes else [answer]
    return sum(others, first) + table(rows, digits=2)


def _quoted(quote: "Quote") -> Html:
    before, sentence, after = quote.in_context
    marked = f"{escape(before)}<mark>{escape(sentence)}</mark>{escape(after)}"
    section = f'<div style="white-space:pre-wrap">{marked}</div>'
    shown = card(f"From {quote.passage.source}", tone="good", extra_html=section)
    return Html(shown.html, f"{shown.text}\n{quote.marked}")
