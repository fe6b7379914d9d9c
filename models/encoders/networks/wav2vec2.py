"""wav2vec 2.0, WavLM, HuBERT and the others that read the raw waveform."""

from typing import Any

from torch import Tensor
from transformers import AutoFeatureExtractor

from unifast.data.errors import InputError
from unifast.data.media.audio import SAMPLE_RATE
from unifast.models.encoders.networks.pretrained import PretrainedNetwork, from_pretrained
from unifast.models.encoders.settings import EncoderSettings


class Wav2Vec2Network(PretrainedNetwork):
    default_depths = (1 / 6, 1 / 2)
    masks_padding = False  # their first convolution normalises over padding too

    def __init__(self, settings: EncoderSettings, config: Any) -> None:
        super().__init__(settings, config)
        recipe = from_pretrained(AutoFeatureExtractor, settings)
        if (rate := recipe.sampling_rate) != SAMPLE_RATE:
            raise InputError(
                f"{settings.name}: hears {rate:,} Hz, and sound is read at {SAMPLE_RATE:,}"
            )
        self.standardises = recipe.do_normalize

    @staticmethod
    def fits(config: Any) -> bool:
        return hasattr(config, "conv_stride")

    def forward(self, sound: Tensor, lengths: Tensor) -> Tensor:
        if self.standardises:
            centred = sound - sound.mean(1, keepdim=True)
            sound = centred / (centred.square().mean(1, keepdim=True) + 1e-7).sqrt()
        return self.pool(self.model(sound, output_hidden_states=True).hidden_states)
