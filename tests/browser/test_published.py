import re

import pytest
from bs4 import BeautifulSoup

from lessonlib import data
from lessonlib.casework.memo import save_memo
from lessonlib.casework.study import study
from lessonlib.classroom import publishing
from lessonlib.cli import main
from lessonlib.course import lessons
from tests.lab import browser_page

SLIDES = """() => [...document.querySelectorAll('section')].map(slide => ({
    text: slide.textContent.slice(0, 60),
    overflows: slide.scrollHeight > slide.clientHeight || slide.scrollWidth > slide.clientWidth,
    zoom: Number(slide.firstElementChild.style.zoom),
}))"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    main(["slides", "--out", str(folder := tmp_path_factory.mktemp("site"))])
    return folder


def test_pages_need_nothing_from_outside_and_their_links_work(site):
    for file in site.iterdir():
        body = file.read_text(encoding="utf-8").partition("<main>")[2]
        assert "$" not in body and "FORMULA" not in body, file
        assert not re.search(r"<m\w+[^>]*>\\", body), (
            f"{file.name} has LaTeX that was not converted"
        )
        for target in re.findall(r'(?:href|src)="([^"]{1,200})"', body):
            assert (site / target).exists()
    assert "<mfrac>" in (site / "03_stable_softmax.html").read_text(encoding="utf-8")


def test_someone_elses_page_is_not_overwritten(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(SystemExit):
        main(["slides", "3", "--out", str(tmp_path)])
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_a_deck_that_the_teacher_edited_is_kept_and_the_rest_is_renewed(
    tmp_path, capsys, monkeypatch
):
    main(command := ["slides", "3", "--out", str(tmp_path)])
    deck, page = tmp_path / "03_stable_softmax.slides.html", tmp_path / "03_stable_softmax.html"
    deck.write_bytes(edited := deck.read_bytes().replace(b"<main>", b"<main><p>Room 4</p>"))
    monkeypatch.setattr(publishing, "MADE_BY", publishing.MADE_BY[:-1])  # as a new release would
    before = page.read_bytes()
    main(command)
    assert deck.read_bytes() == edited and page.read_bytes() != before
    assert re.findall(r"Kept (\S+),", capsys.readouterr().out) == [str(deck)]


def test_a_deck_shows_stubs_and_votes_but_no_plumbing(site):
    deck = BeautifulSoup((site / "03_stable_softmax.slides.html").read_bytes(), "html.parser")
    code = "".join(block.get_text() for block in deck.select(".highlight"))
    assert "def my_softmax(" in code and deck.select(".vote")
    assert not re.search(r"\b(import |check\(|explore\(|progress\(|ask\(|predict\()", code)


def test_every_slide_fits_and_a_vote_hides_its_answer_for_one_step(site, chromium):
    with browser_page(1280, 720, scale=1) as page:
        page.context.set_offline(True)
        for lesson in lessons():
            page.goto((site / f"{lesson.stem}.slides.html").as_uri())
            slides = page.evaluate(SLIDES)
            assert len(slides) > 10
            assert [s for s in slides if s["overflows"] or s["zoom"] < 0.65] == []
        while not page.locator(".current .vote").count():
            page.keyboard.press("ArrowRight")
        assert not page.locator(".current .answer").is_visible()
        page.keyboard.press("ArrowRight")
        assert page.locator(".current .answer").is_visible()


def test_the_memo_prints_on_one_page(tmp_path, chromium):
    result, kinds = (
        study(data.read_questions(data.SAMPLE), 3, 1),
        {"Who?": "routing", "Why?": "explanation"},
    )
    with browser_page() as page:
        page.goto(save_memo(result, tmp_path / "memo.html", "Title", kinds, "Go ahead.").as_uri())
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) == 1
