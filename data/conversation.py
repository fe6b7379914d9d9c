"""What every reader returns: a corpus of conversations of utterances."""

import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, Self, get_args

from unifast.data.arrays import Floats, Ints, Mask
from unifast.data.errors import InputError, refuse_long_text

Modality = Literal["text", "audio", "visual"]
Split = Literal["train", "validation", "test"]
MODALITIES: tuple[Modality, ...] = get_args(Modality)
SPLITS: tuple[Split, ...] = get_args(Split)
SPLIT_NAMES: dict[str, Split] = {name: name for name in SPLITS}
SPLIT_NAMES |= {"dev": "validation", "val": "validation", "valid": "validation"}

_TYPOGRAPHY = str.maketrans({"\u2018": "'", "’": "'", "“": '"', "”": '"', "…": "..."})


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of a file, in seconds. `half` is one side of a split screen or of stereo sound."""

    path: Path
    start: float = 0.0
    end: float | None = None
    half: Literal["left", "right"] | None = None


@dataclass(frozen=True, slots=True)
class Utterance:
    """One turn. Anything but the id may be absent. `place` tells a message where it was read."""

    id: str
    speaker: str | None = None
    start: float | None = None
    end: float | None = None
    text: str | None = None
    audio: Span | None = None
    video: Span | None = None
    label: str | None = None
    language: str | None = None  # of its words
    place: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        refuse_long_text(self.text, self.place)

    @property
    def media_files(self) -> list[Path]:
        return [span.path for span in (self.audio, self.video) if span]

    def source(self, modality: Modality) -> str | Span | None:
        """What an encoder of that modality reads."""
        if modality == "text":
            return self.text and _plain(self.text)
        return self.audio if modality == "audio" else self.video


@dataclass(frozen=True, slots=True)
class Conversation:
    """Turns in spoken order. Conversations of one `kind` also get a score of their own."""

    id: str
    utterances: tuple[Utterance, ...]
    split: Split | None = None
    kind: str | None = None
    corpus: str | None = None  # its name, where several are joined


@dataclass(frozen=True, slots=True)
class Features:
    """One modality's `(N, K)` values. They mean nothing where `present` is false."""

    values: Floats
    present: Mask
    origin: str = ""  # the file that they came from, if they came ready-made


@dataclass(frozen=True)
class Corpus:
    """`labels` is empty unless the format fixes them; `features` are those that come ready-made."""

    name: str
    path: Path
    conversations: tuple[Conversation, ...]
    labels: tuple[str, ...] = ()
    features: Mapping[Modality, Features] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    why_unlabelled: str = ""  # a sentence for whoever needs labels and finds none

    def __post_init__(self) -> None:
        if not self.utterances:
            raise InputError(f"{self.path}: holds no utterances")
        _refuse_duplicate_ids(self.utterances)

    @cached_property
    def utterances(self) -> tuple[Utterance, ...]:
        """Every utterance, conversation by conversation: the row order of all arrays."""
        return tuple(turn for talk in self.conversations for turn in talk.utterances)

    def map(self, change: Callable[[Utterance], Utterance]) -> Self:
        talks = self.conversations
        changed = (replace(talk, utterances=tuple(map(change, talk.utterances))) for talk in talks)
        return replace(self, conversations=tuple(changed))

    def only(self, rows: Ints) -> Self:
        """Those rows, which are in order."""
        ids = {self.utterances[row].id for row in rows}
        conversations = tuple(
            replace(talk, utterances=kept)
            for talk in self.conversations
            if (kept := tuple(turn for turn in talk.utterances if turn.id in ids))
        )
        features = {
            name: replace(one, values=one.values[rows], present=one.present[rows])
            for name, one in self.features.items()
        }
        return replace(self, conversations=conversations, features=features)


def _plain(text: str) -> str:
    """Without the typography and spacing that an editor adds and a tokenizer would read."""
    text = text.encode(errors="replace").decode()  # JSON may hold half of an emoji
    return " ".join(unicodedata.normalize("NFC", text).translate(_TYPOGRAPHY).split())


def _refuse_duplicate_ids(utterances: Iterable[Utterance]) -> None:
    places: dict[str, str] = {}
    for utterance in utterances:
        if utterance.id in places:
            raise InputError(
                f"{utterance.place}: duplicate id {utterance.id!r}, "
                f"already used at {places[utterance.id]}"
            )
        places[utterance.id] = utterance.place
