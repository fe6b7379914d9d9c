"""How far the starter moves from torch's float32, on MELD's test text and RAVDESS's voices.

python benchmarks/scoring/precision.py MELD RAVDESS [EXPORT...] [--every N]
"""

import argparse
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import accuracy_score, f1_score

from unifast import Scorer
from unifast.data.corpora import read_corpus


def held_out(path, labels, every):
    """The conversations to test on, and their labels as the starter's by their first letters."""
    numbers = {name[:3]: number for number, name in enumerate(labels)}
    numbers["joy"] = numbers["hap"]
    corpus = read_corpus(path)
    talks = [
        talk
        for talk in corpus.conversations
        if talk.split in (None, "test") and talk.utterances[0].label[:3] in numbers
    ]
    corpus = replace(corpus, conversations=tuple(talks[::every]))
    return corpus, [numbers[turn.label[:3]] for turn in corpus.utterances]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("meld", "ravdess"):
        parser.add_argument(name, type=Path)
    parser.add_argument("exports", type=Path, nargs="*")
    parser.add_argument("--every", type=int, default=1, help="take each Nth conversation")
    arguments = parser.parse_args()
    scorers = {"default": Scorer.load()} | {str(one): Scorer.load(one) for one in arguments.exports}
    os.environ["UNIFAST_RUNTIME"] = "torch"
    scorers = {"torch": Scorer.load()} | scorers

    for path, modality in ((arguments.meld, "text"), (arguments.ravdess, "audio")):
        corpus, label = held_out(path, scorers["torch"].card.labels, arguments.every)
        results = {}
        for name, scorer in scorers.items():
            turns, _ = scorer.turns_of(corpus, [modality])
            results[name] = scorer.model.probabilities(turns)
            emotion = results[name].argmax(axis=1)
            print(
                f"{corpus.name} ({len(label)}) {name}:",
                f"accuracy {accuracy_score(label, emotion):.4f},",
                f"weighted F1 {f1_score(label, emotion, average='weighted'):.4f},",
                f"same emotion {np.mean(emotion == results['torch'].argmax(axis=1)):.2%},",
                f"largest difference {np.abs(results[name] - results['torch']).max():.1g}",
                flush=True,
            )


if __name__ == "__main__":
    main()
