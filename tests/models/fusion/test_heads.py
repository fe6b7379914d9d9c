from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from unifast import UniFastHGR, objective
from unifast.data.batch import Batch
from unifast.data.turns import UNKNOWN, Turns
from unifast.models.fusion.ensemble import Ensemble
from unifast.models.fusion.heads import build_head, switched
from unifast.models.fusion.settings import FusionSettings
from unifast.models.fusion.swfc import class_weights, swfc

WIDTHS = {"text": 6, "audio": 5, "visual": 4}
each_head = pytest.mark.parametrize("name", ["context", "public-private", "multiemo"])


def make_turns(*lengths):
    random, count = np.random.default_rng(0), sum(lengths)
    return Turns(
        {name: random.normal(size=(count, k)).astype(np.float32) for name, k in WIDTHS.items()},
        present=random.random((count, 3)) < 0.7,
        conversation=np.repeat(np.arange(len(lengths)), lengths),
        speaker=random.integers(2, size=count),
        label=random.integers(UNKNOWN, 3, size=count),
    )


def make_head(name="context"):
    torch.manual_seed(0)
    head = build_head(WIDTHS, 3, switched(FusionSettings(width=16, window=4), name))
    head.prepare(make_turns(50))
    return head


def logits_of(head, turns):
    return Ensemble([head]).logits(turns)


@each_head
def test_batch_mates_change_no_prediction(name):
    head, turns = make_head(name), make_turns(7, 1, 19, 3)
    turns.present[8:27, 2] = False
    alone = np.concatenate([logits_of(head, talk) for talk in turns.chunks(1)])
    np.testing.assert_allclose(logits_of(head, turns), alone, atol=1e-5)


@each_head
def test_absent_values_reach_no_prediction_and_no_gradient(name):
    head, turns = make_head(name), make_turns(9, 14)
    before = logits_of(head, turns)
    for index, values in enumerate(turns.features.values()):
        values[~turns.present[:, index]] = np.nan
    np.testing.assert_array_equal(logits_of(head, turns), before)

    batch = Batch.of(turns)
    head.task_loss(head.train()(batch), batch).backward()
    assert all(weight.grad.isfinite().all() for weight in head.parameters())


@each_head
def test_who_speaks_matters_but_not_their_names(name):
    head, turns = make_head(name), make_turns(12)
    logits = logits_of(head, turns)
    renamed = replace(turns, speaker=7 - turns.speaker)
    np.testing.assert_allclose(logits_of(head, renamed), logits, atol=1e-5)
    assert abs(logits_of(head, replace(turns, speaker=np.arange(12) // 6)) - logits).max() > 1e-4


def test_context_reaches_two_windows_and_no_further():
    head, turns = make_head(), make_turns(41)
    turns.present[:] = True
    before = logits_of(head, turns)
    turns.features["text"][21] += 3
    changed = (logits_of(head, turns) != before).any(axis=1)
    assert np.flatnonzero(changed).tolist() == list(range(21 - 8, 21 + 9))


def test_work_is_linear_in_the_length():
    def operations(length):
        with FlopCounterMode(display=False) as counter:
            make_head()(Batch.of(make_turns(length)))
        return counter.get_total_flops()

    assert 9 * operations(200) < operations(2000) <= 10 * operations(200)


def test_swfc_is_its_formula():
    torch.manual_seed(0)
    state, label = torch.randn(7, 5).double(), torch.tensor([0, 0, 0, 1, 1, 0, 2])
    unit, counts = state / state.norm(dim=1, keepdim=True), label.bincount()
    weights = counts**-1.1 / (counts**-1.1).sum()
    total = 0
    for i in range(6):
        odds = {j: (unit[i] @ unit[j] / 0.8).exp() for j in range(7) if j != i}
        shares = [odds[j] / sum(odds.values()) for j in odds if label[j] == label[i]]
        total -= weights[label[i]] * sum((1 - p) ** 2.4 * p.log() for p in shares) / len(shares)
    assert swfc(state, label, class_weights(counts)).item() == pytest.approx(total.item() / 7)


def test_the_objective_leaves_the_private_half_alone():
    head, batch = make_head("public-private").eval(), Batch.of(make_turns(20))
    fused = head(batch)
    (gradient,) = torch.autograd.grad(UniFastHGR()(fused.views), fused.states[0], retain_graph=True)
    (task,) = torch.autograd.grad(head.task_loss(fused, batch), fused.states[0])
    assert gradient[:, 8:].abs().sum() == 0 < gradient[:, :8].abs().sum()
    assert task[:, 8:].abs().sum() > 0


@pytest.mark.parametrize("name", ["unifast", "optfast", "soft-hgr"])
@pytest.mark.parametrize("head_name", ["context", "late"])
def test_the_objective_teaches_agreement_on_two_classes(head_name, name):
    torch.manual_seed(0)
    turns = make_turns(100)
    turns.features["audio"][:] = turns.features["text"][:, :5]
    fusion = FusionSettings(name=head_name, width=8, window=0, dropout=0, input_dropout=0)
    head, batch = build_head({"text": 6, "audio": 5}, 2, fusion), Batch.of(turns)
    batch = batch._replace(present=torch.ones(100, 2, dtype=torch.bool))
    head.prepare(replace(turns, present=batch.present.numpy()))
    optimiser = torch.optim.Adam(head.parameters(), 0.02)
    for _ in range(30):
        optimiser.zero_grad()
        (-objective(name)(head(batch).views_for(name))).backward()
        optimiser.step()
    odds = torch.stack([one[:, 0] - one[:, 1] for one in head(batch).unimodal_logits])
    assert odds.corrcoef()[0, 1] > 0.8


def test_a_format_1_model_keeps_its_keys_and_has_no_discriminant():
    stored = {"width": 8, "window": 2, "dropout": 0.1, "input_dropout": 0.3}
    stored |= {"modality_dropout": 0.4, "unimodal_weight": 0.5}
    for name, kept in {"context": 6, "public-private": 6, "late": 4, "multiemo": 2}.items():
        head = build_head(WIDTHS, 3, FusionSettings(name=name, **stored))
        assert len(head.settings.model_dump().items() & stored.items()) == kept
        assert Ensemble([head]).discriminant is None
