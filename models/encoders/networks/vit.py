"""ViT-family image encoders: ViT, DINOv2, DeiT, CLIP's image tower and the like."""

from typing import Any

import torch
from torch import Tensor
from transformers import ImageProcessingMixin

from unifast.models.encoders.hub import cached_file
from unifast.models.encoders.networks.pretrained import PretrainedNetwork
from unifast.models.encoders.settings import EncoderSettings


class VisionNetwork(PretrainedNetwork):
    default_depths = (3 / 4, 1)
    mean: Tensor
    spread: Tensor

    def __init__(self, settings: EncoderSettings, config: Any) -> None:
        config.mask_ratio = 0.0  # a masked autoencoder drops patches at random, also in eval mode
        super().__init__(settings, config)
        # From the cache if it is there, as transformers would ask the Hub.
        file = cached_file(settings.name, "preprocessor_config.json", settings.revision)
        recipe, _ = ImageProcessingMixin.get_image_processor_dict(
            file.parent if file else settings.name, revision=settings.revision
        )
        if recipe.get("do_normalize") is False:
            recipe = {"image_mean": 0.0, "image_std": 1.0}
        self.register_buffer("mean", 255 * torch.tensor(recipe["image_mean"]))
        self.register_buffer("spread", 255 * torch.tensor(recipe["image_std"]))

    @staticmethod
    def fits(config: Any) -> bool:
        return hasattr(getattr(config, "vision_config", config), "patch_size")

    def forward(self, faces: Tensor, lengths: Tensor) -> Tensor:
        pixels = ((faces.float() - self.mean) / self.spread).permute(0, 3, 1, 2)
        output = self.model(pixels, output_hidden_states=True, interpolate_pos_encoding=True)
        return self.pool(output.hidden_states)
