"""Sound as another voice, microphone, room or telephone line would have given it."""

import zlib
from typing import Literal

import numpy as np
from numpy.random import Generator

from unifast.data.arrays import Floats
from unifast.data.media.audio import SAMPLE_RATE

Degradation = Literal["noise", "telephone"]

_SIGNAL_TO_NOISE = 10.0  # decibels
_TELEPHONE_BAND, _TELEPHONE_RATE = (300, 3400), 8000


def degrade(sound: Floats, how: Degradation) -> Floats:
    import torch
    from torchaudio import functional  # here only: it does not import beside every build of torch

    wave = torch.tensor(sound)
    if how == "noise":
        # Seeded by the sound itself, so that the result can be cached by content.
        random = torch.Generator().manual_seed(zlib.crc32(sound.tobytes()))
        noise = torch.randn(wave.shape, generator=random)
        return np.asarray(functional.add_noise(wave, noise, torch.tensor(_SIGNAL_TO_NOISE)))
    wave = functional.highpass_biquad(wave, SAMPLE_RATE, _TELEPHONE_BAND[0])
    wave = functional.lowpass_biquad(wave, SAMPLE_RATE, _TELEPHONE_BAND[1])
    narrow = functional.resample(wave, SAMPLE_RATE, _TELEPHONE_RATE)
    return np.asarray(functional.resample(narrow, _TELEPHONE_RATE, SAMPLE_RATE)[: len(sound)])


def rerecord(sound: Floats, random: Generator) -> Floats:
    for change, chance in _CHANGES:
        if random.random() < chance:
            sound = change(sound, random).astype(np.float32)
    peak = _amplitude(random.uniform(-32, -1))
    return np.asarray(sound * (peak / (np.abs(sound).max() + 1e-9)), np.float32)


def _other_voice(sound: Floats, random: Generator) -> Floats:
    from scipy import signal

    return np.asarray(signal.resample_poly(sound, 40, random.integers(36, 45)))


def _noise_suppression(sound: Floats, random: Generator) -> Floats:
    """Spectral subtraction, as meeting software does it."""
    from scipy import signal

    *_, spectrum = signal.stft(sound, nperseg=512)
    power = np.abs(spectrum) ** 2 + 1e-20
    floor = np.quantile(power, 0.2, axis=1, keepdims=True) * random.uniform(4, 16)
    return np.asarray(signal.istft(spectrum * (power / (power + floor)) ** 2, nperseg=512)[1])


def _other_microphone(sound: Floats, random: Generator) -> Floats:
    from scipy import signal

    return np.asarray(signal.lfilter([1, random.uniform(-0.9, 0.4)], 1, sound))


def _other_room(sound: Floats, random: Generator) -> Floats:
    """Reverberation as decaying noise, 60 decibels down at its end."""
    from scipy import signal

    length = round(random.uniform(0.1, 0.6) * SAMPLE_RATE)
    response = random.normal(size=length) * np.logspace(0, -3, length)
    response *= _amplitude(random.uniform(-18, -2)) / np.linalg.norm(response)
    response[0] = 1
    return np.asarray(signal.fftconvolve(sound, response)[: len(sound)])


def _hiss(sound: Floats, random: Generator) -> Floats:
    from scipy import signal

    noise = signal.lfilter([1], [1, -random.uniform(0, 0.98)], random.normal(size=len(sound)))
    level = sound.std() * _amplitude(random.uniform(-55, -15))
    return np.asarray(sound + noise * level / noise.std())


def _telephone(sound: Floats, random: Generator) -> Floats:
    from scipy import signal

    band = signal.butter(8, (250, 3500), "bandpass", fs=SAMPLE_RATE, output="sos")
    return np.asarray(signal.sosfilt(band, sound))


def _amplitude(decibels: float) -> float:
    return float(10 ** (decibels / 20))


_CHANGES = (
    (_other_voice, 0.7),
    (_noise_suppression, 0.6),
    (_other_room, 0.3),
    (_other_microphone, 0.7),
    (_hiss, 0.6),
    (_telephone, 0.2),
)
