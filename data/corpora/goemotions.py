"""GoEmotions (Demszky et al. 2020): Reddit comments, with its 28 categories grouped into seven."""

from pathlib import Path

from unifast.data.conversation import Conversation, Corpus, Split, Utterance
from unifast.data.errors import InputError, read_text
from unifast.data.settings import DataSettings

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
_FILES: dict[Split, str] = {"train": "train.tsv", "validation": "dev.tsv", "test": "test.tsv"}


def recognises(path: Path) -> bool:
    return all((path / name).is_file() for name in ("emotions.txt", *_FILES.values()))


def owns(file: Path) -> bool:
    return str(file) in ("emotions.txt", *_FILES.values())


def read(path: Path, settings: DataSettings) -> Corpus:
    """The comments that show exactly one of the emotions, or are only neutral."""
    label_of = {name: label for label, names in _CATEGORIES.items() for name in names.split()}
    names = read_text(path / "emotions.txt").split()
    by_number = {str(number): label_of.get(name) for number, name in enumerate(names)}
    comments = []
    for split, file in _FILES.items():
        for row, line in enumerate(read_text(path / file).strip().split("\n"), 1):
            try:
                text, numbers, name = line.strip().split("\t")
                labels = {by_number[number] for number in numbers.split(",")} - {None}
            except (KeyError, ValueError):
                raise InputError(
                    f"{path / file}, line {row}: expected a comment, its emotions and an id"
                ) from None
            if len(labels := labels - {"neutral"} or labels) == 1:
                comment = Utterance(name, text=text, label=labels.pop())
                comments.append(Conversation(name, (comment,), split))
    return Corpus("goemotions", path, tuple(comments), tuple(_CATEGORIES))
