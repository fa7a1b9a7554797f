"""HTML to blocks. Markdown and Word files are turned into HTML first, so this serves all three."""

from collections.abc import Iterator
from typing import Any

from lxml import etree, html

from lessonlib.data.sections import CELLS, UNMARKED, Block, looks_like_heading

HEADINGS = {f"h{level}": level for level in range(1, 7)}
BREAKS = {
    *HEADINGS, "p", "div", "li", "ul", "ol", "dl", "dt", "dd", "pre", "blockquote", "section",
    "article", "main", "header", "footer", "aside", "figure", "figcaption", "details", "summary",
    "table", "caption", "tr", "td", "th", "hr", "address", "body",
}  # fmt: skip
UNSEEN = (
    "//head | //script | //style | //template | //noscript | //svg | //nav | //del | //s"
    "| //*[@hidden] | //*[@role='navigation'] | //a[contains(@class, 'headerlink')]"
    "| //*[contains(translate(@style, ' ', ''), 'display:none')]"
)


def _words(element: Any) -> str:
    return " ".join("".join(element.itertext()).split())


def _rows(table: Any) -> Iterator[str]:
    carried: list[tuple[int, int, str]] = []  # a merged cell belongs to all its rows
    for number, row in enumerate(table.iter("tr")):
        cells: list[str] = []
        above = {column: text for column, last, text in carried if last >= number}
        carried = [merge for merge in carried if merge[1] >= number]
        for cell in [*row.iterchildren("td", "th"), None]:
            while len(cells) in above:
                cells.append(above[len(cells)])
            if cell is not None:
                if (span := cell.get("rowspan", "")).isdecimal():
                    carried.append((len(cells), number + int(span) - 1, _words(cell)))
                cells.append(_words(cell))
        if any(cells):
            yield CELLS.join(cells)


def _level(element: Any, text: str) -> int:
    """Many people make a heading by setting a line in bold."""
    bold = "".join(_words(part) for part in element.iterchildren("b", "strong"))
    is_bold_line = element.tag == "p" and bold.replace(" ", "") == text.replace(" ", "")
    return HEADINGS.get(element.tag, UNMARKED if is_bold_line and looks_like_heading(text) else 0)


def html_blocks(markup: str) -> Iterator[Block]:
    parser = html.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True
    )
    if (root := etree.fromstring(markup.encode(errors="replace") or b" ", parser)) is None:
        return
    for element in root.xpath(UNSEEN):
        element.drop_tree()
    for element in root.iter("br", *BREAKS):  # so that the words of neighbours stay apart
        element.tail = f" {element.tail or ''}"
    walk, pending = etree.iterwalk(root, ("start", "end")), list[str]()
    for event, element in walk:
        if element.tag in BREAKS:
            if text := " ".join("".join(pending).split()):
                yield Block(text, _level(element, text) if event == "end" else 0)
            pending = []
        if event == "end":
            pending.append(element.tail or "")
        # A table that holds headings or other tables is only there for the layout.
        elif (
            element.tag == "table"
            and next(element.iterdescendants("table", *HEADINGS), None) is None
        ):
            captions = map(_words, element.iterchildren("caption"))
            yield from map(Block, filter(None, [*captions, "\n".join(_rows(element))]))
            walk.skip_subtree()
        else:
            pending.append(element.text or "")
