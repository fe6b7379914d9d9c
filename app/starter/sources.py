"""The starter's corpora as manifest rows, read from their publishers' layouts."""

import csv
import json
import re
from collections.abc import Iterator
from itertools import cycle, pairwise
from math import ceil
from pathlib import Path
from zlib import crc32

import numpy as np

from unifast.data.conversation import Split, Utterance
from unifast.data.corpora import goemotions as goemotions_reader
from unifast.data.corpora.cremad import CREMAD
from unifast.data.errors import InputError, read_text
from unifast.data.media.audio import SAMPLE_RATE, sound_blocks
from unifast.data.settings import DataSettings
from unifast.data.splits import make_folds

Row = dict[str, object]

_XED = {"1": "angry", "3": "disgusted", "4": "fearful", "5": "happy", "6": "sad", "7": "surprised"}
_TOPICAL_COMMON = {"neutral", "happy", "surprised"}
_EXCERPT_SECONDS = (0.6, 1, 1.5, 2.5, 4)  # turns are often far shorter than read sentences
_LONGEST_TURN, _SHORTEST_TURN = 6.0, 0.2


def goemotions(folder: Path) -> Iterator[Row]:
    corpus = goemotions_reader.read(_one(folder, "emotions.txt").parent, DataSettings())
    for talk in corpus.conversations:
        (comment,) = talk.utterances
        if talk.split == "train":
            yield {"text": comment.text, "label": comment.label}


def xed(folder: Path) -> Iterator[Row]:
    """Subtitle lines with one of our emotions, and the neutral ones."""
    lines: list[tuple[str, str | None]] = []
    for text, numbers in _columns(_one(folder, "en-annotated.tsv")):
        if len(labels := {_XED.get(number) for number in numbers.split(", ")} - {None}) == 1:
            lines.append((text, labels.pop()))
    lines += [(text, "neutral") for _, text in _columns(_one(folder, "neu_en.txt"))]
    for text, label in lines:
        if len(re.findall("[A-Za-z]", text)) > 1:
            # Only the emotional lines have a space before their punctuation.
            yield {"text": re.sub(r" ([.,!?;:])", r"\1", text), "label": label}


def topical_chat(folder: Path) -> Iterator[Row]:
    """Every message with a rare emotion, and each sixth of the rest."""
    for file in _all(folder, "*_freq.json") + _all(folder, "*_rare.json"):
        for dialogue in json.loads(read_text(file)).values():
            for number, turn in enumerate(dialogue["content"]):
                label = turn["sentiment"].lower().replace("curious to dive deeper", "neutral")
                if label not in _TOPICAL_COMMON or number % 6 == 0:
                    yield {"text": turn["message"], "label": label}


def brighter(folder: Path) -> Iterator[Row]:
    for row in _table(_one(folder, "track_a/train/eng.csv")):
        labels = [name for name, marked in row.items() if marked == "1"] or ["neutral"]
        if len(labels) == 1:
            yield {"text": row["text"], "label": labels[0]}


def cremad_by_split(folder: Path) -> dict[Split, list[Utterance]]:
    """68 actors train, 9 calibrate, and 14 are kept for reporting."""
    corpus = CREMAD.read(folder, DataSettings())
    (fold,) = make_folds(corpus, DataSettings(validation_share=0.12, test_share=0.15))
    return {split: [corpus.utterances[row] for row in rows] for split, rows in fold.items()}


def common_voice(folder: Path) -> Iterator[Row]:
    table = _one(folder, "cv-valid-dev.csv")
    for row in _table(table)[::2]:
        yield {"audio": table.parent / row["filename"], "text": _sentence(row["text"])}


def speechocean(folder: Path) -> Iterator[Row]:
    texts = dict(pair for file in _all(folder, "text") for pair in _columns(file))
    for clip in _all(folder, "*.WAV")[::4]:
        text = _sentence(texts.get(clip.stem, ""))
        yield {"audio": clip, "speaker": clip.parent.name, "text": text}


def librispeech(folder: Path) -> Iterator[Row]:
    lengths = cycle(_EXCERPT_SECONDS)
    for clip in _all(folder, "*.flac"):
        seconds = sum(block.shape[1] for block in sound_blocks(clip, stereo=False)) / SAMPLE_RATE
        cuts = np.cumsum([0, *(next(lengths) for _ in range(4))])
        for start, end in pairwise(cuts[cuts <= seconds].round(1)):
            yield {"audio": clip, "speaker": clip.stem.split("-")[0], "start": start, "end": end}


def nemo(folder: Path) -> Iterator[Row]:
    for clip in _all(folder, "*.wav")[::4]:
        speaker, label, _ = clip.stem.split("_")
        yield {"audio": clip, "speaker": speaker, "label": label}


def ased(folder: Path) -> Iterator[Row]:
    for clip in _all(folder, "*.wav")[::3]:
        yield {"audio": clip, "label": clip.parent.name[2:].lower()}


def ami(folder: Path) -> Iterator[Row]:
    """The turns of pyannote-audio's ten excerpts, taken to be neutral."""
    recordings = {clip.stem[-2:]: clip for clip in _all(folder, "tr?0?.wav")}
    for line in read_text(_one(folder, "debug.train.rttm")).splitlines():
        _, name, _, first, length, *_ = line.split()
        if (seconds := float(length)) >= _SHORTEST_TURN:
            cuts = float(first) + np.linspace(0, seconds, ceil(seconds / _LONGEST_TURN) + 1)
            for start, end in pairwise(cuts.round(3)):
                yield {
                    "audio": recordings[name[-2:]],
                    "start": start,
                    "end": end,
                    "label": "neutral",
                }


def fer2013(folder: Path) -> Iterator[Row]:
    """Half of the training pictures, which lie in a folder for each class."""
    for picture in _all(folder, "train/*/*.*")[::2]:
        yield {"video": picture, "label": picture.parent.name}


def is_held_out(row: Row, one_in: int) -> bool:
    """By speaker where one is known, and the same on every machine."""
    name = row.get("speaker") or Path(str(row.get("audio") or row["video"])).name
    return crc32(str(name).encode()) % one_in == 0


def _all(folder: Path, pattern: str) -> list[Path]:
    if found := sorted(folder.rglob(pattern)):
        return found
    raise InputError(f"{folder}: holds no {pattern}")


def _one(folder: Path, pattern: str) -> Path:
    return _all(folder, pattern)[0]


def _columns(file: Path) -> list[tuple[str, str]]:
    lines = (line.strip().partition("\t") for line in read_text(file).splitlines())
    return [(first, second) for first, _, second in lines]


def _table(file: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(read_text(file).splitlines(keepends=True)))


def _sentence(words: str) -> str:
    """As a transcript would have it. These corpora have no case and no punctuation."""
    return words and re.sub(r"\bi\b", "I", words.capitalize()) + "."
