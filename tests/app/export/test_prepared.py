"""The default runtime on a CPU, which the other tests turn off."""

import subprocess
import sys
from unittest.mock import Mock

import numpy as np
import pytest
import torch
import transformers

from unifast import InputError, Scorer
from unifast.app.export import parts
from unifast.app.inference.loading import load_runtime
from unifast.app.starter import SAMPLE_TRANSCRIPT
from unifast.models.encoders.hub import pinned
from unifast.models.encoders.settings import Encoders
from unifast.models.folder import save_model
from unifast.models.fusion.ensemble import Ensemble
from unifast.models.fusion.heads import build_head, completed
from unifast.models.fusion.settings import FusionSettings
from unifast.models.model import Card


@pytest.fixture
def make_run(quick, tmp_path):
    """Untrained heads on one layer of the words' encoder. The voice's cannot be loaded."""

    def make(head="late", folds=1):
        text = pinned(quick.encoders.text.model_copy(update={"layers": (1,)}))
        card = Card(
            labels=("calm", "cross", "glad"),
            widths={"text": 384, "audio": 4},
            external=(),
            encoders=Encoders(text=text, audio={"name": "/no/such/folder"}),
            fusion=completed(FusionSettings(name=head)),
            folds=folds,
            trained_on={},
        )
        heads = [Ensemble([build_head(card.widths, 3, card.fusion)]) for _ in range(folds)]
        for name, tensor in torch.nn.ModuleList(heads).state_dict().items():
            if name.endswith(("scale", "weight")):
                tensor.normal_(std=1 if tensor.ndim == 1 else 0.1)
        (tmp_path / head).mkdir()
        save_model(tmp_path / head, card, heads)
        return tmp_path / head

    return make


def probabilities(run, **options):
    scored = Scorer.load(run, "cpu", **options).score(SAMPLE_TRANSCRIPT).utterances
    return np.array([list(turn.probabilities.values()) for turn in scored])


def test_a_run_scores_as_on_torch_and_then_needs_none(make_run, monkeypatch):
    run, looping = make_run(folds=2), make_run("multiemo")
    expected = [probabilities(one) for one in (run, looping)]
    assert expected[0].std(axis=0).min() > 0.002
    monkeypatch.delenv("UNIFAST_RUNTIME")
    np.testing.assert_allclose(probabilities(run), expected[0], atol=1e-4)

    script = "import sys, unifast; unifast.Scorer.load(sys.argv[1], 'cpu').score(sys.argv[2]); "
    script += "sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script, run, SAMPLE_TRANSCRIPT], check=True)

    # Another model shares the encoder's graph, though its own head needs torch.
    monkeypatch.setattr(parts, "write_graphs", Mock(side_effect=AssertionError))
    np.testing.assert_allclose(probabilities(looping), expected[1], atol=1e-4)


@pytest.mark.parametrize("runtime", ["auto", "torch"])
def test_damaged_weights_of_the_right_length_are_refused(make_run, monkeypatch, runtime):
    weights = make_run() / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-400] + b"\xff" * 400)
    monkeypatch.setenv("UNIFAST_RUNTIME", runtime)
    with pytest.raises(InputError, match=r"model\.safetensors: damaged"):
        load_runtime(weights.parent, "cpu")


def test_a_local_encoder_must_have_the_same_weights(make_run, quick, tmp_path):
    run, copy = make_run(), tmp_path / "copy"
    model = transformers.AutoModel.from_pretrained(quick.encoders.text.name)
    transformers.AutoTokenizer.from_pretrained(quick.encoders.text.name).save_pretrained(copy)
    model.save_pretrained(copy)
    np.testing.assert_allclose(probabilities(run, encoders={"text": copy}), probabilities(run))
    model.encoder.layer[0].output.dense.weight.data += 1e-3
    model.save_pretrained(copy)
    with pytest.raises(InputError, match="has other weights than"):
        load_runtime(run, "cpu", encoders={"text": copy})
