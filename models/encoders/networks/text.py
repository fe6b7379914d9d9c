"""BERT-family text encoders."""

from typing import Any

from tokenizers import Tokenizer
from torch import Tensor
from transformers import AutoTokenizer

from unifast.data.errors import InputError
from unifast.models.encoders.hub import loading
from unifast.models.encoders.networks.pretrained import (
    PretrainedNetwork,
    from_pretrained,
    length_mask,
    load_config,
)
from unifast.models.encoders.settings import EncoderSettings

_LONGEST = 512
_VOCABULARIES = (
    "tokenizer.json",
    "vocab.txt",
    "merges.txt",
    "sentencepiece.bpe.model",
    "spm.model",
)


class TextNetwork(PretrainedNetwork):
    default_depths = (1 / 6, 1)

    @staticmethod
    def fits(config: Any) -> bool:
        return hasattr(config, "max_position_embeddings") and not config.is_encoder_decoder

    def forward(self, tokens: Tensor, lengths: Tensor) -> Tensor:
        mask = length_mask(lengths, tokens.shape[1])
        output = self.model(input_ids=tokens, attention_mask=mask, output_hidden_states=True)
        return self.pool(output.hidden_states, mask)


def load_tokenizer(settings: EncoderSettings) -> Tokenizer:
    """A tokenizer that cuts a long text into windows the network can take, and never pads."""
    with loading(settings.name):
        config = load_config(settings)
        if not TextNetwork.fits(config):
            raise InputError(f"encoders.text.name: {settings.name} cannot encode text")
        tokenizer = pretrained_tokenizer(settings)
    tokenizer.no_padding()
    # RoBERTa keeps two positions for itself.
    tokenizer.enable_truncation(min(_LONGEST, config.max_position_embeddings - 2))
    return tokenizer


def pretrained_tokenizer(settings: EncoderSettings) -> Tokenizer:
    # With no vocabulary at hand, transformers would make an empty tokenizer and say nothing.
    loaded = from_pretrained(AutoTokenizer, settings, _VOCABULARIES)
    tokenizer: Tokenizer = loaded.backend_tokenizer
    if tokenizer.get_vocab_size(with_added_tokens=False) <= len(loaded.all_special_ids):
        raise InputError(f"{settings.name}: has no tokenizer's files beside its weights")
    return tokenizer
