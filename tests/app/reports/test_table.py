import shutil
import subprocess

import pytest

from unifast.app.reports.table import Number, Table


def test_names_stay_text_in_markdown_and_latex():
    table = Table("t", "c", ["a|b", "<i>"], [[r"\input{x}_1 50%", Number(-1, margin=0.5)]])
    assert r"| a\|b | \<i\> |" in table.markdown()
    assert r"\textbackslash{}input\{x\}\_1 50\% & $-$1.0 $\pm$ 0.5 \\" in table.latex()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs a TeX with booktabs")
def test_the_latex_compiles_and_fits_the_line(tmp_path):
    names = [r"\undefined{", "[1] 50% & $x_^~#", "*a|b <i>", "“déjà vu” –", "a long name " * 20]
    rows = [[name, Number(-2, "+.1f", 1, significant=True, seeds=3)] for name in names]
    (tmp_path / "tables.tex").write_text(
        Table(names[1], names[0], names[:2], rows).latex(), "utf-8"
    )
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}"
        r"\begin{document}\input{tables}\end{document}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=60)
    assert done.returncode == 0, done.stdout
    assert b"Overfull" not in done.stdout
