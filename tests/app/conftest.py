import html
import json
import re

import pytest

from unifast.app.reports.plots import Plot


@pytest.fixture
def read_report():
    """A folder's report.json, once every cell of report.html is found to equal it.

    Its tables come as `tables[title][row][column]`.
    """

    def read(folder):
        page = (folder / "report.html").read_text(encoding="utf-8")
        data = json.loads((folder / "report.json").read_bytes())
        shown = re.findall(r"<t[hd](?: [^>]*)?>(?:<span>)?([^<]*)", page)
        stored = [c for t in data["tables"] for row in (t["header"], *t["rows"]) for c in row]
        for text, cell in zip(map(html.unescape, shown), stored, strict=True):
            if isinstance(cell, str):
                assert text == cell
                continue
            numbers = re.findall(r"-?[\d.]+(?:e[+-]\d+)?", text.replace("−", "-").replace(",", ""))
            values = [cell[key] for key in ("value", "margin", "seeds") if key in cell]
            for number, value in zip(numbers, values, strict=True):
                assert float(number) == round(value, len(number.partition(".")[2]))
            assert ("†" in text) == cell["significant"]
        assert data["finding"] in html.unescape(page).replace("\u00a0", " ")
        assert page.count("<img") == len(data["plots"])
        tables = {
            t["title"]: {row[0]: dict(zip(t["header"], row, strict=True)) for row in t["rows"]}
            for t in data["tables"]
        }
        captions = {table["title"]: table["caption"] for table in data["tables"]}
        plots = {plot["title"]: plot["panels"] for plot in data["plots"]}
        return data | {"tables": tables, "captions": captions, "plots": plots}

    return read


@pytest.fixture
def undrawn_plots(monkeypatch):
    """Drawing is half the cost of a toy run, so tests that open no report do without."""
    monkeypatch.setattr(Plot, "svg", lambda _: b"")
