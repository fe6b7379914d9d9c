"""MELD (Poria et al. 2019): three CSV files and, if unpacked, three folders of clips."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from unifast.data.conversation import Conversation, Corpus, Span, Split, Utterance
from unifast.data.corpora.files import find
from unifast.data.errors import InputError
from unifast.data.notes import note
from unifast.data.settings import DataSettings
from unifast.data.tables import Row, read_table

LABELS = ("neutral", "surprise", "fear", "sadness", "joy", "disgust", "anger")

_PARTS: dict[str, tuple[Split, str]] = {
    "train": ("train", "train_splits"),
    "dev": ("validation", "dev_splits_complete"),
    "test": ("test", "output_repeated_splits_test"),
}
_COLUMNS = ("utterance", "speaker", "emotion", "dialogue_id", "utterance_id")
# Where a test turn has two clips, only the one with this prefix lasts as long as the CSV says.
_RECUT = "final_videos_test"
_CLIP = re.compile(rf"({_RECUT})?dia\d+_utt\d+")
# One release stores Windows punctuation as the control characters of the same number.
_PUNCTUATION = {code: bytes([code]).decode("cp1252", "ignore") for code in range(0x80, 0xA0)}


def recognises(path: Path) -> bool:
    return any(find(path, "train_sent_emo.csv", depth=2))


def owns(file: Path) -> bool:
    return file.name.endswith("_sent_emo.csv") or bool(_CLIP.fullmatch(file.stem))


def read(path: Path, settings: DataSettings) -> Corpus:
    conversations = [dialogue for part in _PARTS for dialogue in _dialogues(path, part)]
    return Corpus("meld", path, tuple(conversations), LABELS)


def _dialogues(root: Path, part: str) -> Iterator[Conversation]:
    split, clip_folder = _PARTS[part]
    table = next(find(root, f"{part}_sent_emo.csv", depth=2), None)
    if table is None:
        raise InputError(f"{root}: {part}_sent_emo.csv is missing")
    clips = {clip.stem: Span(clip) for clip in find(root, f"{clip_folder}/*.mp4", depth=2)}
    if recut := {name.removeprefix(_RECUT): clips[name] for name in clips if _RECUT in name}:
        note(f"MELD: {len(recut)} re-cut clips ({_RECUT}*) replace those of the same turns.")
        clips |= recut

    dialogues: defaultdict[int, list[tuple[int, Utterance]]] = defaultdict(list)
    for row in read_table(table, _COLUMNS):
        if absent := [column for column in _COLUMNS if column not in row.cells]:
            raise InputError(f"{row.place}: no {absent[0]} column")
        dialogue, turn = _number(row, "dialogue_id"), _number(row, "utterance_id")
        name = f"dia{dialogue}_utt{turn}"
        utterance = Utterance(
            id=f"{part}/{name}",
            speaker=row.get("speaker"),
            text=row.cells["utterance"].translate(_PUNCTUATION) or None,
            audio=clips.get(name),
            video=clips.get(name),
            label=row.cells["emotion"].lower() or None,
            place=row.place,
        )
        dialogues[dialogue].append((turn, utterance))
    for dialogue, turns in dialogues.items():
        in_order = sorted(turns, key=lambda numbered: numbered[0])
        yield Conversation(f"{part}/dia{dialogue}", tuple(turn for _, turn in in_order), split)


def _number(row: Row, column: str) -> int:
    if not (cell := row.cells[column]).isdecimal():
        raise InputError(f"{row.place}: {column} is {cell!r}, not a whole number")
    return int(cell)
