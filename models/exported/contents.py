"""What an exported folder holds beside its `model.json`."""

import os
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field

from unifast.data.cache import file_digest
from unifast.data.conversation import Modality
from unifast.data.errors import InputError
from unifast.data.settings import Section
from unifast.models.speech.decoding import Decoding

CONTENTS = "export.json"
TOKENIZER = "tokenizer.json"
FACE_DETECTOR = "yunet.onnx"
SPEECH_DETECTOR = "speech.onnx"
WHISPER_ENCODER, WHISPER_DECODER = "whisper-encoder.onnx", "whisper-decoder.onnx"
WHISPER_TOKENIZER = "whisper-tokenizer.json"


def network_file(modality: Modality) -> str:
    return f"{modality}.onnx"


def head_file(index: int) -> str:
    return f"head-{index + 1}.onnx"


class Unexportable(InputError):
    """A network that ONNX cannot hold, or that gives other results there."""


class Contents(Section):
    """`export.json`. `parity` is the largest difference from torch that export saw.

    Format 1 has no checksums, and its Whisper decodes one window at a time.
    """

    format: Literal[1, 2] = 2
    int8: bool = False
    masks_padding: dict[Modality, bool] = Field(default_factory=dict)
    whisper: Decoding | None = None
    parity: dict[str, float] = Field(default_factory=dict)
    checksums: dict[Annotated[str, Field(pattern=r"^[\w.-]+$")], str] = Field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> Self:
        read = cls.read_json(folder / CONTENTS)
        if read.format == 1 and (whisper := read.whisper):
            # English, the first language, was what an export got if nobody chose one.
            detects = whisper.prompt[1] == whisper.prompt[0] + 1
            whisper = whisper.model_copy(update={"detects_language": detects})
            return read.model_copy(update={"whisper": whisper})
        return read

    def __add__(self, other: Self) -> Self:
        """With the networks of `other` too."""
        worst = {key: max(value, self.parity.get(key, 0)) for key, value in other.parity.items()}
        return self.model_copy(
            update={
                "masks_padding": self.masks_padding | other.masks_padding,
                "whisper": other.whisper or self.whisper,
                "parity": self.parity | worst,
            }
        )

    def seal(self, folder: Path) -> Self:
        """Written into `folder`, with the checksums of its files, once those are on the disk."""
        files = sorted(file for file in folder.iterdir() if file.name != CONTENTS)
        for file in files:
            with file.open("r+b") as stream:
                os.fsync(stream.fileno())
        sealed = self.model_copy(update={"checksums": {f.name: file_digest(f) for f in files}})
        (folder / CONTENTS).write_text(sealed.model_dump_json(), encoding="utf-8")
        return sealed


def is_exported(folder: Path) -> bool:
    return (folder / CONTENTS).is_file()
