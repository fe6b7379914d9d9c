"""A run's networks on ONNX Runtime. Torch is imported only to prepare one, the first time."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tokenizers import Tokenizer

from unifast import models
from unifast.app.export.store import stored
from unifast.data.cache import file_digest
from unifast.data.conversation import Modality
from unifast.data.errors import reading
from unifast.models.encoders import build_encoder
from unifast.models.encoders.base import Backend, Network
from unifast.models.encoders.extraction import STAGES
from unifast.models.encoders.hub import Settings, pinned
from unifast.models.encoders.settings import PROSODY, EncoderSettings
from unifast.models.encoders.torch_backend import TorchBackend
from unifast.models.exported.contents import Contents
from unifast.models.folder import CARD, load_heads, weight_files
from unifast.models.model import Card, Head
from unifast.models.speech.whisper import WhisperParts


class PreparedBackend:
    """Graphs are kept by encoder, so models that share one share its graph."""

    def __init__(self, tuned: Mapping[Modality, Sequence[Path]], int8: bool) -> None:
        self._tuned, self._int8 = tuned, int8

    def locate(self, settings: Settings) -> Settings:
        return pinned(settings)

    def identity(self, modality: Modality) -> object:
        return "onnx", self._int8, self._on_torch().identity(modality)

    def network(self, modality: Modality, settings: EncoderSettings) -> Network:
        return self._backend(modality, settings).network(modality, settings)

    def tokenizer(self, settings: EncoderSettings) -> Tokenizer:
        return self._backend("text", settings).tokenizer(settings)

    def _backend(self, modality: Modality, settings: EncoderSettings) -> Backend:
        if settings.name == PROSODY:
            return self._on_torch()
        # Which faces are found is no matter of the network's.
        settings = settings.model_copy(
            update={"detector": "cascade"} if modality == "visual" else {}
        )

        def write(folder: Path) -> Contents:
            from unifast.app.export.parts import write_encoder

            encoder = build_encoder(modality, settings, self._on_torch())
            return write_encoder(folder, encoder, self._tuned.get(modality, ()), self._int8)

        own = settings.model_dump(exclude={"frames"})
        key = modality, own, self.identity(modality), _code("encoders/networks/*.py")
        return stored(f"the {STAGES[modality]} encoder", key, write) or self._on_torch()

    def _on_torch(self) -> TorchBackend:
        return TorchBackend("cpu", self._tuned, exact=True)


def prepared_heads(folder: Path, card: Card) -> list[Head] | None:
    """None for heads that need torch."""
    if any(fusion.is_own or fusion.name == "multiemo" for fusion in card.fusions):
        return None

    def write(entry: Path) -> Contents:
        from unifast.app.export.parts import write_heads

        return write_heads(entry, card, load_heads(folder, card))

    digests = []
    for file in (folder / CARD, *weight_files(folder, card)):
        with reading(file):
            digests.append(file_digest(file))
    graphs = stored("the heads", (digests, _code("fusion/*.py", "adaptation/head.py")), write)
    return graphs.heads(card.folds) if graphs else None


def prepared_whisper(settings: EncoderSettings, int8: bool) -> WhisperParts | None:
    def write(folder: Path) -> Contents:
        from unifast.app.export.parts import write_whisper

        return write_whisper(folder, settings, int8)

    code = _code("speech/network.py", "encoders/networks/whisper.py")
    graphs = stored("Whisper", (settings.model_dump(), int8, code), write)
    return graphs.whisper() if graphs else None


def _code(*patterns: str) -> list[str]:
    """A graph is a trace of code, so a release that changes that code must trace it again."""
    root, patterns = (
        Path(models.__file__).parent,
        (*patterns, "exported/graphs.py", "exported/quantisation.py"),
    )
    return [file_digest(file) for pattern in patterns for file in sorted(root.glob(pattern))]
