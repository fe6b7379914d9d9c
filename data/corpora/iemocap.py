"""IEMOCAP as USC ships it (Busso et al. 2008)."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from unifast.data.conversation import Conversation, Corpus, Span, Utterance
from unifast.data.corpora.files import find
from unifast.data.errors import InputError, read_text, some
from unifast.data.settings import DataSettings

# The release's codes, in the community's label order.
SIX_CLASSES = {
    "hap": "happy",
    "sad": "sad",
    "neu": "neutral",
    "ang": "angry",
    "exc": "excited",
    "fru": "frustrated",
}
FOUR_CLASSES = {"hap": "happy", "sad": "sad", "neu": "neutral", "ang": "angry", "exc": "happy"}
_OTHER_CODES = {"xxx", "oth", "sur", "fea", "dis"}

_RATINGS = "Session[1-5]/dialog/EmoEvaluation/Ses*.txt"
_RATED_TURN = re.compile(r"\[(\d+\.?\d*) - (\d+\.?\d*)\]\s+(Ses\w+_[FM]\d+)\s+(\w+)\s")
_VOTE = re.compile(r"C-([EFM])\d:\s+([\w; ]+)")
_SPOKEN_TURN = re.compile(r"\s*(Ses\w+) \[[^\]]*\]:(.*)")


@dataclass
class _Rating:
    start: float
    end: float
    code: str
    place: str
    votes: Counter[str] = field(default_factory=Counter)

    def label(self, classes: int) -> str | None:
        if classes == 4:
            return FOUR_CLASSES.get(self.code)
        # The literature's 7,433 include 53 turns with no agreed label that Happiness wins outright.
        rivals = [count for name, count in self.votes.items() if name != "Happiness"]
        if self.code == "xxx" and self.votes["Happiness"] > max(rivals, default=0):
            return "happy"
        return SIX_CLASSES.get(self.code)


def recognises(path: Path) -> bool:
    return any(find(path, _RATINGS, depth=1))


def owns(file: Path) -> bool:
    return any(re.fullmatch("Session[1-5]|Documentation", name) for name in file.parts[:2])


def read(path: Path, settings: DataSettings) -> Corpus:
    conversations = [
        Conversation(
            id=file.stem,
            utterances=utterances,
            split="test" if file.stem.startswith("Ses05") else "train",
            kind=kind_of(file.stem),
        )
        for file in find(path, _RATINGS, depth=1)
        if (utterances := tuple(_utterances(file, settings)))
    ]
    classes = FOUR_CLASSES if settings.iemocap_classes == 4 else SIX_CLASSES
    role = "serve as context" if settings.iemocap_context == "all" else "are left out"
    return Corpus(
        "iemocap",
        path,
        tuple(conversations),
        labels=tuple(dict.fromkeys(classes.values())),
        notes=(f"Turns outside the {settings.iemocap_classes} classes {role}.",),
    )


def kind_of(dialogue: str) -> str:
    """Scripts repeat across sessions, so their scores are reported apart."""
    return "improvised" if "impro" in dialogue else "scripted"


def _utterances(ratings_file: Path, settings: DataSettings) -> Iterator[Utterance]:
    session, dialogue = ratings_file.parents[2], ratings_file.stem
    ratings = _read_ratings(ratings_file)
    transcript = session / "dialog/transcriptions" / ratings_file.name
    lines = (_SPOKEN_TURN.match(line) for line in read_text(transcript).split("\n"))
    texts = {line[1]: line[2].strip() for line in lines if line and line[1] in ratings}
    if untranscribed := [name for name in ratings if name not in texts]:
        raise InputError(f"{transcript}: no line for {some(untranscribed)}")

    video = session / "dialog/avi/DivX" / f"{dialogue}.avi"
    for name, text in texts.items():
        rating = ratings[name]
        label = rating.label(settings.iemocap_classes)
        if label is None and settings.iemocap_context == "labelled":
            continue
        sex = name.rpartition("_")[2][0]
        wears_markers = sex == dialogue[5]
        sound = session / "sentences/wav" / dialogue / f"{name}.wav"
        picture = Span(video, rating.start, rating.end, "left" if wears_markers else "right")
        yield Utterance(
            id=name,
            speaker=f"{dialogue[:5]}_{sex}",
            start=rating.start,
            end=rating.end,
            text=text or None,
            audio=Span(sound) if sound.exists() else None,
            video=picture if video.exists() else None,
            label=label,
            place=rating.place,
        )


def _read_ratings(path: Path) -> dict[str, _Rating]:
    ratings: dict[str, _Rating] = {}
    votes: Counter[str] = Counter()
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        place, line = f"{path}, line {number}", line.lstrip()
        if turn := _RATED_TURN.match(line):
            start, end, name, code = turn.groups()
            if code not in SIX_CLASSES and code not in _OTHER_CODES:
                raise InputError(f"{place}: unknown label {code!r}")
            if name in ratings:
                raise InputError(f"{place}: duplicate id {name!r}")
            ratings[name] = _Rating(float(start), float(end), code, place)
            votes = ratings[name].votes
        elif vote := _VOTE.match(line):
            categories = vote[2].replace(";", " ").split()
            votes.update(categories if vote[1] == "E" else categories[:1])
        elif line.startswith("["):
            raise InputError(f"{place}: expected `[start - end] id label [v, a, d]`")
    if not ratings:
        raise InputError(f"{path}: holds no rated turns")
    return ratings
