"""Every task in the course: its right answers pass, and its known mistakes are named."""

import pytest

from lessonlib.exercises import Exercise, Question, tasks_by_topic
from lessonlib.exercises.question import Prediction

TASKS = [task for topic in tasks_by_topic().values() for task in topic]
EXERCISES = [task for task in TASKS if isinstance(task, Exercise)]
QUESTIONS = [task for task in TASKS if isinstance(task, Question)]


def test_names_are_unique_and_marked_tasks_have_graded_hints():
    assert len({task.name for task in TASKS}) == len(TASKS)
    assert [t for t in TASKS if len(t.hints) < 2 and not isinstance(t, Prediction)] == []


@pytest.mark.parametrize("exercise", EXERCISES, ids=repr)
def test_right_answers_pass(exercise):
    assert exercise.judge(exercise.solution).passed
    assert exercise.judge(exercise.reference or exercise.solution).passed
    for other_way, remark in exercise.also_right:
        verdict = exercise.judge(other_way)
        assert verdict.passed and remark in verdict.message


@pytest.mark.parametrize("exercise", EXERCISES, ids=repr)
def test_every_listed_mistake_is_rejected_by_name(exercise):
    assert exercise.mistakes
    for mistake in exercise.mistakes:
        for wrong in mistake.solutions:
            verdict = exercise.judge(wrong)
            assert (verdict.status, verdict.mistake) == ("failed", mistake.name)


@pytest.mark.parametrize("question", QUESTIONS, ids=repr)
def test_questions(question):
    assert question.judge(question.answer).passed
    assert question.judge(...).status == "not attempted"
    for wrong, (name, _) in question.mistakes.items():
        assert question.judge(wrong).mistake == name
    if question.options:
        assert {question.answer, *question.mistakes} == set(question.letters)
        for every_option in (question.letters, "".join(question.letters), set(question.letters)):
            assert question.judge(every_option).status == "failed"
