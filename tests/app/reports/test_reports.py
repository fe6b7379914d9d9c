import base64
import re
from xml.etree import ElementTree

import pytest
from scipy.stats import ttest_rel

from unifast.app.reports.statistics import paired_difference
from unifast.app.reports.table import Table


def test_the_paired_interval_is_students_on_the_shared_seeds():
    ours, theirs = [0.71, 0.69, 0.74, 0.70], [0.70, 0.66, 0.73, 0.71]
    mean, margin = paired_difference(dict(enumerate([*ours, 0.1])), dict(enumerate(theirs)))
    expected = ttest_rel(ours, theirs).confidence_interval()
    assert (mean - margin, mean + margin) == pytest.approx(tuple(expected))
    assert paired_difference({0: 0.5}, {0: 0.25}) == (0.25, None)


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
