"""The shape of the fusion head."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from unifast.data.settings import RateBelowOne, Section

ATTENTION_HEADS = 8


class FusionSettings(Section):
    name: Literal["context", "late", "public-private", "multiemo"] = "context"
    width: Annotated[int, Field(ge=ATTENTION_HEADS, le=4096)] = 128
    window: Annotated[int, Field(ge=0, le=256)] = 16  # turns to each side; 0 is no context
    dropout: RateBelowOne = 0.2
    input_dropout: RateBelowOne = 0.6
    modality_dropout: RateBelowOne = 0.2
    unimodal_weight: Annotated[float, Field(ge=0)] = 1.0

    @model_validator(mode="after")
    def _divides_among_heads(self) -> Self:
        if self.width % ATTENTION_HEADS:
            raise ValueError(f"width must be a multiple of {ATTENTION_HEADS}")
        return self
