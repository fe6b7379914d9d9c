import base64
import html
import json
import re
from xml.etree import ElementTree

import pytest

from unifast.app.reports.page import Report
from unifast.app.reports.plots import Line, Panel, Plot
from unifast.app.reports.table import Number, Table

HOSTILE = "<script>$\\x$</script>"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [HOSTILE, "_怒り"])
def test_a_page_stands_alone_and_keeps_names_as_text(name):
    table = Table(name, name, [name, name], [[name, name], [name, Number(1)]], heatmap=True)
    plot = Plot(name, name, [Panel("x", "y", [Line(name, [1, 2], [3, 4], [1, None])])])
    files = Report(name, name, [table, plot], [name], name).files()
    assert "<script" not in files["report.html"]
    assert html.unescape(files["report.html"]).count(name) == 15
    (source,) = re.findall(r'(?:src|href)="([^"]*)"', files["report.html"])
    drawing = base64.b64decode(source.removeprefix("data:image/svg+xml;base64,"))
    assert name in ElementTree.fromstring(drawing).itertext()
    assert json.loads(files["report.json"])["plots"][0]["panels"][0]["lines"][0]["y"] == [3, 4]
