"""Drawn embeddings, for lengths and casts that no test could afford to record."""

from itertools import product

import numpy as np
import pytest

from unifast.models.speakers.clustering import cluster
from unifast.models.speakers.viterbi import best_path
from unifast.models.speakers.windows import Windows


def talk(speakers, noise=1.0):
    """A stretch of four windows for each of `speakers`, and each window's speaker."""
    random = np.random.default_rng(0)
    stretch = np.repeat(np.arange(len(speakers)), 4)
    truth = np.array(speakers)[stretch]
    voices, moods, words = (random.normal(size=(n, 192)) for n in (99, len(speakers), len(truth)))
    embeddings = voices[truth] + noise * (0.6 * moods[stretch] + words)
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
    start = np.arange(len(truth)) / 2
    return Windows(embeddings.astype(np.float32), start, start + 1.5, stretch), truth


def is_same_partition(one, other):
    return len(set(zip(one, other, strict=True))) == len(set(one)) == len(set(other))


@pytest.mark.parametrize("noise", [0.5, 1, 1.4])
@pytest.mark.parametrize("count", [1, 2, 9])
def test_the_count_does_not_depend_on_how_alike_a_network_makes_one_voice(count, noise):
    windows, truth = talk(list(range(count)) * 5, noise)
    assert is_same_partition(cluster(windows), truth)


def test_one_question_in_a_long_lecture_is_another_speaker():
    windows, truth = talk([0] * 100 + [1, 1] + [0] * 100)
    assert is_same_partition(cluster(windows), truth)


def test_a_count_may_pass_the_most_that_are_found_unasked():
    windows, truth = talk(list(range(30)) * 2)
    assert is_same_partition(cluster(windows, 30), truth)


@pytest.mark.parametrize("seed", range(10))
def test_the_path_is_the_best_of_all(seed):
    random = np.random.default_rng(seed)
    scores, costs = random.random((5, 3)), random.random(4) / 2

    def total(path):
        return scores[range(5), path].sum() - costs @ (np.diff(path) != 0)

    assert tuple(best_path(scores, costs)) == max(product(range(3), repeat=5), key=total)
