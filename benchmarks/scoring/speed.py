"""Scoring beside its peers, and the command's start. docs/speed.md gives the method.

python benchmarks/scoring/speed.py COMMON_VOICE_CSV MELD CALL --peers PYTHON
"""

import csv
import json
import os
import re
import subprocess
import sys
from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import jiwer
import numpy as np

from unifast import Scorer
from unifast.data.conversation import Span
from unifast.data.media.audio import SAMPLE_RATE, read_sound
from unifast.data.media.writing import write_media
from unifast.models.speech.detection import find_speech
from unifast.models.speech.transcription import transcribe
from unifast.models.speech.whisper import DEFAULT_WHISPER

FIRST_CLIP = 2000  # decoding was tuned on the first 110


def timed(call, *arguments, **options):
    began = perf_counter()
    result = call(*arguments, **options)
    return perf_counter() - began, result


def in_turn(calls, repeats):
    """Each call's median seconds, and its last result."""
    rounds = [[call() for call in calls] for _ in range(repeats)]
    return [(median(s for s, _ in runs), runs[-1][1]) for runs in zip(*rounds, strict=True)]


def ask(peers, *job):
    print(json.dumps(job, default=str), file=peers.stdin, flush=True)
    return json.loads(peers.stdout.readline())


def write_speech(file, sounds):
    sound = np.concatenate(sounds)
    write_media(file, sound=sound)
    np.save(file.with_suffix(".npy"), sound)
    return len(sound) / SAMPLE_RATE


def error_rate(expected, found):
    plain = (" ".join(re.findall(r"[a-z']+", text.lower())) for text in (expected, found))
    return jiwer.wer(*plain)


def transcription(scorer, peer, folder, options):
    with options.common_voice.open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table))[FIRST_CLIP:][: options.clips]
    clips = (options.common_voice.parent / row["filename"] for row in rows)
    sounds = [next(read_sound(clip, [Span(clip)])) for clip in clips]
    expected = " ".join(row["text"] for row in rows)

    def ours(file):
        sentences = transcribe(find_speech(file), scorer.runtime.transcriber)
        return " ".join(sentence.text or "" for sentence in sentences)

    for some, repeats in ((sounds[:3], 1), (sounds, options.repeats)):  # the first warms them up
        length = write_speech(file := folder / "speech.wav", some)
        calls = [
            partial(peer, "transcribe", DEFAULT_WHISPER, folder / "ct2", folder / "speech.npy"),
            partial(timed, ours, file),
            partial(timed, scorer.score, file, speakers="none"),
        ]
        (theirs, their_words), (alone, words), (whole, _) = in_turn(calls, repeats)
    print(f"{length:.0f} s of speech, {len(expected.split())} words")
    print(f"  faster-whisper: {theirs:.2f} s, WER {error_rate(expected, their_words):.1%}")
    print(f"  ours: {alone:.2f} s, WER {error_rate(expected, words):.1%}, {theirs / alone:.2f}×")
    print(f"  the whole job: {whole:.2f} s, {theirs / whole:.2f}×")


def meld_lines(folder):
    with (folder / "test_sent_emo.csv").open(encoding="utf-8") as table:
        return list(dict.fromkeys(row["Utterance"] for row in csv.DictReader(table)))


def text(scorer, peer, folder, options):
    lines = meld_lines(options.meld)
    for count, repeats in ((10, 10 * options.repeats), (500, options.repeats)):
        calls = [
            partial(peer, "encode", scorer.card.encoders.text.name, lines[:count]),
            partial(timed, scorer.score, [{"text": line} for line in lines[:count]]),
        ]
        (theirs, _), (ours, _) = in_turn(calls, repeats)
        print(
            f"{count} turns: sentence-transformers' features {1000 * theirs:.0f} ms; "
            f"our whole job {1000 * ours:.0f} ms, {theirs / ours:.2f}×"
        )


def start(scorer, peer, folder, options):
    lines = meld_lines(options.meld)[:10]
    (folder / "ten.txt").write_text("".join(f"{'AB'[n % 2]}: {t}\n" for n, t in enumerate(lines)))
    score = ["-m", "unifast", "score"]
    commands = {
        "from transformers import RobertaModel": ["-c", "from transformers import RobertaModel"],
        "ten turns": [*score, folder / "ten.txt"],
        "the call, speakers aside": [*score, options.call, "--speakers", "none"],
        "the call": [*score, options.call],
    }
    run = partial(timed, subprocess.run, check=True, capture_output=True)
    calls = [partial(run, [sys.executable, *command]) for command in commands.values()]
    times = [seconds for seconds, _ in in_turn(calls, 2 * options.repeats - 1)]
    for name, seconds in zip(commands, times, strict=True):
        print(f"{name}: {seconds:.2f} s, {seconds / times[0]:.2f} of the import")


def main():
    parts = {part.__name__: part for part in (transcription, text, start)}
    parser = ArgumentParser(description=__doc__)
    for name in ("common_voice", "meld", "call"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--peers", default=sys.executable, help="the Python that has them")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--clips", type=int, default=250)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    command = [options.peers, Path(__file__).with_name("peers.py")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    scorer = Scorer.load(device="cpu")
    print(f"{scorer.runtime.description}, {os.environ.get('OMP_NUM_THREADS', 'all')} threads")
    with TemporaryDirectory() as folder, subprocess.Popen(command, **pipes) as peers:
        for name in options.only:
            parts[name](scorer, partial(ask, peers), Path(folder), options)


if __name__ == "__main__":
    main()
