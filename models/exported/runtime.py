"""A folder of graphs on ONNX Runtime, behind the same calls as the torch model."""

from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from unifast.data.arrays import Floats, Ints
from unifast.data.cache import file_digest
from unifast.data.conversation import Modality
from unifast.data.errors import InputError, read_text
from unifast.data.turns import Turns
from unifast.models.encoders.base import Network, Piece
from unifast.models.encoders.hub import Settings
from unifast.models.encoders.settings import EncoderSettings, VisualSettings
from unifast.models.exported import contents
from unifast.models.exported.contents import Contents
from unifast.models.folder import verify
from unifast.models.model import Head
from unifast.models.onnx_session import Session
from unifast.models.speech.decoding import Arrays
from unifast.models.speech.whisper import WhisperParts


class OnnxBackend:
    """Each file is opened when it is first needed, and held against its checksum."""

    def __init__(self, folder: Path, listed: Contents | None = None) -> None:
        self.folder = folder
        self.contents = listed or Contents.read(folder)

    def locate(self, settings: Settings) -> Settings:
        if isinstance(settings, VisualSettings) and settings.detector != "cascade":
            detector = str(self.file(contents.FACE_DETECTOR))
            return settings.model_copy(update={"detector": detector})
        return settings

    def identity(self, modality: Modality) -> object:
        graph = contents.network_file(modality)
        own = [one for name, one in self.contents.checksums.items() if name.startswith(graph)]
        return own or file_digest(self.folder / graph)

    def network(self, modality: Modality, settings: EncoderSettings) -> Network:
        session = Session(self.file(contents.network_file(modality)))
        return _Network(session, self.contents.masks_padding[modality])

    def tokenizer(self, settings: EncoderSettings) -> Tokenizer:
        return _read_tokenizer(self.file(contents.TOKENIZER))

    def heads(self, folds: int) -> list[Head]:
        files = [self.file(contents.head_file(index)) for index in range(folds)]
        return [_Head(Session(file, threads=1)) for file in files]

    def whisper(self) -> WhisperParts:
        if (decoding := self.contents.whisper) is None:
            raise InputError("this model was exported without transcription; give a transcript")
        networks = _Format1Whisper if self.contents.format == 1 else _Whisper
        graphs = (self.file(name) for name in (contents.WHISPER_ENCODER, contents.WHISPER_DECODER))
        tokenizer = _read_tokenizer(self.file(contents.WHISPER_TOKENIZER))
        return WhisperParts(networks(*map(Session, graphs)), tokenizer, decoding)

    def file(self, name: str) -> Path:
        """A graph's weights lie beside it, under a longer name."""
        for listed in self.contents.checksums:
            if listed.startswith(name):
                verify(self.folder / listed, self.contents.checksums)
        return self.folder / name


def head_inputs(turns: Turns) -> tuple[Piece, ...]:
    return turns.present, turns.conversation, turns.speaker, *turns.features.values()


def _read_tokenizer(file: Path) -> Tokenizer:
    text = read_text(file)
    try:
        return Tokenizer.from_str(text)
    except Exception as error:  # it raises nothing narrower
        raise InputError(f"{file}: damaged, or not a tokenizer") from error


class _Network:
    def __init__(self, session: Session, masks_padding: bool) -> None:
        self.session, self.masks_padding = session, masks_padding

    def __call__(self, pieces: Piece, lengths: Ints) -> Floats:
        features: Floats = self.session(pieces, lengths)[0]
        return features


class _Head:
    def __init__(self, session: Session) -> None:
        self.session = session

    def __call__(self, turns: Turns) -> Floats:
        return np.concatenate([self.session(*head_inputs(chunk))[0] for chunk in turns.chunks()])


class _Whisper:
    def __init__(self, encoder: Session, decoder: Session) -> None:
        self.encoder, self.decoder = encoder, decoder

    def encode(self, windows: Floats) -> tuple[Arrays, Arrays]:
        count, memory = len(windows), list[Piece]()
        for row, window in enumerate(windows):
            parts = self.encoder(window[None])
            memory = memory or [np.empty((count, *one.shape[-3:]), one.dtype) for one in parts]
            for rows, part in zip(memory, parts, strict=True):
                rows[row] = part
        shapes = [one.shape[-3:] for one in self.decoder.inputs[1 + len(memory) :]]
        return memory, [
            np.empty((count, heads, 0, depth), np.float32) for heads, _, depth in shapes
        ]

    def step(self, tokens: Ints, memory: Arrays, past: Arrays) -> tuple[Floats, Floats, Arrays]:
        logits, attention, *past = self.decoder(tokens, *memory, *past)
        return logits, attention, past


class _Format1Whisper(_Whisper):
    """Its decoder has no batch axis."""

    def step(self, tokens: Ints, memory: Arrays, past: Arrays) -> tuple[Floats, Floats, Arrays]:
        outputs = self.decoder(tokens[None], *(rows[0] for rows in (*memory, *past)))
        logits, attention, *past = (output[None] for output in outputs)
        return logits, attention, past
