"""An exported folder on ONNX Runtime, behind the same calls as the torch model."""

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
from unifast.models.folder import read_card
from unifast.models.model import Model
from unifast.models.onnx_session import Session


def load_exported(folder: Path) -> Model:
    card = read_card(folder)
    files = [folder / contents.head_file(index) for index in range(card.folds)]
    return Model(card, [_Head(Session(file, threads=1)) for file in files])


class OnnxBackend:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.contents = contents.Contents.read(folder)

    def locate(self, settings: Settings) -> Settings:
        if isinstance(settings, VisualSettings) and settings.detector != "cascade":
            detector = str(self.folder / contents.FACE_DETECTOR)
            return settings.model_copy(update={"detector": detector})
        return settings

    def identity(self, modality: Modality) -> object:
        return file_digest(self.folder / contents.network_file(modality))

    def network(self, modality: Modality, settings: EncoderSettings) -> Network:
        session = Session(self.folder / contents.network_file(modality))
        return _Network(session, self.contents.masks_padding[modality])

    def tokenizer(self, settings: EncoderSettings) -> Tokenizer:
        return read_tokenizer(self.folder / contents.TOKENIZER)


def read_tokenizer(file: Path) -> Tokenizer:
    text = read_text(file)
    try:
        return Tokenizer.from_str(text)
    except Exception as error:  # it raises nothing narrower
        raise InputError(f"{file}: damaged, or not a tokenizer") from error


def head_inputs(turns: Turns) -> tuple[Piece, ...]:
    return turns.present, turns.conversation, turns.speaker, *turns.features.values()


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
