import numpy as np
import pytest

from unifast import InputError
from unifast.data import array_files
from unifast.data.feature_files import read_feature_file


def test_rows_follow_the_ids_and_a_missing_one_is_absent(tmp_path):
    np.savez(tmp_path / "f.npz", ids=["c", "spare", "a"], values=[[3], [9], [1]])
    features = read_feature_file(tmp_path / "f.npz", ["a", "b", "c"])
    assert features.present.tolist() == [True, False, True]
    assert features.values[features.present].tolist() == [[1], [3]]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"ids": ["a", "b"], "values": [[1, 2], [3, np.nan]]}, r"\(nan\) for b, column 1"),
        ({"ids": ["a"], "values": [[1e300]]}, "non-finite"),
        ({"ids": ["a", "a"], "values": [[1], [2]]}, "duplicate id a"),
        ({"ids": ["a", "b"], "values": [[1]]}, r"shape \(2, width\)"),
        ({"ids": ["x"], "values": [[1]]}, "none of its ids"),
        ({"ids": ["a"], "data": [[1]]}, "needs the arrays"),
        ({"ids": np.array(["a"], object), "values": [[1]]}, "Python objects"),
    ],
)
def test_faults_name_the_file(tmp_path, arrays, message):
    np.savez(tmp_path / "f.npz", **arrays)
    with pytest.raises(InputError, match=rf"f\.npz: .*{message}"):
        read_feature_file(tmp_path / "f.npz", ["a", "b"])


def test_an_archive_is_refused_by_its_unpacked_size(tmp_path, monkeypatch):
    monkeypatch.setattr(array_files, "MOST_GIGABYTES", 0.001)
    np.savez_compressed(tmp_path / "a.npz", ids=["a"], values=np.zeros((1, 200_000)))
    with pytest.raises(InputError, match="GB at most"):
        read_feature_file(tmp_path / "a.npz", ["a"])


def test_a_file_that_is_no_archive(tmp_path):
    (tmp_path / "f.npz").write_text("id,value")
    with pytest.raises(InputError, match="not a whole"):
        read_feature_file(tmp_path / "f.npz", ["a"])
