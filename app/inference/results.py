"""What scoring returns."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from unifast.app.inference.summary import Summary
from unifast.data.conversation import Span, Utterance

Probabilities = dict[str, float]  # by label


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
    audio: Span | None = None
    video: Span | None = None

    @classmethod
    def of(
        cls,
        conversation: str,
        turn: Utterance,
        probabilities: Probabilities,
        by_modality: dict[str, Probabilities],
    ) -> Self:
        return cls(
            conversation=conversation,
            id=turn.id,
            speaker=turn.speaker,
            start=turn.start,
            end=turn.end,
            text=turn.text,
            modalities=list(by_modality),
            emotion=likeliest(probabilities),
            confidence=max(probabilities.values(), default=None),
            probabilities=probabilities,
            by_modality=by_modality,
            audio=turn.audio,
            video=turn.video,
        )

    def to_dict(self) -> dict[str, Any]:
        """Without the media's paths, as results get passed on."""
        return {name: value for name, value in vars(self).items() if name not in {"audio", "video"}}


ScoredTurn = ScoredUtterance


@dataclass(frozen=True)
class Scores:
    """`notes` say what could not be used, and why."""

    labels: list[str]
    utterances: list[ScoredUtterance]
    notes: list[str]
    unsure_below: float = 0.0  # a confidence under this is shown as unsure
    device: str = "cpu"  # where the encoders ran

    @classmethod
    def joined(cls, each: Mapping[Path, "Scores"]) -> "Scores":
        """Several files' scores as one. Conversations of one name are told apart by their file."""
        first, *others = each.values()
        if not others:
            return first
        uses = Counter(name for scores in each.values() for name in scores.conversations)
        utterances = [
            replace(turn, conversation=f"{path}: {turn.conversation}")
            if uses[turn.conversation] > 1
            else turn
            for path, scores in each.items()
            for turn in scores.utterances
        ]
        notes = [f"{path}: {note}" for path, scores in each.items() for note in scores.notes]
        return replace(first, utterances=utterances, notes=notes)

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
            "unsure_below": self.unsure_below,
            "device": self.device,
        }


def likeliest(probabilities: Probabilities) -> str | None:
    return max(probabilities, key=probabilities.__getitem__, default=None)
