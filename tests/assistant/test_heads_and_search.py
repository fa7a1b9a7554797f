import numpy as np
import pytest
from scipy.sparse import issparse

from lessonlib import assistant, data
from lessonlib.assistant import encoder
from lessonlib.models.names import ENCODER, RERANKER
from lessonlib.nn.metrics import accuracy, indicators, precision_recall_f1

PASSAGES = [passage.searchable for passage in data.handbook().passages]


def test_routing_is_learned_but_can_fail():
    train, validation, _ = data.routing()
    router = assistant.fit(*train)
    assert 0.7 < accuracy(router.predict(validation.texts), validation.labels) < 0.95
    assert issparse(router.encoder(validation.texts))
    calibrated = router.calibrated(*validation)
    assert calibrated.temperature != 1
    assert calibrated.predict(validation.texts) == router.predict(validation.texts)
    assert router.predict([]) == [] and router.confidence([]).shape == (0,)


def test_tags_can_coincide_or_be_absent():
    train, validation, _ = data.tagging()
    tagger = assistant.fit(*train)
    said = tagger.predict(validation.texts)
    tables = (indicators(labels, tagger.classes) for labels in (said, validation.labels))
    assert precision_recall_f1(*tables).f1 > 0.6
    assert {0, 1, 2} <= set(map(len, said))
    confidence = tagger.calibrated(*validation).confidence(validation.texts)
    right = np.array([set(a) == set(b) for a, b in zip(said, validation.labels, strict=True)])
    assert 1 >= confidence[right].mean() > confidence[~right].mean() > 0


@pytest.mark.parametrize(
    ("texts", "labels", "probe"),
    [
        (["reset password", "book leave"], ["IT", "HR"], "PASWORD"),
        (["忘记密码了", "我想请假"], [7, 8], "密码"),
        (["Réinitialiser", "congé"], np.array(["007", "NA"]), "re\u0301initialiser"),
        (["password " * 2000, "leave " * 2000], [True, False], "password"),
    ],
)
def test_any_script_length_and_kind_of_label(texts, labels, probe):
    assert assistant.fit(texts, labels).predict([probe]) == [labels[0]]


@pytest.mark.parametrize(
    ("texts", "labels", "words"),
    [
        (["a", "b"], ["x"], "2 texts, 1 labels"),
        (["a", "b"], ["x", "x"], "at least two"),
        (["a", None], ["x", "y"], r"texts\[1\]"),
        (["a", "b"], ["x", float("nan")], r"labels\[1\] is missing"),
        (["a", "b"], ["x", ["y"]], "all lists"),
        (["", "?"], ["x", "y"], "no words"),
        ("ab", ["x", "y"], "must be a list"),
        (["a"] * 1001, range(1001), "at most 1,000"),
    ],
)
def test_bad_input_names_the_cause(texts, labels, words):
    with pytest.raises((ValueError, TypeError), match=words):
        assistant.fit(texts, labels)


def test_search():
    search = assistant.index(PASSAGES)
    assert PASSAGES[search.search("itemized reciepts", 1)[0]].startswith("Receipts")
    assert sorted(search.search("", 1000)) == list(range(len(PASSAGES)))
    assert assistant.index(["", "only"]).search("only", 5) == [1, 0]


@pytest.mark.real_models
def test_a_real_encoder_matches_meaning_and_encodes_each_text_once(monkeypatch):
    long_one = "Nothing to see here. " * 200 + "Puppies are welcome in the building."
    for reranker in (None, RERANKER):
        search = assistant.index([*PASSAGES, long_one], ENCODER, reranker)
        assert search.passages[search.search("maternity pay for a newborn", 1)[0]].startswith(
            "Parental"
        )
    assert search.search("Are puppies welcome?", 1) == [len(PASSAGES)]

    train, validation, _ = data.routing()
    router = assistant.fit(*train, ENCODER)
    assert accuracy(router.predict(validation.texts), validation.labels) > 0.82
    familiar, strange = router.confidence(["How much leave do I get?", "Why is the sky blue?"])
    assert familiar > 0.9 and strange < 0.5
    monkeypatch.setattr(
        type(encoder.model(ENCODER)), "encode", lambda *_: pytest.fail("encoded again")
    )
    assert router.confidence(validation.texts).shape == (len(validation.texts),)


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        ("IT", "must be a list"),
        ({"a": "IT", "b": "HR"}, "must be a list"),
        ({"IT", "HR"}, "must be a list"),
        ([[1, 0], [0, 1]], "yes/no table"),
        ([(True, True, False), (False, False, True)], "yes/no table"),
        (np.eye(2), "yes/no table"),
    ],
)
def test_labels_that_would_be_misread_are_refused(labels, words):
    with pytest.raises((TypeError, ValueError), match=words):
        assistant.fit(["a", "b"], labels)


def test_tags_may_be_numbers():
    assert assistant.fit(["a", "b", "a b"], [[0], [1], [0, 1]]).classes == [0, 1]


@pytest.mark.parametrize("texts", [["काम", "कीमा"], ["C++", "C#"], ["👍", "👎"]])
def test_marks_and_symbols_tell_texts_apart(texts):
    assert assistant.fit(texts, ["one", "other"]).predict(texts) == ["one", "other"]
