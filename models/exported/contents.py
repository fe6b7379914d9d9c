"""What an exported folder holds beside its `model.json`."""

from pathlib import Path
from typing import Literal, Self

from unifast.data.conversation import Modality
from unifast.data.settings import Section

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


class Decoding(Section):
    """What Whisper's decoder is told, as token ids."""

    name: str
    prompt: tuple[int, ...]
    end: int
    banned: tuple[int, ...]
    banned_first: tuple[int, ...]


class Contents(Section):
    """`export.json`. `parity` is the largest difference from torch that export saw."""

    format: Literal[1] = 1
    int8: bool
    masks_padding: dict[Modality, bool]
    whisper: Decoding | None
    parity: dict[str, float] = {}  # noqa: RUF012  (pydantic copies it)

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls.read_json(folder / CONTENTS)


def is_exported(folder: Path) -> bool:
    return (folder / CONTENTS).is_file()
