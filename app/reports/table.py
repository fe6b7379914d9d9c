"""A table whose numbers stay numbers until it is written as Markdown, LaTeX, HTML or JSON."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "−": "$-$",
    "†": r"\dag{}",
}
_AT_MOST_A_LINE_WIDE = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"


@dataclass(frozen=True)
class Number:
    value: float
    form: str = ".1f"
    margin: float | None = None  # half of a 95% interval, which is all that ± ever means
    significant: bool = False
    seeds: int | None = None  # only where some runs failed

    def __str__(self) -> str:
        text = format(self.value, self.form).replace("-", "−")
        text += "" if self.margin is None else f" ± {self.margin:.1f}"
        return text + "†" * self.significant + (f" (n={self.seeds})" if self.seeds else "")


Cell = str | Number


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    heatmap: bool = False  # on a page, its percentages are shaded

    def data(self) -> dict[str, object]:
        rows = [[_in_json(cell) for cell in row] for row in self.rows]
        return {"title": self.title, "caption": self.caption, "header": self.header, "rows": rows}

    def markdown(self) -> str:
        lines = [
            "| " + " | ".join(map(in_markdown, row)) + " |"
            for row in (self.header, ["---"] * len(self.header), *self.rows)
        ]
        heading = f"### {in_markdown(self.title)}\n\n{in_markdown(self.caption)}\n"
        return "\n".join([heading, *lines, ""])

    def latex(self) -> str:
        """Needs the booktabs and graphicx packages."""
        header, *rows = (" & ".join(map(_in_latex, r)) + r" \\" for r in (self.header, *self.rows))
        return "\n".join(
            [
                r"\begin{table}\centering",
                rf"\caption{{{_in_latex(self.title)}. {_in_latex(self.caption)}}}",
                _AT_MOST_A_LINE_WIDE + "{%",
                rf"\begin{{tabular}}{{l{'r' * (len(self.header) - 1)}}}",
                *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
                r"\end{tabular}}\end{table}",
                "",
            ]
        )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def in_markdown(cell: Cell) -> str:
    return re.sub(r"[\\`*_\[\]<>|$&]", r"\\\g<0>", " ".join(str(cell).split()))


def _in_latex(cell: Cell) -> str:
    return "".join(_LATEX.get(character, character) for character in " ".join(str(cell).split()))


def _in_json(cell: Cell) -> object:
    if isinstance(cell, str):
        return cell
    return {key: value for key, value in vars(cell).items() if key != "form" and value is not None}
