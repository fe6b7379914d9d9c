"""Scores of probabilities against labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from unifast.data.arrays import Floats, Ints, Mask
from unifast.data.conversation import Corpus
from unifast.data.turns import UNKNOWN, Turns

Metrics = dict[str, Any]

_CONFIDENCE_BINS = 10


@dataclass(frozen=True)
class Predictions:
    rows: Ints  # of the corpus
    label: Ints
    present: Mask
    probabilities: Floats  # NaN where no modality was present

    @classmethod
    def pooled(cls, parts: Sequence[tuple[Ints, Turns, Floats]]) -> Self:
        """Each fold's rows, turns and probabilities as one, in the corpus's order."""
        columns = zip(*((r, t.label, t.present, p) for r, t, p in parts), strict=True)
        rows, *others = map(np.concatenate, columns)
        order = np.argsort(rows, kind="stable")
        return cls(rows[order], *(column[order] for column in others))

    @property
    def emotion(self) -> Ints:
        return np.where(self.present.any(axis=1), self.probabilities.argmax(axis=1), UNKNOWN)


def measure(predictions: Predictions, labels: Sequence[str], corpus: Corpus) -> Metrics | None:
    """Scores on the labelled rows, if any. One that got no emotion counts as wrong."""
    counted = predictions.label != UNKNOWN
    if not counted.any():
        return None
    label, emotion = predictions.label[counted], predictions.emotion[counted]
    scored = emotion != UNKNOWN
    probabilities = predictions.probabilities[counted][scored]
    confusion = confusion_matrix(label, emotion, labels=range(UNKNOWN, len(labels)))[1:, 1:]

    kinds = np.array([talk.kind or "" for talk in corpus.conversations for _ in talk.utterances])
    kind = kinds[predictions.rows[counted]]
    return {
        **_scores(label, emotion, labels),
        "unscored": int((~scored).sum()),
        "absent_share": float(1 - predictions.present.mean()),
        **_calibration(probabilities, label[scored]),
        "confusion": confusion.tolist(),
        "by_kind": {
            name: _scores(label[kind == name], emotion[kind == name], labels)
            for name in sorted({*kind.tolist()} - {""})
        },
    }


def _scores(label: Ints, emotion: Ints, labels: Sequence[str]) -> Metrics:
    _, _, f1, support = precision_recall_fscore_support(
        label, emotion, labels=range(len(labels)), zero_division=0
    )
    occurs = np.isin(range(len(labels)), [label, emotion])
    return {
        "accuracy": float(np.mean(label == emotion)),
        "weighted_f1": float(np.average(f1, weights=support)),
        "macro_f1": float(f1[occurs].mean()),
        "utterances": len(label),
        "f1": dict(zip(labels, f1.tolist(), strict=True)),
    }


def _calibration(probabilities: Floats, label: Ints) -> Metrics:
    if not len(label):
        return {"log_loss": None, "calibration_error": None, "reliability": []}
    confidence, correct = probabilities.max(axis=1), probabilities.argmax(axis=1) == label
    bins = np.minimum((confidence * _CONFIDENCE_BINS).astype(int), _CONFIDENCE_BINS - 1)
    reliability = [
        {
            "confidence": float(confidence[bins == index].mean()),
            "accuracy": float(correct[bins == index].mean()),
            "utterances": int((bins == index).sum()),
        }
        for index in np.unique(bins)
    ]
    gaps = sum(abs(bin["confidence"] - bin["accuracy"]) * bin["utterances"] for bin in reliability)
    given = probabilities[np.arange(len(label)), label]
    return {
        "log_loss": float(-np.log(given.clip(1e-12)).mean()),
        "calibration_error": gaps / len(label),
        "reliability": reliability,
    }


def summary(name: str, metrics: Metrics | None) -> str:
    if metrics is None:
        return f"{name}: no labelled utterances"
    return (
        f"{name}: accuracy {metrics['accuracy']:.3f}, weighted F1 {metrics['weighted_f1']:.3f}, "
        f"macro F1 {metrics['macro_f1']:.3f} on {metrics['utterances']:,} utterances"
    )
