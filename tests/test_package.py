import ast
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FOLDERS = ("app", "configs", "data", "models")


def imported(folder):
    for file in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield node.module
            elif isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)


def test_the_wheel_holds_the_whole_tree(tmp_path):
    source, litter = tmp_path / "source", shutil.ignore_patterns("__pycache__", "*.egg-info")
    for folder in (*FOLDERS, "src"):
        shutil.copytree(ROOT / folder, source / folder, symlinks=True, ignore=litter)
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, source)
    files = (file for folder in FOLDERS for file in (source / folder).rglob("*") if file.is_file())
    expected = {f"unifast/{file.relative_to(source).as_posix()}" for file in files}

    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path]
    subprocess.run(build, cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert (expected | {"unifast/py.typed"}) - set(wheel.namelist()) == set()


@pytest.mark.parametrize(
    ("folder", "banned"),
    [
        ("data", ("unifast.app", "unifast.models")),
        ("models", ("unifast.app",)),
        ("models/objectives", ("unifast.data", "numpy", "lightning")),
    ],
)
def test_imports_run_one_way(folder, banned):
    assert [name for name in imported(folder) if name.startswith(banned)] == []


@pytest.mark.parametrize(
    ("module", "heavy"), [("unifast.app.cli", "numpy"), ("unifast.app.inference.scorer", "torch")]
)
def test_start_up_loads_nothing_heavy(module, heavy):
    check = f"import sys, {module}; sys.exit({heavy!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_a_mistake_ends_in_one_line(unifast, tmp_path):
    done = unifast("train", tmp_path / "nothing.csv", "--out", tmp_path / "run")
    assert done.returncode == 1
    assert done.stderr == f"error: {tmp_path / 'nothing.csv'}: no such file or folder\n"
