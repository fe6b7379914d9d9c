"""The starter on held-out data: python benchmarks/scoring/starter.py CREMAD RAVDESS MELD"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from unifast import Scorer
from unifast.app.evaluation.metrics import Predictions, measure, summary
from unifast.app.starter.corpora import LABELS, read_cremad
from unifast.data.cache import FeatureCache
from unifast.data.corpora import read_corpus
from unifast.data.turns import label_numbers

MELD_NAMES = ("neutral", "joy", "sadness", "anger", "fear", "disgust", "surprise")
FROM_MELD = dict(zip(MELD_NAMES, LABELS, strict=True))
RAVDESS_SENTENCES = {"01": "Kids are talking by the door.", "02": "Dogs are sitting by the door."}


def changed(corpus, change, labels=LABELS):
    """The test part, or all if there is none, with `change` made to each turn and only `labels`."""
    talks = (talk for talk in corpus.conversations if talk.split in (None, "test"))
    kept = tuple(
        replace(talk, utterances=turns)
        for talk in talks
        if (turns := tuple(turn for turn in map(change, talk.utterances) if turn.label in labels))
    )
    return replace(corpus, conversations=kept)


def from_ravdess(turn):
    label = "disgusted" if turn.label == "disgust" else turn.label
    return replace(turn, label=label, text=RAVDESS_SENTENCES[turn.id.split("-")[4]])


def report(scorer, name, corpus, modalities):
    turns, _ = scorer.turns_of(corpus, modalities, FeatureCache())
    label = label_numbers(corpus, LABELS)
    given = Predictions(
        np.arange(len(label)), label, turns.present, scorer.model.probabilities(turns)
    )
    metrics = measure(given, LABELS, corpus)
    print(summary(name, metrics), f"calibration error {metrics['calibration_error']:.3f}", sep="; ")
    print(
        "  F1:", ", ".join(f"{label} {f1:.2f}" for label, f1 in metrics["f1"].items()), flush=True
    )


if __name__ == "__main__":
    cremad, ravdess, meld = map(Path, sys.argv[1:])
    scorer = Scorer.load()
    actors = changed(read_cremad(cremad), lambda turn: turn)
    report(scorer, "CREMA-D, unseen actors, voice", actors, ["audio"])
    six, seven = (changed(read_corpus(ravdess), from_ravdess, LABELS[:count]) for count in (6, 7))
    report(scorer, "RAVDESS, CREMA-D's six classes, voice", six, ["audio"])
    report(scorer, "RAVDESS, the same with its plain sentences", six, ["text", "audio"])
    report(scorer, "RAVDESS, with surprise, voice", seven, ["audio"])
    dialogues = changed(read_corpus(meld), lambda turn: replace(turn, label=FROM_MELD[turn.label]))
    report(scorer, "MELD test, words", dialogues, ["text"])
