"""Scores of probabilities against labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from unifast.data.arrays import Doubles, Floats, Ints, Mask
from unifast.data.conversation import Corpus
from unifast.data.turns import UNKNOWN, Turns

Metrics = dict[str, Any]

MEASURES = {"weighted_f1": "weighted F1", "accuracy": "accuracy", "macro_f1": "macro F1"}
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
        folds = [(r, t.label, t.present, t.within_corpus(p)) for r, t, p in parts]
        rows, *others = map(np.concatenate, zip(*folds, strict=True))
        order = np.argsort(rows, kind="stable")
        return cls(rows[order], *(column[order] for column in others))

    @property
    def emotion(self) -> Ints:
        unscored = np.isnan(self.probabilities).any(axis=1)
        return np.where(unscored, UNKNOWN, self.probabilities.argmax(axis=1))


def measure(predictions: Predictions, labels: Sequence[str], corpus: Corpus) -> Metrics | None:
    """Scores on the labelled rows, if any. One that got no emotion counts as wrong."""
    counted = predictions.label != UNKNOWN
    if not counted.any():
        return None
    label, emotion = predictions.label[counted], predictions.emotion[counted]
    scored = emotion != UNKNOWN
    confusion = np.zeros((len(labels), len(labels)), int)
    np.add.at(confusion, (label[scored], emotion[scored]), 1)

    def by(field: str) -> Metrics:
        part = by_row(corpus, field)[predictions.rows[counted]]
        names = dict.fromkeys(filter(None, part.tolist()))
        return {name: _scores(label[part == name], emotion[part == name], labels) for name in names}

    return {
        **_scores(label, emotion, labels),
        "unscored": int((~scored).sum()),
        "absent_share": float(1 - predictions.present.mean()),
        **_calibration(predictions.probabilities[counted][scored], label[scored]),
        "confusion": confusion.tolist(),
        "by_kind": by("kind"),
        "by_corpus": by("corpus"),
    }


def summary(name: str, metrics: Metrics | None) -> str:
    """A line for all of it, and one for each of several corpora."""
    if metrics is None:
        return f"{name}: no labelled utterances"
    corpora = {f"  {corpus}": own for corpus, own in metrics.get("by_corpus", {}).items()}
    return "\n".join(
        f"{title}: accuracy {own['accuracy']:.3f}, weighted F1 {own['weighted_f1']:.3f}, "
        f"macro F1 {own['macro_f1']:.3f} on {own['utterances']:,} utterances"
        for title, own in {name: metrics, **corpora}.items()
    )


def by_row(corpus: Corpus, field: str) -> NDArray[np.str_]:
    """That field of each utterance's conversation, and "" where it has none."""
    values = [getattr(talk, field) or "" for talk in corpus.conversations]
    return np.repeat(values, [len(talk.utterances) for talk in corpus.conversations])


def class_counts(label: Ints, emotion: Ints, classes: int, group: Ints) -> Ints:
    """`(groups, 3, C)`: for each class its true positives, its predictions and its support."""
    counts = np.zeros((group.max() + 1, 3, classes + 1), np.int64)  # the last is UNKNOWN
    for kind, column in enumerate([np.where(label == emotion, label, UNKNOWN), emotion, label]):
        np.add.at(counts[:, kind], (group, column), 1)
    return counts[..., :classes]


def score_of(counts: Ints, name: str) -> Doubles:
    """One of `MEASURES`, from `(..., 3, C)` class counts. A class with no support takes no part."""
    hits, _, support = np.moveaxis(counts, -2, 0)
    if name == "accuracy":
        return np.asarray(hits.sum(-1) / support.sum(-1))
    weights = support if name == "weighted_f1" else support > 0
    return np.asarray(np.average(_f1(counts), axis=-1, weights=weights))


def _f1(counts: Ints) -> Doubles:
    hits, predicted, support = np.moveaxis(counts, -2, 0)
    return np.asarray(2 * hits / np.maximum(predicted + support, 1))


def _scores(label: Ints, emotion: Ints, labels: Sequence[str]) -> Metrics:
    (counts,) = class_counts(label, emotion, len(labels), np.zeros_like(label))
    support = dict(zip(labels, counts[2].tolist(), strict=True))
    f1 = dict(zip(labels, _f1(counts).tolist(), strict=True))
    return {
        **{name: float(score_of(counts, name)) for name in MEASURES},
        "utterances": len(label),
        "f1": {name: f1[name] if support[name] else None for name in labels},
        "support": support,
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
