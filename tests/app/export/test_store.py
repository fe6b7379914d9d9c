import os
import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest

from unifast.app.export.store import stored
from unifast.data.progress import listening
from unifast.models.exported.contents import Contents, Unexportable


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("UNIFAST_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def write():
    def slowly(folder):
        (folder / "graph").write_text("whole")
        time.sleep(0.02)
        return Contents()

    return Mock(side_effect=slowly)


def test_callers_at_once_share_one_preparation(write):
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: stored("it", 1, write).file("graph").read_text(), range(4)))
    assert (found, write.call_count) == (["whole"] * 4, 1)


def test_preparation_reports_progress_and_survives_an_interruption(write):
    def interrupted(folder):
        (folder / "graph").write_text("half")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        stored("it", 1, interrupted)
    with listening(listener := Mock()):
        assert stored("it", 1, write).file("graph").read_text() == "whole"
    listener.assert_called_with("preparing it", 1, 1)


@pytest.mark.parametrize("name", ["graph", "export.json"])
def test_a_damaged_entry_is_prepared_again(write, name):
    entry = stored("it", 1, write).folder
    time.sleep(0.02)
    (entry / name).write_text("wrong")
    assert stored("it", 1, write).file("graph").read_text() == "whole"
    assert write.call_count == 2


def test_what_cannot_be_exported_is_tried_once_for_each_exporter(monkeypatch):
    write = Mock(side_effect=Unexportable("it loops"))
    assert [stored("it", 1, write), stored("it", 1, write), write.call_count] == [None, None, 1]
    monkeypatch.setattr("importlib.metadata.version", lambda _: "99")
    assert (stored("it", 1, write), write.call_count) == (None, 2)


def test_a_cache_that_cannot_be_written_leaves_the_work_to_torch(write, tmp_path):
    (tmp_path / "cache").touch()
    assert stored("it", 1, write) is None


def test_only_entries_that_are_long_unused_are_removed(write):
    old, used = (stored("it", key, write).folder for key in (1, 2))
    for entry in (old, used):
        os.utime(entry, (0, 0))
    stored("it", 2, write)
    stored("it", 3, write)
    assert (old.exists(), used.exists()) == (False, True)
