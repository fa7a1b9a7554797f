import re

import pytest

from lessonlib import data
from lessonlib.casework.memo import save_memo
from lessonlib.casework.study import study
from lessonlib.classroom.lessons import lessons
from lessonlib.cli import main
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
