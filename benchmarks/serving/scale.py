"""Each interface at the usual size and at ten times it.

Usage: python benchmarks/serving/scale.py MELD RAVDESS [--only talk clips corpus]
"""

import argparse
import csv
import shutil
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from speed import serving

from unifast import Scorer
from unifast.models.onnx_session import Session


def write_talk(folder, lines, count):
    path = folder / f"{count}.txt"
    path.write_text("".join(f"{'AB'[n % 2]}: {line}\n" for n, line in enumerate(lines[:count])))
    return path


def write_clips(folder, lines, ravdess, count):
    """Under other names, or the folder would be read as the corpus."""
    (folder := folder / f"{count}-clips").mkdir()
    clips = sorted(ravdess.glob("Actor_*/*"))[:count]
    for number, (clip, line) in enumerate(zip(clips, lines, strict=False)):
        shutil.copy(clip, folder / f"{number}{clip.suffix}")
        (folder / f"{number}.txt").write_text(f"A: {line}\n")
    return folder, [path for path in folder.iterdir() if path.suffix != ".txt"]


def write_corpus(folder, count):
    """Random features, so that what is timed is everything but the encoders."""
    random, ids = np.random.default_rng(0), np.arange(count).astype(str)
    rows = (f"{n // 50},{n},{n // 50}-{n % 2},{'abcdef'[n % 6]}\n" for n in range(count))
    (folder / "corpus.csv").write_text("conversation,id,speaker,label\n" + "".join(rows))
    options = []
    for name, width in (("text", 768), ("audio", 512)):
        values = random.standard_normal((count, width), np.float32)
        np.savez(folder / f"{name}.npz", ids=ids, values=values)
        options += ["--features", f"{name}={folder / name}.npz"]
    return [folder / "corpus.csv", *options]


def seconds(call, *arguments):
    started = perf_counter()
    call(*arguments)
    return perf_counter() - started


def command(*arguments):
    line = [sys.executable, "-m", "unifast", *map(str, arguments)]
    return seconds(partial(subprocess.run, line, check=True, capture_output=True))


@contextmanager
def timing_networks():
    spent, call = [], Session.__call__

    def timed(*arguments):
        started = perf_counter()
        features = call(*arguments)
        spent.append(perf_counter() - started)
        return features

    Session.__call__ = timed
    yield spent
    Session.__call__ = call


def three_ways(title, path, in_python, over_http):
    with timing_networks() as spent:
        python = seconds(in_python)
    print(
        f"{title}: command {command('score', path):.1f} s; Python {python:.2f} s, "
        f"{sum(spent) / python:.0%} of it in the networks; HTTP {seconds(over_http):.2f} s",
        flush=True,
    )


def score_each(scorer, clips):
    for clip in clips:
        scorer.score(clip, transcript=clip.with_suffix(".txt"))


def upload(client, **paths):
    files = {field: (path.name, path.read_bytes()) for field, path in paths.items()}
    client.post("/v1/score/upload", files=files, timeout=None).raise_for_status()


def upload_each(client, clips):
    for clip in clips:
        upload(client, media=clip, transcript=clip.with_suffix(".txt"))


def time_corpus(folder, count):
    corpus, run = write_corpus(folder, count), folder / f"run-{count}"
    commands = {
        "train, 3 epochs": ["train", *corpus, "--out", run, "--set", "training.epochs=3"],
        "evaluate": ["evaluate", run],
        "score": ["score", *corpus, "--model", run, "--out", folder / f"{count}.csv"],
        "analyze hscore": ["analyze", "hscore", *corpus],
    }
    times = (f"{name} {command(*arguments):.1f} s" for name, arguments in commands.items())
    print(f"{count:,} utterances: {'; '.join(times)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("meld", "ravdess"):
        parser.add_argument(name, type=Path)
    parts = ("talk", "clips", "corpus")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    with (options.meld / "train_sent_emo.csv").open(encoding="utf-8") as file:
        lines = list(dict.fromkeys(row["Utterance"] for row in csv.DictReader(file)))

    scorer = Scorer.load()
    scorer.warm_up()
    with TemporaryDirectory() as scratch, serving() as (client, _):
        folder = Path(scratch)
        for count in (10, 500, 5000) if "talk" in options.only else ():
            talk = write_talk(folder, lines, count)
            calls = partial(scorer.score, talk), partial(upload, client, transcript=talk)
            three_ways(f"{count:,} turns", talk, *calls)
        for count in (100, 1000) if "clips" in options.only else ():
            path, clips = write_clips(folder, lines, options.ravdess, count)
            calls = partial(score_each, scorer, clips), partial(upload_each, client, clips)
            three_ways(f"{count:,} clips", path, *calls)
        for count in (7500, 75_000) if "corpus" in options.only else ():
            time_corpus(folder, count)


if __name__ == "__main__":
    main()
