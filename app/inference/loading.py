"""Opening a model, with the runtime that will run its networks."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from unifast.app.starter import STARTER
from unifast.data.errors import InputError
from unifast.models.device import resolve_device
from unifast.models.encoders.base import Backend
from unifast.models.encoders.torch_backend import TorchBackend
from unifast.models.exported.contents import SPEECH_DETECTOR, is_exported
from unifast.models.exported.runtime import OnnxBackend, load_exported
from unifast.models.exported.whisper import OnnxWhisper
from unifast.models.folder import load_model, tuned_files
from unifast.models.model import Model
from unifast.models.speech.transcription import Transcriber, Whisper


@dataclass(frozen=True)
class Runtime:
    """A model, and everything that runs its networks."""

    folder: Path
    model: Model
    backend: Backend
    transcriber: Transcriber
    description: str  # the device, the library and the precision
    speech_detector: Path | None = None  # an export's own
    speaker_network: Path | None = None  # likewise


def load_runtime(
    run: str | Path | None = None,
    device: str = "auto",
    *,
    encoders: Mapping[str, str | Path] | None = None,
    whisper: str | None = None,
    language: str = "auto",
    head: str | None = None,
    as_trained: bool = False,
) -> Runtime:
    """With `as_trained`, a run computes its features as training did, and so shares its cache."""
    language = "en" if language == "auto" else language
    folder = model_folder(run)
    parts = load_parts(
        folder, device, encoders=encoders, whisper=whisper, language=language, head=head
    )
    if as_trained and isinstance(parts[1], TorchBackend):
        parts[1].exact = False
    return Runtime(folder, *parts[:3], resolve_device(device), parts[3])


def model_folder(run: str | Path | None) -> Path:
    """The word `starter` names the starter, and `./starter` or a `Path` a folder of that name."""
    return STARTER if not run or run == "starter" else Path(run).expanduser()


def load_parts(
    run: str | Path | None,
    device: str,
    *,
    encoders: Mapping[str, str | Path] | None,
    whisper: str | None,
    language: str,
    head: str | None = None,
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
    model = load_model(folder, head)
    model = replace(model, card=model.card.with_encoder_folders(encoders or {}))
    tuned = tuned_files(folder, model.card)
    return model, TorchBackend(device, tuned, exact=True), Whisper(whisper, language, device), None
