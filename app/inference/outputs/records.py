"""Scores for other programs: JSON and CSV."""

from unifast.app.files import csv_text, json_text
from unifast.app.inference.results import Scores


def as_json(scores: Scores) -> str:
    return json_text(scores.to_dict())


def as_csv(scores: Scores) -> str:
    columns = ["conversation", "id", "speaker", "start", "end", "text", "emotion", "confidence"]
    rows = (
        [
            *(getattr(turn, column) for column in columns),
            " ".join(turn.modalities),
            *map(turn.probabilities.get, scores.labels),
        ]
        for turn in scores.utterances
    )
    return csv_text([*columns, "modalities", *(f"p_{label}" for label in scores.labels)], rows)
