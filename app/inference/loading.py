"""Opening a model, with the runtime that will run its networks."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from unifast.app.export.prepared import PreparedBackend, prepared_heads, prepared_whisper
from unifast.app.starter import STARTER
from unifast.data.errors import InputError
from unifast.models.device import asked_precision, asked_runtime, resolve_device
from unifast.models.encoders.base import Backend
from unifast.models.encoders.torch_backend import TorchBackend
from unifast.models.exported.contents import SPEECH_DETECTOR, is_exported
from unifast.models.exported.runtime import OnnxBackend
from unifast.models.folder import load_model, read_card, tuned_files
from unifast.models.model import Card, Model
from unifast.models.speakers.network import SPEAKER_NETWORK
from unifast.models.speech.whisper import Whisper, WhisperParts, whisper_settings


@dataclass(frozen=True)
class Runtime:
    """A model, and everything that runs its networks."""

    folder: Path
    model: Model
    backend: Backend
    transcriber: Whisper
    description: str  # the device, the library and the encoders' precision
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
    folder = model_folder(run)
    card = read_card(folder)
    if is_exported(folder):
        if encoders or whisper or device not in ("auto", "cpu"):
            raise InputError(
                f"{folder}: an exported model has its own encoders and Whisper, and runs on the CPU"
            )
        return _exported(folder, card, language)
    if not find_spec("torch"):
        raise InputError(f"{folder}: is not exported, and only an export runs without torch")

    card, device = card.with_encoder_folders(encoders or {}), resolve_device(device)
    if device == "cpu" and asked_runtime() != "torch" and not as_trained:
        return _prepared(folder, card, whisper, language, head)
    return on_torch(folder, card, device, whisper, language, head, exact=not as_trained)


def model_folder(run: str | Path | None) -> Path:
    """The word `starter` names the starter, and `./starter` or a `Path` a folder of that name."""
    return STARTER if not run or run == "starter" else Path(run).expanduser()


def on_torch(
    folder: Path,
    card: Card,
    device: str,
    whisper: str | None,
    language: str,
    head: str | None,
    *,
    exact: bool = True,
) -> Runtime:
    model = Model(card, load_model(folder, head).folds)
    backend = TorchBackend(device, tuned_files(folder, card), exact=exact)
    transcriber = Whisper(lambda: _torch_whisper(whisper, device), language)
    return Runtime(folder, model, backend, transcriber, f"{device} (torch, {backend.precision})")


def _prepared(
    folder: Path, card: Card, whisper: str | None, language: str, head: str | None
) -> Runtime:
    """Int8 costs Whisper no accuracy. In the encoders it moves probabilities, so it is opt-in."""
    precision = asked_precision()

    def load_whisper() -> WhisperParts:
        parts = prepared_whisper(whisper_settings(whisper), int8=precision != "float32")
        return parts or _torch_whisper(whisper, "cpu")

    model = Model(card, prepared_heads(folder, card) or load_model(folder, head).folds)
    backend = PreparedBackend(tuned_files(folder, card), int8 := precision == "int8")
    return Runtime(folder, model, backend, Whisper(load_whisper, language), _on_onnx(int8))


def _exported(folder: Path, card: Card, language: str) -> Runtime:
    graphs = OnnxBackend(folder)
    return Runtime(
        folder,
        Model(card, graphs.heads(card.folds)),
        graphs,
        Whisper(graphs.whisper, language),
        _on_onnx(graphs.contents.int8),
        graphs.file(SPEECH_DETECTOR),
        graphs.file(SPEAKER_NETWORK),
    )


def _torch_whisper(name: str | None, device: str) -> WhisperParts:
    from unifast.models.speech.network import load_whisper

    return load_whisper(whisper_settings(name), device)


def _on_onnx(int8: bool) -> str:
    return f"cpu (ONNX Runtime, {'int8' if int8 else 'float32'})"
