"""What an analysis gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure

from unifast.app.files import write_whole
from unifast.app.reports.plots import house_style, svg
from unifast.app.reports.table import Table


@dataclass(frozen=True)
class Findings:
    name: str
    tables: Sequence[Table]
    figure: Figure

    def markdown(self) -> str:
        return "\n".join(table.markdown() for table in self.tables)

    def save(self, folder: Path) -> None:
        with house_style():
            write_whole(folder / f"{self.name}.svg", svg(self.figure))
        write_whole(folder / f"{self.name}.md", self.markdown())
