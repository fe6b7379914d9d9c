"""The speaker network: an ONNX file from log mel filterbanks to a speaker embedding."""

import os
import re
from pathlib import Path

import numpy as np

from unifast.data.arrays import Floats
from unifast.data.errors import InputError
from unifast.models.encoders.hub import cached_file, hub_file
from unifast.models.onnx_session import Session

SPEAKER_NETWORK = "speakers.onnx"  # its name in an export
DEFAULT_NETWORK = "Wespeaker/wespeaker-voxceleb-campplus"
FRAME_RATE = 100

_BINS = 80
_HUB_PATIENCE = 2  # seconds
_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:/(.+\.onnx))?")
# The files that WeSpeaker's docs/pretrained.md links to.
_HUB_FILES = {
    DEFAULT_NETWORK: "voxceleb_CAM++.onnx",
    "Wespeaker/wespeaker-voxceleb-campplus-LM": "voxceleb_CAM++_LM.onnx",
    "Wespeaker/wespeaker-voxceleb-resnet34": "voxceleb_resnet34.onnx",
    "Wespeaker/wespeaker-voxceleb-resnet34-LM": "voxceleb_resnet34_LM.onnx",
    "Wespeaker/wespeaker-voxceleb-ecapa-tdnn512": "voxceleb_ECAPA512.onnx",
    "Wespeaker/wespeaker-cnceleb-resnet34": "cnceleb_resnet34.onnx",
}


class SpeakerNetwork:
    """Any number of threads may call it, each on one core."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self._session = Session(file, threads=1)
        # sherpa-onnx's key for whose front end a network was trained with
        self._is_3d_speaker = self._session.metadata.get("framework") == "3d-speaker"
        self._check()

    def filterbanks(self, sound: Floats) -> Floats:
        """Kaldi's, as `(frames, bins)`."""
        import kaldi_native_fbank as kaldi

        options = kaldi.FbankOptions()
        options.mel_opts.num_bins = _BINS
        options.frame_opts.dither = 0
        options.frame_opts.window_type = "povey" if self._is_3d_speaker else "hamming"
        bank = kaldi.OnlineFbank(options)
        scale = 1 if self._is_3d_speaker else 2**15
        bank.accept_waveform(options.frame_opts.samp_freq, (sound * scale).tolist())
        frames = [bank.get_frame(index) for index in range(bank.num_frames_ready)]
        return np.array(frames, np.float32).reshape(-1, _BINS)

    def __call__(self, windows: Floats) -> Floats:
        """A unit vector for each of the `(windows, frames, bins)`."""
        embeddings: Floats = self._session(windows - windows.mean(axis=1, keepdims=True))[0]
        embeddings /= np.linalg.norm(embeddings, axis=-1, keepdims=True).clip(1e-12)
        return embeddings

    def _check(self) -> None:
        refusal = InputError(
            f"{self.file}: not a speaker network, which takes (batch, frames, {_BINS}) "
            "filterbanks of any length and gives (batch, width) embeddings"
        )
        random = np.random.default_rng(0)
        try:
            short, long = (
                self(random.standard_normal((2, n, _BINS), np.float32)) for n in (25, 40)
            )
        except Exception as error:  # the runtime's errors share no base class
            raise refusal from error
        is_embedding = short.ndim == 2 and len(short) == 2 and short.shape[1] >= 32
        if not is_embedding or short.shape != long.shape or not np.isfinite(short).all():
            raise refusal


def open_network(
    name: str | Path | None = None, carried: Path | None = None
) -> SpeakerNetwork | None:
    """The one named, else an export's own, else the default: None if that cannot be had."""
    if name := name or os.environ.get("UNIFAST_SPEAKER_MODEL"):
        return SpeakerNetwork(_locate(str(name)))
    if carried and carried.exists():
        return SpeakerNetwork(carried)
    file = _from_hub(DEFAULT_NETWORK, _HUB_FILES[DEFAULT_NETWORK])
    return SpeakerNetwork(file) if file else None


def find_network(name: str | Path | None = None) -> Path | None:
    """The file that `open_network` opens."""
    network = open_network(name)
    return network.file if network else None


def _locate(name: str) -> Path:
    path, on_hub = Path(name).expanduser(), _HUB_NAME.fullmatch(name)
    if path.is_file():
        return path
    file = on_hub and (on_hub[2] or _HUB_FILES.get(name))
    if not on_hub or not file:
        raise InputError(
            f"{name}: no such speaker network; name an ONNX file here, or one on the "
            "Hugging Face Hub as OWNER/REPOSITORY/FILE.onnx"
        )
    if found := _from_hub(on_hub[1], file):
        return found
    raise InputError(
        f"{name}: no such file here, and this speaker network cannot be had from the "
        "Hugging Face Hub"
    )


def _from_hub(name: str, file: str) -> Path | None:
    try:
        from huggingface_hub import get_hf_file_metadata, hf_hub_url  # the slim image has none

        if cached := cached_file(name, file):
            return cached
        # A download keeps trying for minutes where there is no connection, so ask once first.
        get_hf_file_metadata(hf_hub_url(name, file), timeout=_HUB_PATIENCE)
        return hub_file(name, file)
    except Exception:  # the hub and its HTTP client share no base class
        return None
