"""What scoring returns."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from pydantic.json_schema import SkipJsonSchema

from unifast.app.inference.summary import Summary
from unifast.data.arrays import Floats
from unifast.data.conversation import MODALITIES, Span, Utterance
from unifast.data.errors import InputError

if TYPE_CHECKING:
    import pandas

Probabilities = dict[str, float]  # by label

_PLAIN_COLUMNS = ("conversation", "id", "speaker", "start", "end", "text", "emotion", "confidence")


@dataclass(frozen=True)
class ScoredUtterance:
    """`emotion`, `confidence` and `probabilities` are empty where no modality was usable."""

    conversation: str
    id: str
    speaker: str | None
    start: float | None
    end: float | None
    text: str | None
    modalities: list[str]
    emotion: str | None
    confidence: float | None
    probabilities: Probabilities
    by_modality: dict[str, Probabilities] = field(default_factory=dict)  # what each says alone
    audio: SkipJsonSchema[Span | None] = None
    video: SkipJsonSchema[Span | None] = None
    unsure: bool = False  # even `emotion` is too unlikely to be shown as the answer

    @classmethod
    def of(
        cls,
        conversation: str,
        turn: Utterance,
        probabilities: Probabilities,
        by_modality: dict[str, Probabilities],
        modalities: Sequence[str] | None = None,
        unsure_below: float = 0.0,
    ) -> Self:
        confidence = max(probabilities.values(), default=None)
        return cls(
            conversation=conversation,
            id=turn.id,
            speaker=turn.speaker,
            start=turn.start,
            end=turn.end,
            text=turn.text,
            modalities=list(by_modality if modalities is None else modalities),
            emotion=likeliest(probabilities),
            confidence=confidence,
            probabilities=probabilities,
            by_modality=by_modality,
            audio=turn.audio,
            video=turn.video,
            unsure=confidence is not None and confidence < unsure_below,
        )

    def to_dict(self) -> dict[str, Any]:
        """Without the media's paths, as results get passed on."""
        return {name: value for name, value in vars(self).items() if name not in {"audio", "video"}}


@dataclass(frozen=True)
class Scores:
    """`notes` say what was skipped, guessed or left out, and why.

    `features` and `embeddings` come only on request. They have a row an utterance, which is NaN
    where it lacks that modality, or all of them.
    """

    labels: list[str]
    utterances: list[ScoredUtterance]
    notes: list[str]
    unsure_below: float = 0.0  # a confidence under this is shown as unsure
    device: str = "cpu"  # where the networks ran
    failures: list[str] = field(default_factory=list)  # of several inputs; the notes tell them too
    features: SkipJsonSchema[dict[str, Floats]] = field(
        default_factory=dict, compare=False, repr=False
    )
    embeddings: SkipJsonSchema[Floats | None] = field(default=None, compare=False, repr=False)

    @property
    def conversations(self) -> dict[str, list[ScoredUtterance]]:
        grouped: dict[str, list[ScoredUtterance]] = {}
        for turn in self.utterances:
            grouped.setdefault(turn.conversation, []).append(turn)
        return grouped

    @cached_property
    def summary(self) -> list[Summary]:
        """An overview of each conversation."""
        talks = self.conversations.items()
        return [Summary.of(name, turns, self.unsure_below) for name, turns in talks]

    def to_dict(self) -> dict[str, Any]:
        return {
            "labels": self.labels,
            "utterances": [turn.to_dict() for turn in self.utterances],
            "summary": [asdict(one) for one in self.summary],
            "notes": self.notes,
            "failures": self.failures,
            "unsure_below": self.unsure_below,
            "device": self.device,
        }

    def to_columns(self, *, by_modality: bool = True) -> dict[str, list[Any]]:
        """A flat table, with a `p_<label>` column a label and a set of them for each modality."""
        turns = self.utterances
        columns = {name: [getattr(turn, name) for turn in turns] for name in _PLAIN_COLUMNS}
        columns["modalities"] = [" ".join(turn.modalities) for turn in turns]
        for label in self.labels:
            columns[f"p_{label}"] = [turn.probabilities.get(label) for turn in turns]
        used = {name for turn in turns for name in turn.by_modality} if by_modality else set()
        for name in (name for name in MODALITIES if name in used):
            alone = [turn.by_modality.get(name, {}) for turn in turns]
            columns[f"{name}_emotion"] = [likeliest(row) for row in alone]
            for label in self.labels:
                columns[f"{name}_p_{label}"] = [row.get(label) for row in alone]
        return columns

    def to_pandas(self) -> "pandas.DataFrame":
        """A row an utterance."""
        try:
            import pandas
        except ImportError as error:
            raise InputError("to_pandas needs pandas: pip install pandas") from error
        table = pandas.DataFrame(self.to_columns())
        table.insert(len(_PLAIN_COLUMNS), "unsure", [turn.unsure for turn in self.utterances])
        return table.astype(dict.fromkeys(("start", "end", "confidence"), float))

    def without_media(self) -> Self:
        turns = [replace(turn, audio=None, video=None) for turn in self.utterances]
        return replace(self, utterances=turns)


def likeliest(probabilities: Probabilities) -> str | None:
    return max(probabilities, key=probabilities.__getitem__, default=None)
