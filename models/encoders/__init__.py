"""One encoder a modality. Only `networks` and `tuning` import torch."""

from typing import Any

from unifast.data.conversation import Modality
from unifast.models.encoders.audio import AudioEncoder
from unifast.models.encoders.base import Encoder
from unifast.models.encoders.text import TextEncoder
from unifast.models.encoders.visual import VisualEncoder

AnyEncoder = Encoder[Any, Any]

ENCODERS: dict[Modality, type[AnyEncoder]] = {
    "text": TextEncoder,
    "audio": AudioEncoder,
    "visual": VisualEncoder,
}
