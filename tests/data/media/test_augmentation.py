import numpy as np
import pytest

from unifast.data.media.augmentation import degrade


def tone(hertz):
    return (0.3 * np.sin(2 * np.pi * hertz * np.arange(16_001) / 16_000)).astype(np.float32)


def test_noise_is_ten_decibels_down_and_repeatable():
    noisy = degrade(tone(440), "noise")
    assert tone(440).var() / (noisy - tone(440)).var() == pytest.approx(10, rel=0.01)
    assert np.array_equal(noisy, degrade(tone(440), "noise"))


def test_the_telephone_keeps_only_its_band():
    low, middle, high = (
        degrade(tone(f), "telephone").std() / tone(f).std() for f in (60, 1e3, 6e3)
    )
    assert max(low, high) < 0.1 < 0.9 < middle
