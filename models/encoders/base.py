"""What every encoder is: NumPy code that cuts a source into pieces, and one network call."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from numpy.typing import NDArray
from tokenizers import Tokenizer

from unifast.data.arrays import Floats, Ints
from unifast.data.conversation import Modality, Span
from unifast.data.media.container import UnreadableMedia
from unifast.models.encoders.hub import Settings
from unifast.models.encoders.settings import EncoderSettings

Source = TypeVar("Source", str, Span)
Piece = NDArray[Any]  # token ids, samples or a face; the first axis is its length
Cut = list[Piece] | UnreadableMedia  # no pieces means nothing usable

# Any other setting counts only away from its default, so that adding one keeps stored features.
_ALWAYS_IN_IDENTITY = {"name", "revision", "layers", "frames", "size", "detector"}


class Network(Protocol):
    @property
    def masks_padding(self) -> bool:
        """Whether pieces of unequal length may share a batch."""

    def __call__(self, pieces: Piece, lengths: Ints) -> Floats:
        """A row of features for each zero-padded piece."""


class Backend(Protocol):
    """Where networks come from and run."""

    def locate(self, settings: Settings) -> Settings:
        """`settings`, pointing at the very files that will be used."""

    def identity(self, modality: Modality) -> object:
        """What decides a network's features beside its settings."""

    def network(self, modality: Modality, settings: EncoderSettings) -> Network: ...

    def tokenizer(self, settings: EncoderSettings) -> Tokenizer: ...


class Encoder(ABC, Generic[Source, Settings]):
    """An utterance's features are the mean over its pieces, weighted by their lengths."""

    modality: ClassVar[Modality]
    batch_length: ClassVar[int]  # the padded lengths in one batch add up to about this

    def __init__(self, settings: Settings, backend: Backend) -> None:
        self.settings = settings
        self.backend = backend

    @cached_property
    def network(self) -> Network:
        """Loaded on first use, so that a full cache loads no weights."""
        return self.backend.network(self.modality, self.settings)

    def load(self) -> None:
        _ = self.network

    @property
    def identity(self) -> object:
        """Everything but the source that decides the features."""
        changed = self.settings.model_dump(exclude_defaults=True).keys() | _ALWAYS_IN_IDENTITY
        settings = self.settings.model_dump(include=changed)
        return self.modality, settings, self.backend.identity(self.modality)

    @abstractmethod
    def cut(self, sources: Sequence[Source]) -> Iterator[tuple[Source, Cut]]:
        """Each source with its pieces, in whatever order is cheapest."""

    def features(self, mean: Floats, length: int) -> Floats:
        """An utterance's features, from its pieces' mean and their total length."""
        return mean


class MediaEncoder(Encoder[Span, Settings]):
    """Decodes each file once, however many spans it holds."""

    @abstractmethod
    def cut_file(self, path: Path, spans: Sequence[Span]) -> Iterator[list[Piece]]:
        """The pieces of each of `spans`, which are in order of their start."""

    def cut(self, sources: Sequence[Span]) -> Iterator[tuple[Span, Cut]]:
        in_order = sorted(sources, key=lambda span: (span.path, span.start))
        for path, group in groupby(in_order, key=lambda span: span.path):
            spans, done = list(group), 0
            try:
                for pieces in self.cut_file(path, spans):
                    yield spans[done], pieces
                    done += 1
            except UnreadableMedia as error:
                yield from ((span, error) for span in spans[done:])
