"""Missing modalities, noise and hidden or wrong labels, drawn from the seed alone."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from unifast.data.arrays import Doubles, Ints, Mask
from unifast.data.conversation import MODALITIES, Modality, Split
from unifast.data.settings import SimulationSettings
from unifast.data.turns import UNKNOWN, Turns


def simulate(
    turns: Turns, rows: Ints, split: Split, settings: SimulationSettings, seed: int
) -> Turns:
    """`turns`, which are those `rows` of their corpus, as that split of a run sees them."""
    if split == "test" or settings.missing_in == "all":
        turns = _lose_modalities(turns, rows, settings, seed)
        turns = _add_audio_noise(turns, rows, settings.audio_noise, seed)
    if split != "test":
        label = turns.label.copy()
        label[_share_of(turns, rows, settings.hidden_labels, _random(seed, "hide"))] = UNKNOWN
        turns = _corrupt_labels(replace(turns, label=label), rows, settings.corrupted_labels, seed)
    return turns


def labelled_through(modality: Modality, train: Turns, validation: Turns) -> tuple[Turns, Turns]:
    """Training and validation in which no other modality is ever seen with a label.

    Training has each conversation twice: labelled with that modality alone, and whole, unlabelled.
    """
    apart = 1 + max(train.conversation.max(), validation.conversation.max(initial=0))
    unlabelled = replace(
        train, conversation=train.conversation + apart, label=np.full_like(train.label, UNKNOWN)
    )
    return train.keeping([modality]) + unlabelled, validation.keeping([modality])


def _lose_modalities(turns: Turns, rows: Ints, settings: SimulationSettings, seed: int) -> Turns:
    def draws(purpose: str) -> Doubles:
        slots = _by_row(_random(seed, purpose), rows, len(MODALITIES))
        return slots[:, [MODALITIES.index(name) for name in turns.features]]

    present = turns.keeping(settings.subset or MODALITIES).present
    if settings.drop_one:
        present &= ~(_highest(draws("one"), present) & (present.sum(axis=1, keepdims=True) > 1))
    # Where all would go, the highest draw stays: a uniform choice, and masks nest across rates.
    luck = draws("rate")
    present &= (luck >= settings.missing_rate) | _highest(luck, present)
    return replace(turns, present=present)


def _add_audio_noise(turns: Turns, rows: Ints, deviations: float, seed: int) -> Turns:
    heard = turns.keeping(["audio"]).usable
    if not (deviations and heard.any()):
        return turns
    values = turns.features["audio"]
    shape = (rows.max() + 1, values.shape[1])
    noise = _random(seed, "noise").standard_normal(shape, np.float32)[rows]
    noisy = values + deviations * values[heard].std(axis=0) * noise
    return replace(turns, features={**turns.features, "audio": noisy})


def _corrupt_labels(turns: Turns, rows: Ints, share: float, seed: int) -> Turns:
    """Give that share of the visible labels another of the visible classes."""
    classes = np.unique(turns.label[turns.labelled])
    if not share or len(classes) < 2:
        return turns
    random = _random(seed, "corrupt")
    wrong = _share_of(turns, rows, share, random)
    steps = random.integers(1, len(classes), len(wrong))
    label = turns.label.copy()
    label[wrong] = classes[(np.searchsorted(classes, label[wrong]) + steps) % len(classes)]
    return replace(turns, label=label)


def _highest(draws: Doubles, present: Mask) -> Mask:
    winners = np.where(present, draws, -1).argmax(axis=1)
    return np.asarray(winners[:, None] == np.arange(present.shape[1]))


def _share_of(turns: Turns, rows: Ints, share: float, random: Generator) -> Ints:
    """That share of the labelled turns. A larger share contains every smaller one."""
    labelled = np.flatnonzero(turns.labelled)
    order = np.argsort(_by_row(random, rows, 1)[labelled, 0])
    return labelled[order[: round(share * len(labelled))]]


def _by_row(random: Generator, rows: Ints, width: int) -> Doubles:
    """Draws that belong to a row of the corpus, whichever other rows are asked for."""
    return random.random((rows.max(initial=0) + 1, width))[rows]


def _random(seed: int, purpose: str) -> Generator:
    return np.random.default_rng([seed, *purpose.encode()])
