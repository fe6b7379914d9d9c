"""The examples of docs/extending.md, and classes that are unfit."""

import re
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from unifast import InputError, Scorer
from unifast.app.ablation.grid import grid_settings, load_grid
from unifast.app.ablation.run import ablate
from unifast.app.evaluation.run import evaluate
from unifast.models.fusion.settings import FusionSettings
from unifast.models.interfaces import check_head, check_objective
from unifast.models.settings import ObjectiveSettings

PAGE = Path(__file__).parents[2] / "docs/extending.md"
UNFIT = """
from my_head import Fused, FusionHead, Gated
from my_objective import PairwiseObjective

class Plain: ...
class NoPair(PairwiseObjective): ...
class NoForward(FusionHead): ...

class ByRow(PairwiseObjective):
    def pair(self, x, y): return (x * y).sum(1)

class Detached(PairwiseObjective):
    def pair(self, x, y): return (x * y).sum().detach()

class BareLogits(Gated):
    def forward(self, batch): return super().forward(batch).logits

class OtherArguments(Gated):
    def __init__(self): ...

class DictSettings(Gated):
    Settings = dict
"""


@pytest.fixture(autouse=True)
def _modules_here(tmp_path, monkeypatch):
    files = dict(re.findall(r"Save this as `(.+?)`:\n\n```\w+\n(.*?)```", PAGE.read_text(), re.S))
    files |= {"unfit.py": UNFIT, "broken.py": "1 / 0"}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    yield
    for name in files:
        sys.modules.pop(Path(name).stem, None)


def test_an_own_objective_teaches_and_its_model_needs_no_class(toy, quick):
    own = {"objective.name": "my_objective:Margin", "objective.options.margin": 0.3}
    short = quick.changed({"training.epochs": 2})
    runs = toy.train(short.changed(own)), toy.train(short.changed({"objective.weight": 0}), "none")
    taught, plain = (load_file(run / "model.safetensors") for run in runs)
    key = "0.heads.0.classifier.2.weight"
    assert not torch.allclose(taught[key], plain[key])

    del sys.modules["my_objective"]
    assert evaluate(runs[0])["accuracy"] > 0.9
    assert "my_objective" not in sys.modules


def test_an_own_head_is_imported_only_when_the_user_names_it(toy, quick):
    run = toy.train(quick.changed({"fusion.name": "my_head:Gated", "fusion.width": 16}))
    del sys.modules["my_head"]
    for load in (evaluate, Scorer.load):
        for head in (None, "my_head:Other"):
            with pytest.raises(InputError, match=r"my_head:Gated.*--head"):
                load(run, head=head)
    assert "my_head" not in sys.modules
    assert evaluate(run, head="my_head:Gated")["accuracy"] > 0.9


def test_both_are_compared_in_a_grid(toy, quick, tmp_path):
    grid = load_grid("mine.yaml").model_copy(update={"seeds": 1})
    manifest, files = toy.write()
    settings = grid_settings(grid, quick, {"training.epochs": 2})
    ablation = ablate(manifest, tmp_path / "out", grid, settings, files, jobs=1)
    assert not ablation.failures
    assert {result.method for result in ablation.results} == {"none", "margin", "gated"}


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("nowhere:Margin", {}, "No module named 'nowhere'"),
        ("broken:Margin", {}, "ZeroDivisionError"),
        ("my_objective:Other", {}, "no attribute 'Other'"),
        ("unfit:Plain", {}, "not a subclass of .*Objective"),
        ("unfit:NoPair", {}, "must define pair"),
        ("unfit:ByRow", {}, "scalar tensor"),
        ("unfit:Detached", {}, "with a gradient"),
        ("my_objective:Margin", {"margin": 3}, "margin must be"),
        ("my_objective:Margin", {"gap": 3}, "no option 'gap'"),
    ],
)
def test_an_unfit_objective_is_refused_with_the_cause(name, options, cause):
    with pytest.raises(InputError, match=cause):
        check_objective(ObjectiveSettings(name=name, options=options))


@pytest.mark.parametrize(
    ("fusion", "cause"),
    [
        ({"name": "gated"}, "unknown head 'gated'"),
        ({"name": "unfit:Plain"}, "not a subclass of .*FusionHead"),
        ({"name": "unfit:NoForward"}, "must define forward"),
        ({"name": "unfit:BareLogits"}, "must return a Fused"),
        ({"name": "unfit:OtherArguments"}, "positional argument"),
        ({"name": "unfit:DictSettings"}, "Settings must be a subclass of .*Section"),
        ({"name": "my_head:Gated", "window": 2}, "unknown setting 'fusion.window'.*it has width"),
        ({"name": "my_head:Gated", "width": "wide"}, "width: .*integer"),
        ({"name": "multiemo", "window": 2}, "unknown setting 'fusion.window'"),
    ],
)
def test_an_unfit_head_is_refused_with_the_cause(fusion, cause):
    with pytest.raises(InputError, match=cause):
        check_head(FusionSettings(**fusion), {"text": 4, "audio": 3})
