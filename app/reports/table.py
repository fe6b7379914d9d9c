"""A table, in Markdown and LaTeX."""

import re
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
}


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    header: list[str]
    rows: list[list[str]]

    def markdown(self) -> str:
        lines = [
            "| " + " | ".join(map(_in_markdown, row)) + " |"
            for row in (self.header, ["---"] * len(self.header), *self.rows)
        ]
        heading = f"### {_in_markdown(self.title)}\n\n{_in_markdown(self.caption)}\n"
        return "\n".join([heading, *lines, ""])

    def latex(self) -> str:
        """Needs the booktabs and adjustbox packages."""
        header, *rows = (" & ".join(map(_in_latex, r)) + r" \\" for r in (self.header, *self.rows))
        return "\n".join(
            [
                r"\begin{table}\centering",
                rf"\caption{{{_in_latex(self.title)}. {_in_latex(self.caption)}}}",
                r"\begin{adjustbox}{max width=\linewidth}",
                rf"\begin{{tabular}}{{l{'r' * (len(self.header) - 1)}}}",
                *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
                r"\end{tabular}\end{adjustbox}\end{table}",
                "",
            ]
        )


def _in_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|$&]", r"\\\g<0>", " ".join(text.split()))


def _in_latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in " ".join(text.split()))
