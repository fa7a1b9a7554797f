"""Judging a search, and sampling the next word."""

import numpy as np

from lessonlib.exercises.exercise import Exercise, Mistake
from lessonlib.exercises.question import Prediction, Question
from lessonlib.nn import metrics
from lessonlib.nn.activations import sigmoid, softmax
from lessonlib.nn.arrays import Array
from lessonlib.nn.sampling import sampling_shares


def recall_at_k(ranks: Array, k: int) -> float:
    return float(np.mean(ranks <= k))


def mean_reciprocal_rank(ranks: Array) -> float:
    return float(np.mean(1 / ranks))


def best_relevance(logits: Array) -> float:
    return float(sigmoid(np.max(logits)))


def top_p(shares: Array, p: float) -> Array:
    kept = np.zeros(len(shares))
    for word in np.argsort(-shares):  # likeliest first
        kept[word] = shares[word]
        if np.sum(kept) >= p:
            break
    return kept / np.sum(kept)


def _kept_only(shares: Array, keep: Array) -> Array:
    return shares * keep / np.sum(shares * keep)


def _stops_short(shares: Array, p: float) -> Array:
    reached = np.array([shares[shares >= share].sum() for share in shares])
    return _kept_only(shares, reached <= p)


TASKS = [
    Exercise(
        "recall_at_k",
        solution=recall_at_k,
        reference=metrics.recall_at_k,
        cases=[([1, 3], 1), ([1, 2, 3, 7], 3)],
        random_case=lambda generator: (generator.integers(1, 9, 6), int(generator.integers(1, 6))),
        mistakes=[
            Mistake(
                "off by one", "Ranks start at 1, so rank k counts.", lambda r, k: np.mean(r < k)
            ),
            Mistake(
                "exactly k", "A passage ranked above k was found too.", lambda r, k: np.mean(r == k)
            ),
            Mistake("count for share", "Recall lies from 0 to 1.", lambda r, k: np.sum(r <= k)),
        ],
        hints=["Which ranks count as found?", "The mean of True and False values is a share."],
        reasoning="Each question is found or not, and recall is the share that are.",
    ),
    Exercise(
        "mean_reciprocal_rank",
        solution=mean_reciprocal_rank,
        reference=metrics.mean_reciprocal_rank,
        cases=[([1, 2],), ([1, 1, 40],)],
        random_case=lambda generator: (generator.integers(1, 12, 5),),
        mistakes=[
            Mistake(
                "reciprocal of the mean",
                "One very poor rank swamps your score. Give each question its credit, "
                "then average.",
                lambda ranks: 1 / ranks.mean(),
            ),
            Mistake(
                "ranks counted from 0",
                "These ranks already start at 1, so first place should earn full credit.",
                lambda ranks: np.mean(1 / (ranks + 1)),
            ),
        ],
        hints=["Read the name from right to left.", "`1 / ranks` works entry by entry."],
        reasoning="Falling from first to second costs a half; from 20th to 40th, almost nothing.",
    ),
    Prediction(
        "all_bad",
        prompt="No passage covers the question, and the three best get logits of −5, −9 and −9. "
        "What share does softmax give the first?",
        options=["Under 0.01", "About a third", "Over 0.9"],
        answer="c",
        mistakes={
            "a": ("softmax share read as relevance", "The three shares must add up to 1."),
            "b": ("bad scores taken as equal", "Softmax sees only the gaps, and this one is 4."),
        },
        reasoning="It gets 0.965, exactly as it would with logits of 9, 5 and 5.",
    ),
    Exercise(
        "best_relevance",
        solution=best_relevance,
        cases=[([-5.0, -9.0, -9.0],), ([1.0, 3.0],)],
        random_case=lambda generator: (generator.normal(-1, 3, 4).round(1),),
        mistakes=[
            Mistake(
                "softmax share read as relevance",
                "Your score is high whenever one passage beats the rest, even if all are bad.",
                lambda logits: softmax(logits).max(),
            ),
            Mistake(
                "first taken as best",
                "The passages are in no particular order.",
                lambda logits: sigmoid(logits[0]),
            ),
            Mistake("logit for chance", "The result should lie from 0 to 1.", np.max),
        ],
        hints=["Pick the best passage first.", "Then judge it alone, as a yes/no question."],
        reasoning="Choosing needs a comparison, but judging must not depend on the rivals.",
    ),
    Question(
        "two_good_passages",
        prompt="Two passages both answer the question well, each with a logit of 4. "
        "What do they get?",
        options=[
            "Softmax 0.5 each, sigmoid 0.98 each",
            "Softmax 0.98 each, sigmoid 0.5 each",
            "0.5 each from both",
        ],
        answer="a",
        mistakes={
            "b": ("softmax and sigmoid confused", "Which of the two must add up to 1?"),
            "c": ("sigmoids compete", "A sigmoid never sees the other passage."),
        },
        hints=["Softmax shares out a total of 1.", "What is sigmoid(4)?"],
        reasoning="A share fails both ways: it flatters a bad winner and halves two good ones.",
    ),
    Exercise(
        "top_p",
        solution=top_p,
        edge_cases=[([0.25, 0.5, 0.125, 0.125], 0.75)],
        reference=lambda shares, p: sampling_shares(np.log(shares), top_p=p),
        cases=[([0.6, 0.3, 0.1], 0.8), ([0.1, 0.7, 0.2], 0.5), ([0.15, 0.05, 0.5, 0.3], 0.9)],
        random_case=lambda g: (
            g.permutation([0.04, 0.11, 0.17, 0.26, 0.42]),
            round(g.integers(3, 10) / 10 + 0.005, 3),
        ),
        mistakes=[
            Mistake(
                "not renormalised",
                "The shares that you keep no longer add up to 1.",
                lambda shares, p: shares * (top_p(shares, p) > 0),
            ),
            Mistake(
                "stops one word short",
                "The word that takes the total past p must be kept too, or nothing may be left.",
                _stops_short,
            ),
            Mistake(
                "p used as a floor",
                "p is a target for the running total, not a minimum for each word.",
                lambda shares, p: _kept_only(shares, shares >= p),
            ),
            Mistake(
                "order lost",
                "Your result is sorted, so the shares no longer line up with their words.",
                lambda shares, p: np.sort(top_p(shares, p))[::-1],
            ),
        ],
        hints=[
            "`np.argsort(-shares)` lists positions from likeliest to least likely.",
            "Copy shares into an array of zeros until its sum reaches p, then rescale.",
        ],
        reasoning="The number of words kept adapts: one when the model is sure, "
        "many when it is not.",
    ),
    Question(
        "cold_truth",
        prompt="The model's likeliest continuation states a wrong limit. What does lowering the "
        "temperature do?",
        options=[
            "Corrects it",
            "Makes the wrong limit more likely still",
            "Makes the model abstain",
        ],
        answer="b",
        mistakes={
            "a": ("cold taken for correct", "Temperature never changes which word leads."),
            "c": ("softmax can abstain", "The shares still add up to 1, so some word is drawn."),
        },
        hints=["What happens to the leader as T falls?", "Does sampling consult the handbook?"],
        reasoning="Sampling settings control variety. Truth needs a check against a source.",
    ),
]
