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
        features = {name: values[rows] for name, values in self.features.items()}
        return type(self)(features, **{name: one[rows] for name, one in self.columns.items()})

    def __add__(self, other: Self) -> Self:
        """Both sets of conversations, which must be numbered apart."""
        return type(self)(
            {name: np.r_[values, other.features[name]] for name, values in self.features.items()},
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

    def chunks(self, size: int = 4096) -> Iterator[Self]:
        """Runs of whole conversations, of about `size` utterances each."""
        starts = self.starts()
        _, firsts = np.unique(starts // size, return_index=True)
        for start, end in pairwise([*starts[firsts], len(self)]):
            yield self[start:end]


def label_numbers(corpus: Corpus, labels: Sequence[str]) -> Ints:
    """Each utterance's index into `labels`."""
    numbers: dict[str | None, int] = {None: UNKNOWN} | {name: i for i, name in enumerate(labels)}
    for utterance in corpus.utterances:
        if utterance.label not in numbers:
            raise InputError(
                f"{utterance.place}: unknown label {utterance.label!r}; "
                f"the labels are {', '.join(labels)}"
            )
    return np.array([numbers[utterance.label] for utterance in corpus.utterances])
