import csv
import os
import subprocess
import sys
from functools import partial
from multiprocessing import active_children
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
import torch
import yaml
from distributed import LocalCluster
from joblib import Parallel, delayed

from unifast import InputError
from unifast.app.ablation import cells, workers
from unifast.app.ablation.grid import GRIDS, Grid, grid_settings, load_grid
from unifast.app.ablation.run import ablate
from unifast.app.ablation.scale import weight_scales
from unifast.app.training.dataset import prepare
from unifast.app.training.fitting import check_trainable

SMALL = {
    "seeds": 2,
    "weights": [0.1, 1],
    "settings": {"simulate.missing_in": "test", "training.epochs": 2},
    "methods": {"none": {"name": "none"}, "unifast": {"name": "unifast"}},
    "conditions": {
        "whole": {},
        "voice": {"subset": ["audio"]},
        "words": {"subset": ["text"]},
        "gaps": {"missing_rate": 0.5},
    },
}


@pytest.fixture
def run(toy, quick, tmp_path, undrawn_plots):
    def run(grid=None, overrides=None, out="out", **options):
        grid = Grid.model_validate(SMALL | (grid or {}))
        manifest, files = toy.write()
        settings = grid_settings(grid, quick, overrides or {})
        return ablate(manifest, tmp_path / out, grid, settings, files, **{"jobs": 1} | options)

    return run


@pytest.fixture
def trainings(monkeypatch):
    """The settings of each cell that is trained in this process."""
    seen, train = [], cells._run
    monkeypatch.setattr(cells, "_run", lambda c, *rest: seen.append(c.settings) or train(c, *rest))
    return seen


