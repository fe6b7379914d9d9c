"""The starter's manifests: python -m unifast.app.starter.manifests SOURCES OUT"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from zlib import crc32

import numpy as np
import typer

from unifast.app.files import csv_text, write_whole
from unifast.app.starter import sources
from unifast.app.starter.sources import Row
from unifast.data.conversation import Span, Split, Utterance
from unifast.data.media.audio import read_sound
from unifast.data.media.augmentation import rerecord
from unifast.data.media.writing import write_media

# By their folders in SOURCES. Validation corpora only calibrate: no discriminant sees them.
_TRAINING = {
    "goemotions": sources.goemotions,
    "xed": sources.xed,
    "topical-chat": sources.topical_chat,
}
_VALIDATION = {
    "brighter": sources.brighter,
    "nemo": sources.nemo,
    "ased": sources.ased,
    "ami": sources.ami,
}
_PLAIN_SPEECH = {
    "common-voice": sources.common_voice,
    "speechocean": sources.speechocean,
    "librispeech": sources.librispeech,
}


def write_manifests(folder: Path, out: Path) -> None:
    """FOLDER holds a folder for each corpus, as docs/starter.md lists them."""
    folder, out = folder.absolute(), out.absolute()
    for name, rows in _manifests(folder, out / "rerecorded"):
        header = list(dict.fromkeys(column for row in rows for column in row))
        cells = [[row.get(column, "") for column in header] for row in rows]
        write_whole(out / f"{name}.csv", csv_text(header, cells))
        print(f"{name}: {len(rows):,} utterances", flush=True)


def _manifests(folder: Path, copies: Path) -> Iterator[tuple[str, list[Row]]]:
    for name, read in _TRAINING.items():
        yield name, _in_split("train", read(folder / name))
    for name, read in _VALIDATION.items():
        yield name, _in_split("validation", read(folder / name))

    faces = sources.fer2013(folder / "fer2013")
    yield (
        "fer2013",
        [
            row | {"split": "validation" if sources.is_held_out(row, 10) else "train"}
            for row in faces
        ],
    )

    # Unlabelled in training: called neutral, it would teach that all but CREMA-D is neutral.
    held_out: list[Row] = []
    for name, read in _PLAIN_SPEECH.items():
        rows = list(read(folder / name))
        held_out += [row for row in rows if sources.is_held_out(row, 5)]
        yield name, _in_split("train", (row for row in rows if not sources.is_held_out(row, 5)))
    voices = (row | {"text": "", "label": "neutral"} for row in held_out)
    yield "plain-speech", _in_split("validation", voices)

    actors = sources.cremad_by_split(folder / "crema-d")
    yield (
        "crema-d",
        [
            *_in_split("train", map(_voice, actors["train"])),
            *_in_split("train", (_rerecorded(_voice(turn), copies) for turn in actors["train"])),
            *_in_split("validation", map(_voice, actors["validation"])),
        ],
    )


def _in_split(split: Split, rows: Iterable[Row]) -> list[Row]:
    return [row | {"split": split} for row in rows]


def _voice(turn: Utterance) -> Row:
    return {"audio": turn.audio and turn.audio.path, "speaker": turn.speaker, "label": turn.label}


def _rerecorded(row: Row, copies: Path) -> Row:
    clip = Path(str(row["audio"]))
    (sound,) = read_sound(clip, [Span(clip)])
    copy = copies / f"{clip.stem}-copy.wav"
    write_media(copy, sound=rerecord(sound, np.random.default_rng(crc32(clip.stem.encode()))))
    return row | {"audio": copy}


if __name__ == "__main__":
    typer.run(write_manifests)
