import pytest

from unifast import Scorer
from unifast.app.starter import SAMPLE_RECORDING
from unifast.data.conversation import Span
from unifast.data.media.audio import read_sound
from unifast.data.media.writing import write_media


@pytest.fixture(scope="session")
def starter():
    return Scorer.load("starter", "cpu", whisper="openai/whisper-tiny")


@pytest.fixture(scope="session")
def speech():
    """The sample's first sentence."""
    return next(read_sound(SAMPLE_RECORDING, [Span(SAMPLE_RECORDING, 0, 2)]))


@pytest.fixture
def file(tmp_path):
    def write(name, text=None, **media):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        write_media(path, **media) if media else path.write_text(text or "", encoding="utf-8")
        return path

    return write
