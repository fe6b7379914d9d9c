"""One encoder a modality. Only `networks` and `tuning` import torch."""

from typing import Any

from unifast.data.conversation import Modality
from unifast.models.encoders.audio import AudioEncoder
from unifast.models.encoders.base import Backend, Encoder
from unifast.models.encoders.settings import EncoderSettings
from unifast.models.encoders.text import TextEncoder
from unifast.models.encoders.visual import VisualEncoder

AnyEncoder = Encoder[Any, Any]

ENCODERS: dict[Modality, type[AnyEncoder]] = {
    "text": TextEncoder,
    "audio": AudioEncoder,
    "visual": VisualEncoder,
}


def build_encoder(modality: Modality, settings: EncoderSettings, backend: Backend) -> AnyEncoder:
    """Its `settings` are pinned to the very weights that it runs. No weights are loaded yet."""
    return ENCODERS[modality](backend.locate(settings), backend)
