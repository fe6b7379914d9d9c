import base64
import re
from xml.etree import ElementTree

import pytest
from scipy.stats import ttest_rel

from unifast.app.evaluation.conditions import Condition
from unifast.app.reports.comparisons import comparison_tables
from unifast.app.reports.results import Result
from unifast.app.reports.statistics import paired_difference
from unifast.app.reports.table import Table
from unifast.data.settings import SimulationSettings


def test_the_paired_interval_is_students_on_the_shared_seeds():
    ours, theirs = [0.71, 0.69, 0.74, 0.70], [0.70, 0.66, 0.73, 0.71]
    mean, margin = paired_difference(dict(enumerate([*ours, 0.1])), dict(enumerate(theirs)))
    expected = ttest_rel(ours, theirs).confidence_interval()
    assert (mean - margin, mean + margin) == pytest.approx(tuple(expected))
    assert paired_difference({0: 0.5}, {0: 0.25}) == (0.25, None)


def test_a_subset_at_test_time_is_compared_with_training_on_it():
    scores = {
        ("text", "test"): [0.6, 0.7],
        ("audio", "test"): [0.1, 0.1],
        ("text", "all"): [0.63, 0.73],
    }
    conditions = [
        Condition(f"{name} in {mode}", SimulationSettings(subset=[name], missing_in=mode))
        for name, mode in scores
    ]
    results = [
        Result("none", "none", 0, seed, condition, condition.simulate.subset, metrics, [])
        for condition, by_seed in zip(conditions, scores.values(), strict=True)
        for seed, score in enumerate(by_seed)
        for metrics in [{"weighted_f1": score, "accuracy": score, "f1": {}}]
    ]
    table = comparison_tables(results, conditions)[1]
    assert (table.header, table.rows) == (["method", "text in test"], [["none", "−3.0 ± 0.0†"]])


def test_names_stay_text_in_markdown_and_latex():
    table = Table("t", "c", ["a|b", "<i>"], [[r"\input{x}_1", "50% ± 1"]])
    assert r"| a\|b | \<i\> |" in table.markdown()
    assert r"\textbackslash{}input\{x\}\_1 & 50\% $\pm$ 1 \\" in table.latex()


def test_a_runs_report_stands_alone_and_keeps_labels_as_text(toy, quick):
    hostile = "<script>$\\x$</script>"
    for row in toy.rows:
        row["label"] = row["label"].replace("calm", hostile)
    page = (toy.train(quick) / "report.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert "audio only" in page

    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    drawings = [base64.b64decode(s.removeprefix("data:image/svg+xml;base64,")) for s in sources]
    curve, confusion, reliability = (list(ElementTree.fromstring(d).itertext()) for d in drawings)
    assert "missing rate, %" in curve
    assert hostile in confusion
    assert "confidence" in reliability
