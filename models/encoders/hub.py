"""Finding pretrained files, and pinning an encoder to the exact weights that it names."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from unifast.data.cache import digest, file_digest
from unifast.data.errors import InputError
from unifast.models.encoders.settings import PROSODY, EncoderSettings

Settings = TypeVar("Settings", bound=EncoderSettings)

_MODEL_FILES = {".json", ".txt", ".model", ".safetensors", ".bin"}


def pinned(settings: Settings) -> Settings:
    """`settings` with the hub's commit, or a digest of the local folder, as its revision."""
    if settings.name == PROSODY:
        return settings
    folder = Path(settings.name).expanduser()
    if not folder.is_dir():
        if re.fullmatch("[0-9a-f]{40}", settings.revision or ""):
            return settings
        commit = hub_file(settings.name, "config.json", settings.revision).parent.name
        return settings.model_copy(update={"revision": commit})

    files = sorted(file for file in folder.iterdir() if file.suffix in _MODEL_FILES)
    content = "sha256:" + digest(*map(file_digest, files))
    if (settings.revision or "").startswith("sha256:") and settings.revision != content:
        raise InputError(f"{folder}: this encoder has changed since the model was trained on it")
    return settings.model_copy(update={"name": str(folder.resolve()), "revision": content})


def depth_of(settings: EncoderSettings) -> int:
    from unifast.models.encoders.networks.pretrained import load_config

    with loading(settings.name):
        config = load_config(settings)
        return int(getattr(config, "vision_config", config).num_hidden_layers)


def cached_file(name: str, file: str, revision: str | None = None) -> Path | None:
    """A file of a model folder, or one of a hub model if it was downloaded before."""
    from huggingface_hub import try_to_load_from_cache

    if Path(name).is_dir():
        return Path(name, file) if Path(name, file).is_file() else None
    with suppress(ValueError):  # a folder that is gone has no hub name either
        if isinstance(cached := try_to_load_from_cache(name, file, revision=revision), str):
            return Path(cached)
    return None


def hub_file(name: str, file: str, revision: str | None = None) -> Path:
    """A model's file. One that was downloaded before needs no network."""
    if cached := cached_file(name, file, revision):
        return cached
    if Path(name).is_dir():
        raise InputError(f"{name}: has no {file}")
    from huggingface_hub import hf_hub_download

    with loading(name):
        return Path(hf_hub_download(name, file, revision=revision))


@contextmanager
def loading(name: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # the hub, its HTTP client and transformers share no base class
        raise InputError(f"{name}: {_explained(name, error)}") from error


def _explained(name: str, error: BaseException) -> str:
    from huggingface_hub.errors import GatedRepoError, RevisionNotFoundError

    cause = str(error).strip().partition("\n")[0]
    if Path(name).is_dir():
        return f"this model folder cannot be loaded ({cause})"
    origin: BaseException | None = error
    while origin:  # transformers wraps the hub's errors
        if isinstance(origin, GatedRepoError):
            return (
                f"this model is gated; accept its terms at https://huggingface.co/{name}, "
                "then run `hf auth login` or set HF_TOKEN"
            )
        if isinstance(origin, RevisionNotFoundError):
            return "the Hugging Face Hub has this model, but not the revision that was asked for"
        origin = origin.__cause__
    return (
        f"not a model folder here, and it cannot be loaded from the Hugging Face Hub ({cause}). "
        "To use a local copy, give its folder: --set encoders.text.name=FOLDER in training, "
        "and --encoder text=FOLDER or --whisper FOLDER in scoring"
    )
