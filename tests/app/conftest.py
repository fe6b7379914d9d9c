import pytest

from unifast.app.reports.plots import Plot


@pytest.fixture
def undrawn_plots(monkeypatch):
    """Drawing is half the cost of a toy run, so tests that open no report do without."""
    monkeypatch.setattr(Plot, "svg", lambda _: b"")
