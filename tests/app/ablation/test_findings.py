import numpy as np
import pytest

from unifast.app.ablation.report import _finding, _score_tables, _winners
from unifast.app.evaluation.conditions import Condition
from unifast.app.evaluation.intervals import Sample
from unifast.app.reports.results import Comparison, Result
from unifast.data.settings import SimulationSettings

LABEL = np.arange(1000) % 2
CONDITIONS = [
    Condition("text", SimulationSettings(subset=["text"], missing_in="test")),
    Condition("trained on text", SimulationSettings(subset=["text"], missing_in="all")),
]


def compared(**mistakes):
    """Each method makes so many mistakes in each condition, on two seeds."""
    results = [
        Result(
            method, seed, condition, ("text",), {}, np.where(np.arange(1000) < n, 1 - LABEL, LABEL)
        )
        for method, counts in mistakes.items()
        for condition, n in zip(CONDITIONS, counts, strict=False)
        for seed in range(2)
    ]
    return Comparison(results, Sample(LABEL, 2, np.arange(1000) % 50, np.full(1000, "")))


@pytest.mark.parametrize(
    ("mistakes", "finding"),
    [
        ({"a": (299, 300)}, "No method can be told apart from none. The best difference in "),
        (
            {"a": (200, 250)},
            "a beats none in 2 of 2 conditions, by up to 10.0 ± 0.3 points (text).",
        ),
        ({"a": (300, 250), "b": (250, 250)}, "(text). So does a in 1."),
        (
            {"a": (300, 400)},
            "no method beats none, and a loses to none in 1 of 2 conditions, by 10.0",
        ),
        ({"a": (200, 400)}, "points (text). But a loses to none in 1 of 2 conditions"),
    ],
)
def test_the_finding_says_who_won(mistakes, finding):
    assert finding in _finding(compared(none=(300, 300), **mistakes), any_idle=False)


def test_the_best_two_are_compared_with_each_other():
    (table,) = _winners(compared(none=(300,), a=(201,), b=(200,)))
    assert [*map(str, table.rows[0])] == ["text", "b", "a", "+0.1 ± 0.3"]


def test_a_subset_at_test_time_is_compared_with_training_on_it():
    *_, table = _score_tables(compared(none=(300, 250), a=(250,)), "accuracy")
    assert [*map(str, table.rows[0])] == ["text", "−5.0 ± 0.3†", "+0.0 ± 0.3"]
