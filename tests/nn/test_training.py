import numpy as np
import pytest

from lessonlib.models import toy
from lessonlib.nn.training import Diverged, shuffled_batches


def test_interrupting_keeps_the_weights_so_far():
    seen = []

    def interrupt(loss, weights):
        seen.append(loss)
        if len(seen) == 5:
            raise KeyboardInterrupt

    stopped, five_steps = toy.train(watch=interrupt), toy.train(steps=5)
    assert stopped.interrupted and stopped.losses == five_steps.losses
    assert np.array_equal(stopped.weights["embedding"], five_steps.weights["embedding"])


@pytest.mark.parametrize("rate", [100, 1e30])
def test_a_runaway_names_the_learning_rate(rate):
    with pytest.raises(Diverged) as raised:
        toy.train(learning_rate=rate)
    assert f"learning rate is {rate:g}" in str(raised.value)


def test_batches_cover_every_row_before_repeating():
    rows = np.concatenate(list(shuffled_batches(10, 4, 5, seed=0)))
    assert sorted(rows[:10]) == sorted(rows[10:]) == list(range(10))
