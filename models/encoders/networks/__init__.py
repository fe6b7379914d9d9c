"""Torch networks that map a padded batch of pieces, with their lengths, to rows of features."""

from collections.abc import Sequence
from pathlib import Path

import torch

from unifast.data.arrays import Floats, Ints
from unifast.data.conversation import Modality
from unifast.data.errors import InputError
from unifast.models.device import choose_device, reporting_out_of_memory
from unifast.models.encoders.base import Piece
from unifast.models.encoders.hub import loading
from unifast.models.encoders.networks.kernels import use_bfloat16, use_onednn
from unifast.models.encoders.networks.pretrained import PieceNetwork, PretrainedNetwork, load_config
from unifast.models.encoders.networks.prosody import Prosody
from unifast.models.encoders.networks.text import TextNetwork
from unifast.models.encoders.networks.tuned import TunedNetwork
from unifast.models.encoders.networks.vit import VisionNetwork
from unifast.models.encoders.networks.wav2vec2 import Wav2Vec2Network
from unifast.models.encoders.networks.whisper import WhisperNetwork
from unifast.models.encoders.settings import PROSODY, EncoderSettings

NETWORKS: dict[Modality, list[type[PretrainedNetwork]]] = {
    "text": [TextNetwork],
    "audio": [WhisperNetwork, Wav2Vec2Network],
    "visual": [VisionNetwork],
}


def load_network(
    modality: Modality, settings: EncoderSettings, tuned: Sequence[Path] = ()
) -> PieceNetwork:
    """`tuned` names each fold's fine-tuned weights."""
    if (modality, settings.name) == ("audio", PROSODY):
        return Prosody()
    with loading(settings.name):
        config = load_config(settings)
        for network in NETWORKS[modality]:
            if network.fits(config):
                pretrained = network(settings, config).eval().requires_grad_(False)
                return TunedNetwork(pretrained, tuned).eval() if tuned else pretrained
    raise InputError(
        f"encoders.{modality}.name: {settings.name} is a {config.model_type} model, "
        f"which cannot encode {modality}"
    )


class OnDevice:
    """A torch network behind the NumPy call that encoders make."""

    def __init__(self, module: PieceNetwork, device: str, precision: str = "float32") -> None:
        self.device = choose_device(device)
        with reporting_out_of_memory():
            self.module = module.to(self.device)
        self.masks_padding = module.masks_padding
        if precision == "bfloat16":
            for network in module.modules():
                if isinstance(network, PretrainedNetwork):
                    use_bfloat16(network.blocks, self.device)
        elif self.device.type == "cpu":
            use_onednn(module)

    def __call__(self, pieces: Piece, lengths: Ints) -> Floats:
        inputs = (torch.as_tensor(array, device=self.device) for array in (pieces, lengths))
        # A GPU's convolutions default to TF32, whose rounding depends on the batch.
        exact = torch.backends.cudnn.flags(enabled=True, allow_tf32=False)
        with reporting_out_of_memory(), torch.inference_mode(), exact:
            features: Floats = self.module(*inputs).float().cpu().numpy()
        return features
