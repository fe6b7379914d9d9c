"""Which pretrained network reads each modality, and how."""

from typing import Annotated

from pydantic import Field

from unifast.data.settings import Section

PROSODY = "prosody"  # the audio encoder that has no weights

Layers = Annotated[tuple[Annotated[int, Field(ge=1)], ...], Field(min_length=1)]


class EncoderSettings(Section):
    """`name` is a hub name or a folder. With no `layers`, they are chosen by the depth."""

    name: str
    revision: str | None = None
    layers: Layers | None = None


class TextSettings(EncoderSettings):
    name: str = "distilbert/distilroberta-base"


class AudioSettings(EncoderSettings):
    name: str = "openai/whisper-base"
    # Trim and level each utterance, hear it in short windows, and append its seconds as a feature.
    levelled: bool = False


class VisualSettings(EncoderSettings):
    name: str = "facebook/dinov2-small"
    frames: Annotated[int, Field(ge=1, le=64)] = 8
    size: Annotated[int, Field(ge=32, le=1024)] = 168
    detector: str = "cascade"  # or "yunet", or the path of a YuNet file
    # See each face in grey at this many pixels first, as in a face corpus such as FER-2013.
    thumbnail: Annotated[int, Field(ge=16, le=1024)] | None = None


class Encoders(Section):
    text: TextSettings = TextSettings()
    audio: AudioSettings = AudioSettings()
    visual: VisualSettings = VisualSettings()
