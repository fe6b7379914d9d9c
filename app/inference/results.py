"""What scoring returns."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from unifast.data.conversation import Utterance

Probabilities = dict[str, float]  # by label


@dataclass(frozen=True)
class ScoredTurn:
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

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ScoredTurn.__annotations__}


@dataclass(frozen=True)
class ScoredUtterance(ScoredTurn):
    """What files and the API hold of a turn, and what the model says of each modality alone."""

    by_modality: dict[str, Probabilities] = field(default_factory=dict)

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
        )


@dataclass(frozen=True)
class Scores:
    """`notes` say what could not be used, and why."""

    labels: list[str]
    utterances: list[ScoredUtterance]
    notes: list[str]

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
        return cls(first.labels, utterances, notes)

    @property
    def conversations(self) -> dict[str, list[ScoredUtterance]]:
        grouped: dict[str, list[ScoredUtterance]] = {}
        for turn in self.utterances:
            grouped.setdefault(turn.conversation, []).append(turn)
        return grouped

    def to_dict(self) -> dict[str, Any]:
        return {"labels": self.labels, "utterances": [turn.to_dict() for turn in self.utterances]}


def likeliest(probabilities: Probabilities) -> str | None:
    return max(probabilities, key=probabilities.__getitem__, default=None)
