import pytest

from lessonlib import data
from lessonlib.assistant import Assistant, evaluate
from lessonlib.assistant.pipeline import write_with_model
from lessonlib.ui import show_reply

HANDBOOK = data.handbook()
TAXI = "Can I claim a taxi to the airport?"


@pytest.fixture(scope="module")
def helper():
    return Assistant(HANDBOOK)


def test_it_quotes_and_names_the_passage(helper):
    reply = helper.ask(TAXI)
    assert reply.passage.title == "Taxis and trains" and reply.text == reply.passage.text
    assert [s.name for s in reply.stages] == [
        "understand",
        "retrieve",
        "generate",
        "verify",
        "accept",
    ]


def test_a_retry_finds_another_passage(helper):
    reply = helper.ask("When does my trial period end?")
    assert "Probation" not in reply.stages[1].finding
    assert reply.retried and reply.passage.title == "Probation"


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("", "no question"),
        (" ?! ", "no question"),
        ("leave " * 10**6, "over 500"),
        ("Wie viele Urlaubstage habe ich?", "only answer in English"),
        ("年假有几天", "only answer in English"),
        ("Why is the sky blue?", "no passage"),
    ],
    ids=lambda text: text[:20],
)
def test_a_reasoned_abstention(helper, question, reason):
    reply = helper.ask(question)
    assert reply.passage is None and reason in reply.text


@pytest.mark.parametrize(
    ("answer", "supported"),
    [
        ("A taxi is allowed to and from an airport, or after 9 pm.", True),
        ("your daily commute isn't reimbursed", True),
        ("A taxi is allowed to and from an airport, or after 6 pm.", False),
        ("Your daily commute is reimbursed.", False),
        ("Train tickets must be first class.", False),
        ("A taxi is allowed to and from an airport. <script>Tips are free.", False),
        ("", False),
    ],
)
def test_an_unsupported_draft_is_replaced_by_a_quotation(helper, answer, supported):
    reply = helper.ask(TAXI, writer=lambda *_: answer)
    assert reply.text == (answer if supported else reply.passage.text)
    assert "<script>" not in show_reply(reply).html


def test_the_verifier_sees_a_number_moved_within_the_sentence(helper):
    passage = "Keep contracts for 10 years and accounts for 7 years."
    for wrong in ("10 years and accounts for 10", "7 years and accounts for 10"):
        assert helper.verifier(f"Keep contracts for {wrong} years.", passage) < 0.5


def test_the_report_agrees_with_the_curves_and_abstaining_helps(helper):
    report = evaluate(helper, HANDBOOK.validation)
    answered, right = helper.attempts(HANDBOOK.validation).outcomes(helper.accept, helper.retry)
    assert (report["coverage"], report["accuracy"]) == (
        answered.mean(),
        right.sum() / answered.sum(),
    )
    reckless = evaluate(helper, HANDBOOK.validation, accept=0)
    assert report["accuracy"] > reckless["accuracy"]
    assert report["hallucination rate"] < reckless["hallucination rate"]


def test_groundedness_falls_when_the_verifier_is_blind(helper, monkeypatch):
    monkeypatch.setattr(helper, "verifier", lambda *_: 1.0)
    report = evaluate(helper, HANDBOOK.validation[:20], writer=lambda *_: "Anything goes.")
    assert (report["groundedness"], report["hallucination rate"]) == (0, 1)


@pytest.mark.real_models
def test_a_real_models_answer_passes_the_verifier(helper):
    reply = helper.ask("How many days of annual leave do I get?", writer=write_with_model)
    assert "25 days" in reply.text and reply.text != reply.passage.text