def table(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def losses(ablation):
    return [result.metrics["log_loss"] for result in ablation.results]


@pytest.mark.parametrize("name", [path.stem for path in sorted(GRIDS.glob("*.yaml"))])
def test_each_shipped_grid_is_valid(name, quick):
    grid = load_grid(name)
    assert grid_settings(grid, quick, {}).training.heads == 1
    for method in grid.methods.values():
        check_trainable(method.applied(quick, 1))


def test_a_method_or_condition_may_be_a_bare_name(tmp_path):
    (tmp_path / "grid.yaml").write_text("seeds: 1\nmethods:\n  none:\n  cca:\nconditions:\n  a:\n")
    methods = {"none": {"name": "none"}, "cca": {"name": "cca"}}
    assert load_grid(tmp_path / "grid.yaml") == Grid(seeds=1, methods=methods, conditions={"a": {}})


def test_one_model_serves_every_test_time_condition(run, trainings, tmp_path, read_report):
    run()
    rows = table(tmp_path / "out/results.csv")
    assert len(trainings) == (1 + 2) + 2  # the search, then the second seed
    assert len(rows) == 2 * 2 * 3
    assert {row["modalities"] for row in rows} == {"audio+visual", "audio"}
    gaps = [(row["seed"], row["absent_share"]) for row in rows if row["missing_rate"] == "0.5"]
    assert len(gaps) == 4
    assert len(set(gaps)) == 2  # the same masks for each method
    text = (tmp_path / "out/tables.md").read_text(encoding="utf-8")
    assert "at test time only" in text
    assert "Skipped the condition “words”: the data has no text modality." in text

    shown = read_report(tmp_path / "out")["tables"]
    for row in rows:
        method, condition = row["method"], row["condition"]
        same = [one for one in rows if (one["method"], one["condition"]) == (method, condition)]
        for title in ("Weighted F1", "Accuracy", "Macro F1"):
            mean = np.mean([float(one[title.lower().replace(" ", "_")]) for one in same])
            assert shown[title][condition][method]["value"] == pytest.approx(100 * mean)
        if method != "none":
            assert shown["The objective's weight"][condition][method]["value"] == float(
                row["weight"]
            )


def test_an_objective_that_cannot_run_gets_no_score(run, trainings, tmp_path, read_report):
    run({"seeds": 1, "weights": [1]}, {"simulate.missing_in": "all"})
    assert [settings.simulate.subset for settings in trainings].count(("audio",)) == 1
    assert len(trainings) == 2 + 1 + 2
    found = read_report(tmp_path / "out")
    assert "in training too" in found["captions"]["Weighted F1"]
    assert found["tables"]["Weighted F1: difference from none"]["voice"]["unifast"] == "–"
    assert "unifast did not run in: voice" in found["notes"][0]
    rows = table(tmp_path / "out/results.csv")
    assert {row["objective"] for row in rows if row["condition"] == "voice"} == {"none"}
    assert found["finding"].startswith("No method can be told apart from none with one seed.")


def test_few_labels_make_a_curve_for_each_head(run, trainings, tmp_path, read_report):
    conditions = {"1%": {"hidden_labels": 0.99}, "tenth": {"hidden_labels": 0.9}, "all": {}}
    methods = {
        "none": {"name": "none"},
        "late": {"name": "none", "settings": {"fusion.name": "late"}},
    }
    run({"conditions": conditions, "methods": methods, "seeds": 1})
    assert [settings.fusion.name for settings in trainings] == ["context"] * 2 + ["late"] * 2
    found = read_report(tmp_path / "out")
    assert "“1%”: the data has no validation label left, of its 40." in found["notes"][-1]
    _, late = found["plots"]["Weighted F1 against the share of labels"][0]["lines"]
    assert late["x"] == [10, 100]
    assert late["y"] == [row["late"]["value"] for row in found["tables"]["Weighted F1"].values()]


def test_labels_on_one_modality_need_a_training_of_their_own(run, trainings):
    conditions = {
        "face": {"subset": ["visual"]},
        "taught by the voice": {"subset": ["visual"], "labelled_modality": "audio"},
        "taught by the words": {"labelled_modality": "text"},
    }
    run({"seeds": 1, "methods": {"none": {"name": "none"}}, "conditions": conditions})
    assert [settings.simulate.labelled_modality for settings in trainings] == [None, "audio"]


def test_several_corpora_are_each_scored_on_their_own_classes(
    toy, quick, write_manifest, tmp_path, read_report
):
    _, files = toy.write()
    first = write_manifest([row for n, row in enumerate(toy.rows) if n // 10 % 2], "first.csv")
    rest = [row for n, row in enumerate(toy.rows) if not n // 10 % 2 and row["label"] != "glad"]
    grid = Grid.model_validate(SMALL | {"seeds": 1, "weights": [1], "conditions": {"whole": {}}})
    data, settings = [first, write_manifest(rest, "second.csv")], grid_settings(grid, quick, {})
    result = ablate(data, tmp_path / "out", grid, settings, files, jobs=1).results[0]
    assert toy.names.index("glad") not in result.emotion[20:]
    second = result.metrics["by_corpus"]["second"]
    assert second["macro_f1"] == pytest.approx((second["f1"]["calm"] + second["f1"]["cross"]) / 2)
    shown = read_report(tmp_path / "out")["tables"]["Weighted F1 on second"]["whole"]["none"]
    stored = table(tmp_path / "out/results.csv")[0]["weighted_f1_on_second"]
    assert shown["value"] == pytest.approx(100 * float(stored))


def test_a_users_objective_runs_again_once_it_is_edited(run, trainings, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    source = """
from unifast.models.objectives import PairwiseObjective
class Near(PairwiseObjective):
    def pair(self, x, y):
        return -(x - y).square().mean()
"""
    methods = {"none": {"name": "none"}, "near": {"name": "near_objective:Near"}}
    grid = {"seeds": 1, "weights": [1], "methods": methods, "conditions": {"whole": {}}}
    for edit in ("", "# edited"):
        (tmp_path / "near_objective.py").write_text(source + edit)
        assert len(set(losses(run(grid)))) == 2
    assert [one.objective.name for one in trainings] == ["none", *["near_objective:Near"] * 2]


def test_a_folder_of_release_0_1_keeps_all_that_it_holds(toy, quick, trainings, tmp_path):
    with ZipFile(Path(__file__).with_name("ablation-0.1.0.zip")) as stored:
        stored.extractall(tmp_path)
    out, grid = tmp_path / "out", load_grid(tmp_path / "grid.yaml")
    old = {file: file.read_bytes() for file in out.rglob("[!.]*") if file.is_file()}
    manifest, files = toy.write()
    for _ in range(2):
        ablate(manifest, out, grid, grid_settings(grid, quick, {}), files, jobs=1)
    assert len(trainings) == 2
    assert [folder.name for folder in (out / "earlier").iterdir()] == ["1"]
    assert len(old) == 7
    for file, content in old.items():
        kept = out / "earlier/1" / file.name if file.parent == out else file
        assert kept.read_bytes() == content
    before, after = (table(folder / "results.csv")[0] for folder in (out / "earlier/1", out))
    assert before.keys() <= after.keys()


def test_an_output_that_cannot_be_written_is_found_first(run, trainings, tmp_path):
    for name in ("cells", "tables.md"):
        (tmp_path / "out" / name).mkdir(parents=True)
    with pytest.raises(InputError, match=r"tables\.md: is a folder"):
        run()
    assert not trainings


def test_workers_take_the_gpus_in_turn(monkeypatch):
    monkeypatch.setattr(workers, "resolve_device", lambda name: "cuda")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    devices = []
    with workers.workers(2, None) as jobs:
        Parallel(jobs)([delayed(os.getpid)()])
        for process in active_children():
            monkeypatch.setattr(workers, "current_process", lambda process=process: process)
            devices.append(workers.own_device("auto"))
    assert sorted(devices) == ["cuda:0", "cuda:1"]
    assert workers.own_device("cuda:1") == "cuda:1"


def test_weights_are_chosen_on_validation_alone(run, toy, tmp_path):
    grid = {"seeds": 1, "conditions": {"whole": {}}}
    run(grid)
    for row in toy.rows[160:]:
        row["label"] = "calm"
    run(grid, out="other")
    search = table(tmp_path / "out/search.csv")
    assert search == table(tmp_path / "other/search.csv")
    best = min(search[1:], key=lambda row: float(row["validation_log_loss"]))
    used = {r["weight"] for r in table(tmp_path / "out/results.csv") if r["objective"] == "unifast"}
    assert used == {best["weight"]}


def test_a_finished_cell_is_never_rerun_and_never_stale(run, toy, trainings):
    one = {"seeds": 1, "weights": [1], "conditions": {"whole": {}}}
    first = run(one)
    assert losses(run(one)) == losses(first)
    assert len(trainings) == 2
    run(one | {"seeds": 2})
    assert len(trainings) == 4
    assert losses(run(one, {"fusion.dropout": 0.5})) != losses(first)
    toy.values["audio"][0] += 1
    assert losses(run(one)) != losses(first)
    assert len(trainings) == 8


def test_a_failed_cell_is_reported_and_the_rest_go_on(run, tmp_path):
    ablation = run({"seeds": 1, "weights": [1, 1e300]})
    (failure,) = ablation.failures
    assert "unifast, weight 1e+300, seed 0" in failure
    assert len(ablation.results) == 6
    assert "Failed: unifast" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_a_killed_worker_fails_only_its_own_cell(run, monkeypatch):
    """Cells are trained here and only passed through real workers, which then need no torch."""

    def through_a_worker(attempt):
        def task(cell, *data):
            if cell.settings.objective.weight == 0.1:
                return os._exit, (1,), {}
            return tuple, (attempt(cell, *data),), {}

        return task

    monkeypatch.setattr(cells, "delayed", through_a_worker)
    monkeypatch.setattr(cells, "Parallel", partial(Parallel, pre_dispatch="all"))
    ablation = run({"seeds": 1}, jobs=2)
    (failure,) = ablation.failures
    assert "weight 0.1, seed 0" in failure
    assert "killed" in failure
    assert len(ablation.results) == 6


def test_workers_end_with_a_command_that_is_killed():
    script = """
import os, time
from joblib import Parallel, delayed
from unifast.app.ablation.workers import workers
with workers(2, None) as jobs:
    Parallel(jobs)([delayed(time.sleep)(600), delayed(os.write)(1, b"ready\\n")])
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as command:
        assert command.stdout.readline() == b"ready\n"
        command.kill()
        assert command.communicate(timeout=60)[0] == b""  # the pipe closes with its last holder


def test_objectives_get_weights_of_equal_gradient_norm(toy, quick):
    manifest, files = toy.write()
    scales = weight_scales(load_grid("table3").methods, prepare(manifest, quick, files), quick)
    assert scales["unifast"] == 1
    assert scales["soft-cca"] < 1 < scales["cosine"] < scales["soft-hgr"]
    assert scales["cca"] != scales["deep-cca"]  # each is measured on the views that it trains


def test_the_scale_is_measured_where_modalities_meet(toy, quick):
    manifest, files = toy.write()
    dataset, methods = prepare(manifest, quick, files), load_grid("labels").methods
    dataset.turns.present[10:, 1] = False
    assert (
        weight_scales(methods, dataset, quick.changed({"training.batch_size": 10}))["soft-hgr"] != 1
    )


def test_a_dask_cluster_gives_the_same_results(run):
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    grid = {"seeds": 1, "weights": [1]}
    with LocalCluster(n_workers=1, **options) as cluster:
        remote = run(grid, out="remote", jobs=None, scheduler=cluster.scheduler_address)
    assert not remote.failures
    assert losses(remote) == pytest.approx(losses(run(grid)), rel=1e-4)


def test_worse_sound_is_encoded_again_where_there_is_any(synthetic, quick, run, tmp_path):
    conditions = {"whole": {}, "hiss": {"waveform": "noise"}, "phone": {"waveform": "telephone"}}
    changes = {"seeds": 1, "methods": {"none": {"name": "none"}}, "conditions": conditions}
    grid = Grid.model_validate(SMALL | changes)
    settings = grid_settings(grid, quick, {"data.modalities": ["audio"]})
    assert len(set(losses(ablate(synthetic, tmp_path / "raw", grid, settings, jobs=1)))) == 3
    assert [result.condition.name for result in run(changes).results] == ["whole"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 3}, "unknown setting 'seed'; did you mean 'seeds'"),
        ({"conditions": {"a": {"hidden_labels": 80}}}, "conditions.a.hidden_labels"),
        ({"conditions": {"a": {"subset": ["text"]}}}, "none of the grid's conditions"),
        ({"methods": {"a": {"name": "unifast"}}}, "needs `none"),
        ({"methods": {"none": {"name": "none"}, "a": {"name": "hgr"}}}, "unknown objective 'hgr'"),
        ({"settings": {"fusion.depth": 2}}, "unknown setting 'fusion.depth'"),
        ({"methods": {"none": {"name": "none", "settings": {"seed": 1}}}}, "only keys of fusion"),
        ({"settings": {"objective.weight": 2}}, "methods and weights set it"),
    ],
)
def test_an_invalid_grid_fails_before_training(toy, quick, trainings, tmp_path, change, message):
    (tmp_path / "grid.yaml").write_text(yaml.safe_dump(SMALL | change))
    manifest, files = toy.write()

    def run():
        grid = load_grid(tmp_path / "grid.yaml")
        ablate(manifest, tmp_path / "out", grid, grid_settings(grid, quick, {}), files, jobs=1)

    with pytest.raises(InputError, match=message):
        run()
    assert not trainings
