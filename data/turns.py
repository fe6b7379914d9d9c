"""A corpus as arrays: what the simulation changes and the fusion head reads."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from unifast.data.arrays import Floats, Ints, Mask
from unifast.data.conversation import Corpus, Features, Modality
from unifast.data.errors import InputError

UNKNOWN = -1  # the speaker or label of an utterance that has none
_CHUNK = 4096  # rows


@dataclass(frozen=True)
class Turns:
    """N utterances, with each conversation's rows together and in spoken order.

    Only training data has `corpus` and `label_mask`. None means one corpus, with every class.
    """

    features: Mapping[Modality, Floats]  # each (N, K)
    present: Mask  # (N, M), in the order of `features`
    conversation: Ints
    speaker: Ints
    label: Ints
    corpus: Ints | None = None  # numbered in the order given
    label_mask: Mask | None = None  # (N, C): the classes that the row's corpus has

    @classmethod
    def of(
        cls, corpus: Corpus, features: Mapping[Modality, Features], label: Ints | None = None
    ) -> Self:
        lengths = [len(conversation.utterances) for conversation in corpus.conversations]
        numbers: dict[str | None, int] = {None: UNKNOWN}
        speakers = [numbers.setdefault(turn.speaker, len(numbers)) for turn in corpus.utterances]
        return cls(
            features={name: modality.values for name, modality in features.items()},
            present=np.stack([modality.present for modality in features.values()], axis=1),
            conversation=np.repeat(np.arange(len(lengths)), lengths),
            speaker=np.array(speakers),
            label=np.full(len(speakers), UNKNOWN) if label is None else label,
        )

    def __len__(self) -> int:
        return len(self.label)

    def __getitem__(self, rows: Ints | slice) -> Self:
        if isinstance(rows, slice):
            features = {name: values[rows] for name, values in self.features.items()}
        else:
            features = _gathered([(self, np.arange(len(self))[rows])])
        return type(self)(features, **{name: one[rows] for name, one in self.columns.items()})

    def __add__(self, other: Self) -> Self:
        """Both sets of conversations, which must be numbered apart."""
        return type(self)(
            _gathered([(part, np.arange(len(part))) for part in (self, other)]),
            **{name: np.r_[one, other.columns[name]] for name, one in self.columns.items()},
        )

    @property
    def columns(self) -> dict[str, NDArray[Any]]:
        """Every array but the features."""
        return {name: one for name, one in vars(self).items() if isinstance(one, np.ndarray)}

    @property
    def usable(self) -> Mask:
        """Which utterances have any modality at all."""
        return np.asarray(self.present.any(axis=1))

    @property
    def labelled(self) -> Mask:
        return self.label > UNKNOWN

    @property
    def widths(self) -> dict[Modality, int]:
        return {name: values.shape[1] for name, values in self.features.items()}

    def starts(self) -> Ints:
        """The first row of each conversation."""
        return np.flatnonzero(np.diff(self.conversation, prepend=UNKNOWN))

    def keeping(self, modalities: Collection[str]) -> Self:
        """The same turns with every other modality absent."""
        return replace(self, present=self.present & [name in modalities for name in self.features])

    def only(self, modalities: Collection[str]) -> Self:
        """The same turns with no place for any other modality."""
        features = {name: values for name, values in self.features.items() if name in modalities}
        kept = [name in modalities for name in self.features]
        return replace(self, features=features, present=self.present[:, kept])

    def within_corpus(self, probabilities: Floats) -> Floats:
        """`(N, C)` probabilities, given that each row is of a class that its corpus has."""
        if self.label_mask is None:
            return probabilities
        kept = probabilities.clip(1e-30) * self.label_mask
        return np.asarray(kept / kept.sum(axis=1, keepdims=True))

    def chunks(self, size: int = _CHUNK) -> Iterator[Self]:
        """Runs of whole conversations, of about `size` utterances each."""
        starts = self.starts()
        _, firsts = np.unique(starts // size, return_index=True)
        for start, end in pairwise([*starts[firsts], len(self)]):
            yield self[start:end]


def _gathered(parts: Sequence[tuple[Turns, Ints]]) -> dict[Modality, Floats]:
    """Those rows' features. Absent ones are never written, so their zeros take no memory."""
    features, count = {}, sum(len(rows) for _, rows in parts)
    for index, (name, first) in enumerate(parts[0][0].features.items()):
        features[name] = values = np.zeros((count, first.shape[1]), first.dtype)
        start = 0
        for turns, rows in parts:
            here = np.flatnonzero(turns.present[rows, index])
            for block in np.split(here, range(_CHUNK, len(here), _CHUNK)):
                values[start + block] = turns.features[name][rows[block]]
            start += len(rows)
    return features


def label_numbers(corpus: Corpus, labels: Sequence[str]) -> Ints:
    """Each utterance's index into `labels`."""
    numbers: dict[str | None, int] = {None: UNKNOWN} | {name: i for i, name in enumerate(labels)}
    for utterance in corpus.utterances:
        if utterance.label not in numbers:
            raise InputError(
                f"{utterance.place}: unknown label {utterance.label!r}; "
                f"the labels are {', '.join(labels)}. data.label_map renames a label, "
                f"or with {{{utterance.label}: null}} leaves it out"
            )
    return np.array([numbers[utterance.label] for utterance in corpus.utterances])
