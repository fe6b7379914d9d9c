"""Words as windows of token ids."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from tokenizers import Tokenizer

from unifast.models.encoders.base import Cut, Encoder
from unifast.models.encoders.settings import TextSettings


class TextEncoder(Encoder[str, TextSettings]):
    modality = "text"
    batch_length = 1024

    @cached_property
    def tokenizer(self) -> Tokenizer:
        tokenizer = self.backend.tokenizer(self.settings)
        tokenizer.encode_special_tokens = True  # a "<pad>" that someone wrote is just text
        return tokenizer

    def load(self) -> None:
        _ = self.network, self.tokenizer

    def cut(self, sources: Sequence[str]) -> Iterator[tuple[str, Cut]]:
        for text in sorted(sources, key=len):
            first = self.tokenizer.encode(text)
            yield text, [np.array(window.ids) for window in (first, *first.overflowing)]
