"""What an analysis gives, and the files that hold it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure

from unifast.app.files import check_output, write_whole
from unifast.app.reports.plots import house_style, svg
from unifast.app.reports.table import Table


@dataclass(frozen=True)
class Findings:
    tables: Sequence[Table]
    figure: Figure

    def markdown(self) -> str:
        return "\n".join(table.markdown() for table in self.tables)

    def save(self, markdown: Path, plot: Path) -> None:
        with house_style():
            write_whole(plot, svg(self.figure))
        write_whole(markdown, self.markdown())


def checked_outputs(folder: Path, analysis: str, *, overwrite: bool) -> tuple[Path, Path]:
    """The files for `Findings.save`, refused now if they may not or cannot be written."""
    files = folder / f"{analysis}.md", folder / f"{analysis}.svg"
    for file in files:
        check_output(file, overwrite=overwrite)
    return files
