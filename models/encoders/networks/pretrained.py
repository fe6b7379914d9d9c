"""What the networks share: loading through transformers, choosing layers, and pooling."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel
from transformers.utils import logging

from unifast.data.errors import InputError
from unifast.models.encoders.hub import cached_file
from unifast.models.encoders.settings import EncoderSettings


class PieceNetwork(nn.Module):
    masks_padding = True


class PretrainedNetwork(PieceNetwork):
    """Features come from `layers`, and those above the last of them are never loaded."""

    # Up to three layers above the first share of the depth, to the second. Saved models that name
    # no layers rely on these, so they are part of the model format.
    default_depths: tuple[float, float]

    def __init__(self, settings: EncoderSettings, config: Any) -> None:
        super().__init__()
        config = getattr(config, "vision_config", config)
        depth = config.num_hidden_layers
        low, high = (round(share * depth) for share in self.default_depths)
        spaced = torch.linspace(min(low + 1, depth), max(high, 1), 3).round().int().unique()
        self.layers = settings.layers or tuple(spaced.tolist())
        if max(self.layers) > depth:
            raise InputError(f"{settings.name}: has {depth} layers, so no layer {max(self.layers)}")
        config.num_hidden_layers = max(self.layers)
        config.tie_last_hidden_states = False  # or the top one alone would pass the final norm
        self.model = self.load(settings, config)

    @staticmethod
    def fits(config: Any) -> bool:
        raise NotImplementedError

    def load(self, settings: EncoderSettings, config: Any) -> Any:
        return from_pretrained(AutoModel, settings, config=config, dtype=torch.float32)

    @property
    def blocks(self) -> nn.ModuleList:
        """The transformer's layers, which each family keeps under a name of its own."""
        lists = (one for one in self.model.modules() if isinstance(one, nn.ModuleList))
        stacks = [one for one in lists if len(one) == max(self.layers)]
        return stacks[-1] if stacks else nn.ModuleList()

    def pool(self, states: Iterable[Tensor], mask: Tensor | None = None) -> Tensor:
        """The chosen layers' means over time, from the embedding and each layer's `(B, T, K)`."""
        means = [
            state.mean(1) if mask is None else (state * mask[..., None]).sum(1) / mask.sum(1, True)
            for layer, state in enumerate(states)
            if layer in self.layers
        ]
        return torch.cat(means, dim=1)


def load_config(settings: EncoderSettings) -> Any:
    return from_pretrained(AutoConfig, settings)


def from_pretrained(
    loader: Any, settings: EncoderSettings, signs: Sequence[str] = ("config.json",), **options: Any
) -> Any:
    """From the hub's cache alone if that holds one of `signs`, and whatever else is needed."""
    # Every load leaves a task head and the top layers unused, which transformers would report.
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    load = partial(loader.from_pretrained, trust_remote_code=False, **options)
    # Given a name, transformers asks the Hub at every load, even for files that it has.
    for sign in signs:
        if file := cached_file(settings.name, sign, settings.revision):
            with suppress(OSError):
                return load(file.parent)
    return load(settings.name, revision=settings.revision)


def length_mask(lengths: Tensor, longest: int) -> Tensor:
    return torch.arange(longest, device=lengths.device) < lengths[:, None]
