import pytest

from unifast.data.transcripts import read_transcript


@pytest.fixture
def turns_in(tmp_path):
    def read(text):
        (path := tmp_path / "talk.txt").write_bytes(text.encode())
        return read_transcript(path)

    return read
