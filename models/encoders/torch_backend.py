"""Encoders' networks on torch. Nothing heavy is imported until one is needed."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tokenizers import Tokenizer

from unifast.data.cache import file_digest
from unifast.data.conversation import Modality
from unifast.models.encoders.base import Network
from unifast.models.encoders.hub import Settings, pinned
from unifast.models.encoders.settings import EncoderSettings


class TorchBackend:
    """`tuned` names each fold's fine-tuned weights, for the modalities that have any."""

    def __init__(
        self, device: str = "auto", tuned: Mapping[Modality, Sequence[Path]] | None = None
    ) -> None:
        self.device, self.tuned = device, tuned or {}
        self.precision = "float32"

    def identity(self, modality: Modality) -> object:
        return [file_digest(file) for file in self.tuned.get(modality, ())]

    def locate(self, settings: Settings) -> Settings:
        return pinned(settings)

    def network(self, modality: Modality, settings: EncoderSettings) -> Network:
        from unifast.models.encoders.networks import OnDevice, load_network

        return OnDevice(load_network(modality, settings, self.tuned.get(modality, ())), self.device)

    def tokenizer(self, settings: EncoderSettings) -> Tokenizer:
        from unifast.models.encoders.networks.text import load_tokenizer

        return load_tokenizer(settings)
