"""The starter's two corpora under its seven labels."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from unifast.data.conversation import Conversation, Corpus, Span, Split, Utterance
from unifast.data.corpora.cremad import CREMAD
from unifast.data.errors import read_text
from unifast.data.media.audio import read_sound
from unifast.data.media.augmentation import rerecord
from unifast.data.media.writing import write_media
from unifast.data.settings import DataSettings
from unifast.data.splits import make_folds

# GoEmotions' own grouping would make every question a surprise and every agreement a joy.
# Its other categories (caring, desire, embarrassment, optimism) fit none of the seven.
_CATEGORIES = {
    "neutral": "neutral approval confusion curiosity disapproval realization",
    "happy": "admiration amusement excitement gratitude joy love pride relief",
    "sad": "disappointment grief remorse sadness",
    "angry": "anger annoyance",
    "fearful": "fear nervousness",
    "disgusted": "disgust",
    "surprised": "surprise",
}
LABELS = tuple(_CATEGORIES)
_GOEMOTIONS_FILES: dict[Split, str] = {"train": "train.tsv", "validation": "dev.tsv"}


def read_goemotions(folder: Path) -> Corpus:
    """The comments that show exactly one of the emotions, or are only neutral."""
    label_of = {name: label for label, names in _CATEGORIES.items() for name in names.split()}
    by_number = [label_of.get(name) for name in read_text(folder / "emotions.txt").split()]
    comments = []
    for split, file in _GOEMOTIONS_FILES.items():
        for line in read_text(folder / file).strip().split("\n"):
            text, numbers, name = line.split("\t")
            labels = {by_number[int(number)] for number in numbers.split(",")} - {None}
            if len(labels := labels - {"neutral"} or labels) == 1:
                comment = Utterance(name, text=text, label=labels.pop())
                comments.append(Conversation(name, (comment,), split))
    return Corpus("goemotions", folder, tuple(comments), LABELS)


def read_cremad(folder: Path) -> Corpus:
    """The voices alone, split by actor. The sentences are the same in every emotion."""
    corpus = CREMAD.read(folder, DataSettings())
    (fold,) = make_folds(corpus, DataSettings(validation_share=0.12, test_share=0.15))
    split_of = {row: split for split, rows in fold.items() for row in rows.tolist()}
    clips = (replace(clip, split=split_of[row]) for row, clip in enumerate(corpus.conversations))
    return Corpus(corpus.name, folder, tuple(clips), LABELS)


def with_rerecordings(corpus: Corpus, scratch: Path) -> Corpus:
    """The corpus and a changed copy of each clip outside its test part, written to `scratch`."""
    copies = []
    for seed, clip in enumerate(corpus.conversations):
        (turn,) = clip.utterances
        if clip.split != "test" and turn.audio:
            (sound,) = read_sound(turn.audio.path, [turn.audio])
            copy = scratch / f"{turn.id}.wav"
            write_media(copy, sound=rerecord(sound, np.random.default_rng(seed)))
            turn = replace(turn, id=copy.name, audio=Span(copy))
            copies.append(Conversation(turn.id, (turn,), clip.split))
    return replace(corpus, conversations=(*corpus.conversations, *copies))
