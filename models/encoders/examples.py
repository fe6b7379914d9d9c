"""Labelled input for fine-tuning. It stays on disk, as a corpus's sound or faces fill gigabytes."""

from collections import defaultdict
from collections.abc import Sequence
from typing import IO

import numpy as np

from unifast.data.arrays import Ints
from unifast.data.conversation import Utterance
from unifast.data.errors import InputError
from unifast.models.encoders import AnyEncoder
from unifast.models.encoders.base import Piece


class Examples:
    """Each piece of an utterance is an example, with that utterance's label."""

    def __init__(
        self, encoder: AnyEncoder, utterances: Sequence[Utterance], label: Ints, store: IO[bytes]
    ) -> None:
        labels = defaultdict(list)
        for utterance, number in zip(utterances, label, strict=True):
            labels[utterance.source(encoder.modality)].append(number)
        examples = []
        for source, cut in encoder.cut(list(labels)):
            if not isinstance(cut, list):
                raise InputError(str(cut))
            for piece in cut:
                examples += [(store.tell(), len(piece), number) for number in labels[source]]
                np.save(store, piece)
        self._store = store
        self._offsets, self.lengths, self.label = np.transpose(examples)

    def pieces(self, rows: Ints) -> list[Piece]:
        found = []
        for offset in self._offsets[rows]:
            self._store.seek(offset)
            found.append(np.load(self._store))
        return found
