import json
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions, requires
from pathlib import Path

import cv2
import numpy as np
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from unifast import InputError, Scorer
from unifast.app.export.run import export
from unifast.app.inference.loading import load_runtime
from unifast.app.starter import SAMPLE_RECORDING
from unifast.app.training import train
from unifast.data.conversation import Span
from unifast.data.corpora import read_corpus
from unifast.data.media.audio import read_sound
from unifast.data.synthetic import MOODS, draw_face
from unifast.models.exported.graphs import HeadGraph

PROJECT = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())


@pytest.fixture
def manifest(synthetic, write_manifest, tmp_path):
    cv2.imwrite(face := tmp_path / "face.png", draw_face(MOODS["hap"], np.random.default_rng(0)))
    turns = read_corpus(synthetic).conversations[-1].utterances
    return write_manifest(
        [
            {"conversation": row // 9, "speaker": turn.speaker, "text": turn.text}
            | {"label": turn.label}
            | {"audio": turn.audio.path if row % 3 else "", "video": face}
            for row, turn in enumerate(turns)
        ]
    )


def probabilities(run, path, **options):
    scored = Scorer.load(run).score(path, **options).utterances
    return np.array([list(turn.probabilities.values()) for turn in scored])


def test_an_export_scores_other_input_like_torch(trained, exported, manifest):
    expected = probabilities(trained, manifest)
    np.testing.assert_allclose(probabilities(exported, manifest), expected, atol=0.001)


def test_its_features_are_cached_apart_from_torchs(trained, exported):
    ours, theirs = (load_runtime(run).backend.identity("text") for run in (exported, trained))
    assert ours != theirs


def test_it_hears_the_same_words_at_the_same_times(exported):
    (sound,) = read_sound(SAMPLE_RECORDING, [Span(SAMPLE_RECORDING, 12, 20)])
    ours = next(load_runtime(exported).transcriber([sound, sound[:40_000]])).words
    theirs = next(load_runtime(whisper="openai/whisper-tiny").transcriber([sound])).words
    assert len(ours) > 8
    assert [word.text for word in ours] == [word.text for word in theirs]
    assert np.median([abs(a.end - b.end) for a, b in zip(ours, theirs, strict=True)]) < 0.05


def test_the_slim_group_is_all_that_an_export_needs(exported, manifest):
    group = PROJECT["dependency-groups"]["slim"]
    assert set(group) <= set(PROJECT["project"]["dependencies"])
    allowed, waiting = {"unifast-hgr"}, list(map(Requirement, group))
    while waiting:
        needed = waiting.pop()
        if not needed.marker or needed.marker.evaluate({"extra": ""}):
            allowed.add(canonicalize_name(needed.name))
            waiting += map(Requirement, requires(needed.name) or ())
    barred = [
        module
        for module, owners in packages_distributions().items()
        if allowed.isdisjoint(map(canonicalize_name, owners))
    ]
    assert {"torch", "transformers", "scipy"} <= set(barred)

    script = f"""
import sys
sys.modules.update(dict.fromkeys({barred}))
import unifast.app.server.api, uvicorn
from unifast.app.cli import app, main
app(["evaluate", {str(exported)!r}, {str(manifest)!r}], standalone_mode=False)
main()
"""
    out = manifest.with_name("scores.json")
    arguments = ["score", manifest, SAMPLE_RECORDING, "--model", exported, "--out", out]
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    turns = json.loads(out.read_text(encoding="utf-8"))["utterances"]
    assert turns[1]["modalities"] == ["text", "audio", "visual"]
    assert turns[-1]["text"]


def test_int8_is_small_and_close_and_names_what_it_cannot_carry(
    synthetic, quick, manifest, write_manifest, tmp_path, caplog
):
    changes = {"data.modalities": ["text", "audio"], "encoders.audio.name": "prosody"}
    changes |= {"encoders.text.layers": [1], "fusion.window": 0}
    train(synthetic, tmp_path / "run", quick.changed(changes))
    (small := tmp_path / "int8").mkdir()
    mounted = small.stat().st_ino  # a mount point cannot be replaced
    export(tmp_path / "run", small, int8=True)
    assert small.stat().st_ino == mounted
    assert "Cannot carry audio: the prosody encoder" in caplog.text
    assert (small / "text.onnx.data").stat().st_size < 16e6  # of 54 MB in float32
    assert "no encoder for audio" in Scorer.load(small).score(manifest).notes[0]
    with pytest.raises(InputError, match="exported without transcription; give a transcript"):
        Scorer.load(small).score(SAMPLE_RECORDING)

    lines = write_manifest([{"text": "Go away."}, {"text": "What a fine day for a walk."}], "2.csv")
    together = probabilities(small, lines)
    np.testing.assert_allclose(together, probabilities(tmp_path / "run", lines), atol=0.05)
    alone = probabilities(small, write_manifest([{"text": "Go away."}], "1.csv"))
    np.testing.assert_allclose(alone[0], together[0], atol=0.01)


def test_an_export_that_differs_from_torch_is_not_kept(toy, quick, tmp_path, monkeypatch):
    run = toy.train(quick.changed({"fusion.window": 0}))
    monkeypatch.setattr(HeadGraph, "forward", lambda *given: 0 * given[-1][:, :3])
    with pytest.raises(InputError, match=r"differs from torch by .* in its probabilities"):
        export(run, tmp_path / "out/model")
    assert not list((tmp_path / "out").iterdir())


def test_nothing_is_overwritten_and_damage_is_named(trained, exported, tmp_path):
    with pytest.raises(InputError, match="exists and is not empty"):
        export(trained, exported)
    ignored = shutil.ignore_patterns("whisper*", "audio*", "text*", "visual*")
    copy = shutil.copytree(exported, tmp_path / "copy", ignore=ignored)
    weights = copy / "head-1.onnx.data"
    weights.write_bytes(weights.read_bytes()[:-4] + b"zero")
    with pytest.raises(InputError, match=r"head-1\.onnx\.data: damaged"):
        Scorer.load(copy)
