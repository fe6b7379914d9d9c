"""The starter on its reporting sets: python benchmarks/scoring/starter.py SOURCES [--model RUN]

SOURCES has the folders crema-d, ravdess, tess, coffee, meld, fer2013 and london. Nothing may be
chosen by these figures.
"""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import typer
from sklearn.metrics import f1_score, recall_score

from unifast.app.evaluation.metrics import Predictions, measure
from unifast.app.inference.loading import load_runtime
from unifast.app.starter import sources
from unifast.data.cache import FeatureCache
from unifast.data.conversation import Conversation, Corpus, Span, Utterance
from unifast.data.corpora import read_corpus
from unifast.data.labels import spelt
from unifast.data.turns import Turns
from unifast.models.encoders import build_encoder
from unifast.models.encoders.features import absent, encode

SENTENCES = {"01": "Kids are talking by the door.", "02": "Dogs are sitting by the door."}
NEUTRAL_FACTORS = (0.5, 1, 2, 4)  # on the prior odds of neutral, to show the trade-off


class Starter:
    def __init__(self, run):
        runtime = load_runtime(run, "cpu", as_trained=True)
        self.model, self.card = runtime.model, runtime.model.card
        self.encoders = {
            name: build_encoder(name, getattr(self.card.encoders, name), runtime.backend)
            for name in self.card.widths
        }

    def report(self, name, turns, modalities, groups=()):
        """`groups` maps a turn to the names of the groups that are scored apart too."""
        turns = [replace(turn, label=spelt(turn.label, self.card.labels)) for turn in turns]
        talks = tuple(Conversation(turn.id, (turn,)) for turn in turns)
        corpus = Corpus(name, Path(name), talks)
        found = encode(corpus, modalities, self.encoders, FeatureCache()).features
        features = {m: found.get(m, absent(len(turns), k)) for m, k in self.card.widths.items()}
        rows = Turns.of(corpus, features)
        shares = self.model.probabilities(rows)
        label = np.array([self.card.labels.index(turn.label) for turn in turns])
        given = Predictions(np.arange(len(turns)), label, rows.present, shares)
        error = measure(given, self.card.labels, corpus)["calibration_error"]

        def emotions(factor):
            odds = shares * np.r_[factor, np.ones(shares.shape[1] - 1)]
            return np.where(rows.usable, odds.argmax(1), -1)

        def recalls(factor):
            return recall_score(label, emotions(factor), labels=np.unique(label), average=None)

        right, sure = emotions(1) == label, shares.max(1) >= self.card.unsure_below
        weighted = f1_score(label, emotions(1), average="weighted")
        print(
            f"{name}: {len(turns):,} utterances; accuracy {right.mean():.3f}; mean recall "
            f"{recalls(1).mean():.3f}; weighted F1 {weighted:.3f}; calibration error {error:.3f}; "
            f"unsure {1 - sure.mean():.2f}; accuracy when sure {right[sure].mean():.3f}"
        )
        named = zip(np.take(self.card.labels, np.unique(label)), recalls(1), strict=True)
        print("  recall:", ", ".join(f"{label} {recall:.2f}" for label, recall in named))
        traded = (f"×{factor} {recalls(factor).mean():.3f}" for factor in NEUTRAL_FACTORS)
        print("  mean recall by the odds of neutral:", ", ".join(traded))
        members = [groups(turn) if groups else () for turn in turns]
        for group in sorted({group for own in members for group in own}):
            inside = np.array([group in own for own in members])
            print(f"  {group}: {inside.sum():,} utterances; accuracy {right[inside].mean():.3f}")


def clips(files, label_of, medium="audio"):
    return [Utterance(str(file), label=label_of(file), **{medium: Span(file)}) for file in files]


def cremad_groups(folder):
    """By the publisher's table of actors, if it is there."""
    for table in folder.rglob("VideoDemographics.csv"):
        with table.open(encoding="utf-8") as file:
            groups = {
                row["ActorID"]: (row["Sex"].lower(), "under 40" if int(row["Age"]) < 40 else "40+")
                for row in csv.DictReader(file)
            }
        return lambda turn: groups[turn.id[:4]]
    return ()


def voices(starter, folder):
    actors = sources.cremad_by_split(folder / "crema-d")["test"]
    starter.report("CREMA-D, voice", actors, ["audio"], cremad_groups(folder / "crema-d"))

    shared = [
        replace(turn, text=SENTENCES[turn.id.split("-")[4]])
        for turn in read_corpus(folder / "ravdess").utterances
        if turn.label not in ("calm", "surprised")
    ]
    sexes = ("female",), ("male",)
    starter.report("RAVDESS, voice", shared, ["audio"], lambda turn: sexes[int(turn.id[-2:]) % 2])
    starter.report("RAVDESS, voice and its plain words", shared, ["text", "audio"])

    tess = [file for file in sorted((folder / "tess").rglob("*.wav")) if "_ps" not in file.stem]
    ages = {"O": ("aged 64",), "Y": ("aged 26",)}
    turns = clips(tess, lambda file: file.stem.split("_")[-1])
    starter.report("TESS, voice", turns, ["audio"], lambda turn: ages[Path(turn.id).name[0]])

    orders = clips(sorted((folder / "coffee").rglob("*.wav")), lambda _: "neutral")
    starter.report("coffee orders, voice", orders, ["audio"])


def words(starter, folder):
    talks = read_corpus(folder / "meld").conversations
    turns = [turn for talk in talks if talk.split == "test" for turn in talk.utterances]
    starter.report("MELD, words", turns, ["text"])


def faces(starter, folder):
    pictures = sorted((folder / "fer2013").rglob("test/*/*.*"))
    starter.report("FER-2013", clips(pictures, lambda file: file.parent.name, "video"), ["visual"])
    poses = {"neutral_front": "neutral", "smiling_front": "happy"}
    portraits = sorted((folder / "london").rglob("*_front/[0-9]*.jpg"))
    turns = clips(portraits, lambda file: poses[file.parent.name], "video")
    starter.report("London set", turns, ["visual"])


def main(folder: Path, model: str = "starter"):
    starter = Starter(model)
    for modality, report in {"audio": voices, "text": words, "visual": faces}.items():
        if modality in starter.card.widths:
            report(starter, folder)


if __name__ == "__main__":
    typer.run(main)
