"""Telling whether two folders hold the same pretrained weights, however each was saved."""

import json
import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from unifast.data.cache import digest
from unifast.data.errors import InputError
from unifast.models.encoders.hub import cached_file
from unifast.models.encoders.settings import PROSODY, EncoderSettings

# Saving a model again renames its tensors, and adds or drops task heads. Its blocks stay.
_IN_A_BLOCK = re.compile(r"\b(layers?|blocks?)\.\d+\.")
_SAMPLE = 4096  # bytes of each matrix


def fingerprint(settings: EncoderSettings) -> str | None:
    """None if the weights are not on this machine as safetensors."""
    if settings.name == PROSODY:
        return None
    config = cached_file(settings.name, "config.json", settings.revision)
    files = config.parent.glob("model*.safetensors") if config else ()
    samples = sorted(sample for file in files for sample in _samples(file))
    return digest(samples) if samples else None


def _samples(file: Path) -> Iterator[str]:
    with file.open("rb") as stream:
        length = int.from_bytes(stream.read(8), "little")
        try:
            tensors = json.loads(stream.read(min(length, file.stat().st_size)))
        except ValueError as error:
            raise InputError(f"{file}: damaged, or not in the safetensors format") from error
        for name, tensor in tensors.items():
            if _IN_A_BLOCK.search(name) and len(tensor["shape"]) == 2:
                start, end = tensor["data_offsets"]
                stream.seek(8 + length + start)
                yield sha256(stream.read(min(_SAMPLE, end - start))).hexdigest()
