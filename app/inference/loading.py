"""Opening a model, with the runtime that will run its networks."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from unifast.app.starter import STARTER
from unifast.data.errors import InputError
from unifast.models.encoders.base import Backend
from unifast.models.encoders.torch_backend import TorchBackend
from unifast.models.exported.contents import SPEECH_DETECTOR, is_exported
from unifast.models.exported.runtime import OnnxBackend, load_exported
from unifast.models.exported.whisper import OnnxWhisper
from unifast.models.folder import load_model, tuned_files
from unifast.models.model import Model
from unifast.models.speech.transcription import Transcriber, Whisper


def load_parts(
    run: str | Path | None,
    device: str,
    *,
    encoders: Mapping[str, str | Path] | None,
    whisper: str | None,
    language: str,
) -> tuple[Model, Backend, Transcriber, Path | None]:
    """The model, its encoders' backend, the transcriber and the speech detector's file."""
    folder = Path(run or STARTER)
    if is_exported(folder):
        if encoders or whisper or language != "en":
            raise InputError(
                f"{folder}: an exported model has its own encoders, Whisper and language"
            )
        backend = OnnxBackend(folder)
        transcriber = OnnxWhisper(folder, backend.contents.whisper)
        return load_exported(folder), backend, transcriber, folder / SPEECH_DETECTOR
    model = load_model(folder)
    model = replace(model, card=model.card.with_encoder_folders(encoders or {}))
    tuned = tuned_files(folder, model.card)
    return model, TorchBackend(device, tuned), Whisper(whisper, language, device), None
