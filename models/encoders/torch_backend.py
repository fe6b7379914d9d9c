"""Encoders' networks on torch. Nothing heavy is imported until one is needed."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from tokenizers import Tokenizer

from unifast.data.cache import file_digest
from unifast.data.conversation import Modality
from unifast.models.device import asked_precision, has_bfloat16, resolve_device
from unifast.models.encoders.base import Network
from unifast.models.encoders.hub import Settings, pinned
from unifast.models.encoders.settings import EncoderSettings


class TorchBackend:
    """`tuned` names each fold's fine-tuned weights, for the modalities that have any.

    With `exact`, it computes in float32. Otherwise it takes bfloat16 on a processor that has it.
    """

    def __init__(
        self,
        device: str = "auto",
        tuned: Mapping[Modality, Sequence[Path]] | None = None,
        *,
        exact: bool = False,
    ) -> None:
        self.device, self.tuned, self.exact = device, tuned or {}, exact

    @cached_property
    def precision(self) -> str:
        if self.exact or asked_precision() == "float32" or resolve_device(self.device) != "cpu":
            return "float32"
        return "bfloat16" if has_bfloat16("cpu") else "float32"

    def identity(self, modality: Modality) -> object:
        weights = [file_digest(file) for file in self.tuned.get(modality, ())]
        return weights if self.precision == "float32" else (weights, self.precision)

    def in_float32(self) -> "TorchBackend":
        return TorchBackend(self.device, self.tuned, exact=True)

    def locate(self, settings: Settings) -> Settings:
        return pinned(settings)

    def network(self, modality: Modality, settings: EncoderSettings) -> Network:
        from unifast.models.encoders.networks import OnDevice, load_network

        module = load_network(modality, settings, self.tuned.get(modality, ()))
        return OnDevice(module, self.device, self.precision)

    def tokenizer(self, settings: EncoderSettings) -> Tokenizer:
        from unifast.models.encoders.networks.text import load_tokenizer

        return load_tokenizer(settings)
