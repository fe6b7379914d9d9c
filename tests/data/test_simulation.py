import numpy as np
import pytest

from unifast.data.conversation import MODALITIES
from unifast.data.datamodule import ShuffledBatches
from unifast.data.settings import SimulationSettings
from unifast.data.simulation import labelled_through, simulate
from unifast.data.turns import Turns

ROWS = np.arange(6000)
TURNS = Turns(
    features={name: ROWS[:, None].astype(np.float32) for name in MODALITIES},
    present=np.ones((len(ROWS), 3), bool),
    conversation=ROWS // 7,
    speaker=ROWS % 2,
    label=ROWS % 4,
)


def seen(split="train", seed=0, turns=TURNS, **settings):
    return simulate(turns, ROWS, split, SimulationSettings(**settings), seed)


def test_hidden_labels_are_exact_nested_seeded_and_never_in_the_test():
    half, most = (~seen(hidden_labels=rate).labelled for rate in (0.5, 0.8))
    assert (half.sum(), most.sum()) == (3000, 4800)
    assert most[half].all()
    assert (~seen(hidden_labels=0.5, seed=1).labelled != half).any()
    assert seen("validation", hidden_labels=0.5).labelled.sum() == 3000
    assert seen("test", hidden_labels=0.5).labelled.all()
    assert TURNS.labelled.all()


@pytest.mark.parametrize("rate", [0.3, 0.7, 1])
def test_missing_rate_restores_one_modality_at_random(rate):
    present = seen(missing_rate=rate).present
    assert present.any(axis=1).all()
    assert 1 - present.mean(axis=0) == pytest.approx([rate - rate**3 / 3] * 3, abs=0.02)


def test_nothing_absent_is_restored():
    two = TURNS.keeping(["text", "visual"])
    assert not seen(turns=two, missing_rate=1).present[:, 1].any()


def test_subset_and_drop_one():
    assert (seen(subset=["audio"]).present == [False, True, False]).all()
    assert (seen(drop_one=True).present.sum(axis=1) == 2).all()
    assert (seen(drop_one=True, subset=["audio"]).present.sum(axis=1) == 1).all()


def test_missing_in_test_spares_training():
    assert seen("train", missing_rate=0.5, missing_in="test").present.all()
    assert not seen("test", missing_rate=0.5, missing_in="test").present.all()


def test_a_row_keeps_its_mask_whichever_rows_come_with_it():
    rows = ROWS[100:200]
    alone = simulate(TURNS[rows], rows, "test", SimulationSettings(missing_rate=0.5), 0)
    assert np.array_equal(alone.present, seen("test", missing_rate=0.5).present[rows])


def test_corrupted_labels_are_other_classes_and_stay_out_of_the_test():
    noisy = seen(corrupted_labels=0.2, hidden_labels=0.5)
    assert (noisy.label != TURNS.label)[noisy.labelled].sum() == 600
    assert set(noisy.label[noisy.labelled]) == {0, 1, 2, 3}
    assert np.array_equal(seen("test", corrupted_labels=0.2).label, TURNS.label)


def test_noise_is_in_standard_deviations_of_the_audio_features():
    noisy = seen(audio_noise=0.3).features
    assert (noisy["audio"] - ROWS[:, None]).std() / ROWS.std() == pytest.approx(0.3, rel=0.05)
    assert np.array_equal(noisy["text"], TURNS.features["text"])


def test_processes_share_an_epoch_in_equal_steps():
    loaders = [ShuffledBatches(TURNS, 128, 0, rank, 2) for rank in (0, 1)]
    rows = [[batch.features["text"][:, 0].tolist() for batch in loader] for loader in loaders]
    assert len(rows[0]) == len(rows[1]) == len(loaders[0])
    assert sorted(row for batch in rows[0] + rows[1] for row in batch) == ROWS.tolist()
    loaders[0].set_epoch(1)
    assert next(iter(loaders[0])).features["text"][:, 0].tolist() != rows[0][0]


def test_labels_can_reach_one_modality_only():
    train, validation = labelled_through("audio", TURNS[:700], TURNS[700:1400])
    for part in (train, validation):
        assert part.labelled.sum() == 700
        assert (part.present[part.labelled] == [False, True, False]).all()
    assert train.present[~train.labelled].sum() == 3 * 700
    assert len((train + validation).starts()) == 300
