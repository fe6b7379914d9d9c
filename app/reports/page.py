"""A report: one HTML file that needs nothing else, and its numbers as JSON."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from jinja2 import StrictUndefined, Template

from unifast.app.files import json_text
from unifast.app.reports.plots import Plot
from unifast.app.reports.table import Table
from unifast.data.conversation import Corpus

PAGE, DATA = "report.html", "report.json"


@dataclass(frozen=True)
class Report:
    title: str
    finding: str
    sections: Sequence[Table | Plot]
    notes: Sequence[str]
    settings: str  # YAML

    @property
    def tables(self) -> list[Table]:
        return [section for section in self.sections if isinstance(section, Table)]

    def files(self) -> dict[str, str]:
        """The content of each, by its name."""
        data = {
            "title": self.title,
            "finding": self.finding,
            "notes": self.notes,
            "tables": [table.data() for table in self.tables],
            "plots": [section.data() for section in self.sections if isinstance(section, Plot)],
        }
        page = _template().render(report=self, base64=lambda image: b64encode(image).decode())
        return {PAGE: page, DATA: json_text(data)}


def name_of(corpus: Corpus) -> str:
    """For a title: its file or folder, or the names of several that are joined."""
    return corpus.name if corpus.conversations[0].corpus else corpus.path.resolve().name


@cache
def _template() -> Template:
    source = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    template: Template = Template(source, autoescape=True, undefined=StrictUndefined)
    return template
