"""What `train --from starter` gains with few labels or none, and whether it does harm.

Usage: python benchmarks/adapting.py ravdess FOLDER FACE_UNITS.npz [--validation] [--seeds N]
       python benchmarks/adapting.py meld FOLDER [--validation] [--seeds N]
       python benchmarks/adapting.py plain MANIFEST [--acted FOLDER]

With --validation the test split is never read, so settings may be chosen by it.
"""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from unifast.app.evaluation.run import evaluate
from unifast.app.files import csv_text
from unifast.app.settings import Settings, load_settings
from unifast.app.training import train
from unifast.data.conversation import Corpus
from unifast.data.corpora import read_corpus
from unifast.data.settings import DataSettings
from unifast.data.splits import make_folds

SHARED = ["neutral", "happy", "sad", "angry", "fearful", "disgusted"]
SIX_CLASSES = {"data.labels": SHARED, "data.label_map": {"calm": None, "surprised": None}}


def manifest(file: Path, corpus: Corpus, splits: Mapping[int, str], label: str = "") -> Path:
    """The rows that `splits` names. A `label` replaces the test rows' own."""
    spoken = [(talk.id, turn) for talk in corpus.conversations for turn in talk.utterances]
    rows = [
        [
            *(talk, turn.id, turn.speaker, turn.text, turn.start, turn.end),
            turn.audio and turn.audio.path.resolve(),
            (label if splits[row] == "test" else "") if label else turn.label,
            splits[row],
        ]
        for row, (talk, turn) in enumerate(spoken)
        if row in splits
    ]
    header = ["conversation", "id", "speaker", "text", "start", "end", "audio", "label", "split"]
    file.write_text(csv_text(header, rows), encoding="utf-8")
    return file


def show(name: str, *figures: Sequence[float]) -> None:
    cells = [
        f"{100 * np.mean(one):5.1f}" + (f" ± {100 * np.std(one, ddof=1):3.1f}" if one[1:] else "")
        for one in figures
    ]
    print(f"{name:44}", *(f"{cell:12}" for cell in cells), flush=True)


def ravdess(options: argparse.Namespace, work: Path) -> None:
    corpus = read_corpus(options.folder)
    (fold,) = make_folds(corpus, DataSettings())
    splits = dict.fromkeys((*fold["train"], *fold["validation"]), "train")
    if options.validation:
        held = sorted({corpus.utterances[row].speaker or "" for row in splits})[::3]
        splits |= {row: "test" for row in splits if corpus.utterances[row].speaker in held}
    else:
        splits |= dict.fromkeys(fold["test"], "test")
    data, faces = manifest(work / "ravdess.csv", corpus, splits), {"visual": options.faces}

    def adapted(name: str, changes: Mapping[str, Any], seeds: int = 1) -> None:
        figures = []
        for seed in range(seeds):
            settings, run = (
                Settings().changed({**SIX_CLASSES, **changes, "seed": seed}),
                work / "run",
            )
            both = train(data, run, settings, faces, source="starter", overwrite=True)["test"]
            alone = [evaluate(run, modalities=[one]) for one in ("audio", "visual")]
            figures.append([scores["accuracy"] for scores in (both, *alone)])
        show(name, *zip(*figures, strict=True))

    print(f"{'accuracy over six classes':44} both         voice        face")
    tested = {row for row, split in splits.items() if split == "test"}
    clips = work / "tested"
    clips.mkdir()
    for row in tested:
        if span := corpus.utterances[row].audio:
            (clips / span.path.name).symlink_to(span.path.resolve())
    start = evaluate("starter", clips, overrides=["data.label_map={calm: null, surprised: null}"])
    show("the starter", [start["accuracy"]], [start["accuracy"]])
    for hidden, seeds in ((1, 1), (0.95, options.seeds)):
        for objective in ("none", "unifast", "soft-hgr"):
            changes = {"simulate.hidden_labels": hidden, "objective.name": objective}
            adapted(f"{1 - hidden:.0%} of the labels, {objective}", changes, seeds)


def meld(options: argparse.Namespace, work: Path) -> None:
    corpus, data = read_corpus(options.folder), options.folder
    (fold,) = make_folds(corpus, DataSettings())
    labels = len(fold["train"]) + len(fold["validation"])
    if options.validation:
        splits = dict.fromkeys(fold["train"], "train") | dict.fromkeys(fold["validation"], "test")
        data, labels = manifest(work / "meld.csv", corpus, splits), len(fold["train"])
    few = {"simulate.hidden_labels": 1 - 200 / labels, "data.modalities": ["text"]}

    print(f"{'the words alone':44} weighted F1  accuracy")
    start = evaluate("starter", data, modalities=["text"])
    show("the starter", [start["weighted_f1"]], [start["accuracy"]])
    for name, config, source in (
        ("--from starter", "default", "starter"),
        ("from scratch", "meld", None),
    ):
        scores = [
            train(data, work / "run", settings, source=source, overwrite=True)["test"]
            for seed in range(options.seeds)
            for settings in [load_settings(config).changed({**few, "seed": seed})]
        ]
        show(
            f"200 labels, {name}",
            *([one[key] for one in scores] for key in ("weighted_f1", "accuracy")),
        )


def plain(options: argparse.Namespace, work: Path) -> None:
    """Adapts on the first half, unlabelled. Accuracy on the second is the share called neutral."""
    corpus = read_corpus(options.manifest)
    half = len(corpus.conversations) // 2
    parts = [n < half for n, talk in enumerate(corpus.conversations) for _ in talk.utterances]
    splits = {row: "train" if first else "test" for row, first in enumerate(parts)}
    data = manifest(work / "plain.csv", corpus, splits, "neutral")
    print(*train(data, work / "run", Settings(), source="starter")["notes"], sep="\n")
    print(f"{'':44} neutral      acted speech")
    for name, model in (("the starter", "starter"), ("adapted", work / "run")):
        figures = [evaluate(model, data)]
        if options.acted:
            figures.append(
                evaluate(model, options.acted, overrides=["data.label_map={calm: null}"])
            )
        show(name, *([one["accuracy"]] for one in figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    tasks = parser.add_subparsers(required=True)
    for task, inputs in ((ravdess, ["folder", "faces"]), (meld, ["folder"]), (plain, ["manifest"])):
        own = tasks.add_parser(task.__name__)
        own.set_defaults(task=task)
        for name in inputs:
            own.add_argument(name, type=Path)
        if task is plain:
            own.add_argument("--acted", type=Path, help="RAVDESS, to show that it still hears")
        else:
            own.add_argument("--validation", action="store_true")
            own.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    with TemporaryDirectory() as work:
        options.task(options, Path(work))


if __name__ == "__main__":
    main()
